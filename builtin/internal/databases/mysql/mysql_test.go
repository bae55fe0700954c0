package mysql

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

func TestBadURLsAreRefusedWithoutTheirPassword(t *testing.T) {
	const at = "mysql://u:hunter2@127.0.0.1/d?"
	for address, want := range map[string]string{
		at + "allowAllFiles=true": "unknown option", at + "multiStatements=true": "unknown option", at + "hunter2": "unknown option",
		at + "sslmode=verify": "one of", at + "sslmode=require&sslmode=disable": "twice", at + "sslrootcert=absent.pem": "sslrootcert",
		"mysql://u:hunter2%@127.0.0.1/d": "percent", "mysql://u:1/hunter2@127.0.0.1/d": "percent", "mysql://u:1#hunter2@127.0.0.1": "percent",
		"mysql://u:hunter2@/d": "HOST", "mysql:u:hunter2@tcp(127.0.0.1)/d": "HOST",
	} {
		_, err := open(database.Config{URL: address, Root: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestDecodeChangesNoValue(t *testing.T) {
	for _, c := range []struct {
		to    vec.Type
		value any
	}{
		{vec.Bool.Type(), int64(2)}, {vec.Int8.Type(), int64(128)}, {vec.Int64.Type(), []byte("18446744073709551615")},
		{vec.Int64.Type(), []byte("1.50")}, {vec.Float32.Type(), 0.1}, {vec.Float64.Type(), int64(1<<53 + 1)},
		{vec.DecimalOf(4, 1), []byte("1.25")}, {vec.DecimalOf(4, 1), []byte("1e-5")}, {vec.DecimalOf(2, 1), []byte("10")},
		{vec.String.Type(), []byte{255}}, {vec.Date.Type(), []byte("2020-01-01 00:00:01")}, {vec.Date.Type(), []byte("2020-02-30")},
		{vec.Date.Type(), []byte("2020-00-00")}, {vec.Timestamp.Type(), []byte("2020-01-01 00:00:00+02")}, {vec.Date.Type(), []byte("")},
	} {
		b := vec.NewBuilder(c.to)
		if err := (&server{zeroIsNull: true}).decode(b, &database.Column{Field: vec.Field{Type: c.to}}, c.value, map[string]int{}); err == nil {
			t.Errorf("%s was read as %s", textOf(c.value), b.Finish().Text(0))
		}
	}
}
