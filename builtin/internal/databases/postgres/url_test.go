package postgres

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/database"
)

func TestBadURLsAreNotQuoted(t *testing.T) {
	for _, rest := range []string{"hunter2%zz@127.0.0.1/db", "hunter2/x@127.0.0.1/db", "hunter2@127.0.0.1/db?sslmode=maybe", "hunter2@127.0.0.1:port/db"} {
		if _, err := open(database.Config{URL: "postgres://etl:" + rest}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", rest, err)
		}
	}
}
