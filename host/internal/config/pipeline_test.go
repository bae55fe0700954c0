package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

func decode(t *testing.T, text string, overrides map[string]string) (*Pipeline, string) {
	t.Helper()
	w := &Workspace{Root: t.TempDir(), Secrets: &Redactor{}}
	if err := os.WriteFile(w.Path("key.txt"), []byte("from a file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := w.Decode(filepath.Join(w.Root, "p.toml"), mustParse(t, text), overrides)
	for _, node := range p.Nodes {
		p.Problems = append(p.Problems, node.Problems...)
	}
	return p, p.Problems.Error()
}

func TestExpansion(t *testing.T) {
	t.Setenv("WEFT_TEST_WORD", "${day}")
	const params = `
[params]
day = "mon"
both = "${later}/${day}"
later = 2026-01-31
n = 1_000
given = "${no}"
loop = "${loop}"
`
	for value, want := range map[string]string{
		"${day} ${n}":           "mon 1000",
		"${both}":               "2026-01-31/mon",
		"$${day} $$ $ {day}":    "${day} $$ $ {day}",
		"${given}":              "${day}",
		"${env:WEFT_TEST_WORD}": "${day}",
		"${file:key.txt}":       "from a file",
		"x ${dya}":              `p.toml:1:18: unknown parameter "dya" (did you mean "day"?)`,
		"${day":                 "p.toml:1:16: ${ has no closing } (write $${ for a literal ${)",
		"${loop}":               `p.toml:8:9: the parameter "loop" is defined in terms of itself`,
		"${env:WEFT_TEST_NONE}": "p.toml:1:16: the environment variable WEFT_TEST_NONE is not set",
		"${vault:x}":            `p.toml:1:16: unknown kind of secret "vault" (write ${env:NAME} or ${file:PATH})`,
	} {
		p, got := decode(t, "nodes.n.key = '"+value+"'"+params, map[string]string{"given": "${day}"})
		if got == "" {
			got = p.Nodes[0].Table.Get("key").String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestPlacesSurviveParameters(t *testing.T) {
	for value, want := range map[string]string{`${long}\t$${ HERE`: "1:29", `ab ${here}`: "1:19"} {
		p, _ := decode(t, `nodes.n.key = "`+value+"\"\n[params]\nlong = 'much longer than its name'\nhere = 'x HERE'", nil)
		if got := placeOf(p.Nodes[0].Table); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestParametersCannotGrowWithoutBound(t *testing.T) {
	text := "nodes.n.key = '${p40}'\n[params]\np0 = 'xxxxxxxx'\n"
	for i := range 40 {
		text += fmt.Sprintf("p%d = '${p%d}${p%[2]d}'\n", i+1, i)
	}
	if _, problems := decode(t, text, nil); !strings.Contains(problems, "more than 16 MiB") {
		t.Errorf("got %.200q", problems)
	}
}

func TestSettings(t *testing.T) {
	p, problems := decode(t, `nodes.n = {}
[config]
dt_scoket_port_range = "1 : 2"
spark.sql.shuffle.partitions = 8
spark.sql.session.timeZone = "Asia/Tokyo"
"spark.master" = "local"`, nil)
	got := fmt.Sprint(p.Settings["dt_socket_port_range"].String(), p.Settings["spark.sql.shuffle.partitions"].Int(),
		p.Settings["spark.master"].String(), p.Settings["ansi"].Bool(), p.Settings["dt_socket_max_tries"].Int(), p.Zone)
	if want := "1 : 28localtrue 10 Asia/Tokyo"; got != want || problems != "" {
		t.Errorf("got %q and %q, want %q", got, problems, want)
	}
	for line, want := range map[string]string{
		`timezone = "UTC"`:               `did you mean "time_zone"?`,
		`time_zone = "Local"`:            "unknown time zone",
		`ansi = "false"`:                 "ansi must be true or false, not a string",
		`dt_socket_port_range = "9 : 8"`: "not a range of ports",
		`dt_socket_max_tries = 0`:        "at least 1",
		"dt_socket_port_range = '1:2'\ndt_scoket_port_range = '1:2'": "set twice",
	} {
		if _, problems := decode(t, "nodes.n = {}\n[config]\n"+line, nil); !strings.Contains(problems, want) {
			t.Errorf("%s: got %q, want %q", line, problems, want)
		}
	}
}

func TestCheck(t *testing.T) {
	options := []plan.Option{
		{Name: "where", Required: true},
		{Name: "kind", Choices: []string{"left", "inner"}, Default: "inner"},
		{Name: "columns", List: true},
		{Name: "rename", Keyed: true},
		{Name: "joins", Kind: plan.Table, List: true, Fields: []plan.Option{{Name: "n", Kind: plan.Integer, Required: true}}},
	}
	for text, want := range map[string]string{
		``:                                `1:1: the key "where" is missing`,
		`wehre = "x"`:                     `1:1: unknown key "wehre" (did you mean "where"?)`,
		`where = 1`:                       `1:9: where must be a string, not an integer`,
		"where = ''\nkind = 'lfet'":       `2:8: kind cannot be "lfet" (did you mean "left"?)`,
		"where = ''\ncolumns = 'a'":       `2:11: columns must be a list, not a string (write columns = ['a'])`,
		"where = ''\ncolumns = [[]]":      `2:12: each item of columns must be a string, not a list`,
		"where = ''\nrename.a = true":     `2:12: rename.a must be a string, not a boolean`,
		"where = ''\njoins = [{n=1}, {}]": `2:17: the key "n" is missing`,
	} {
		if _, problems := Check(mustParse(t, text), options); problems.Error() != "p.toml:"+want {
			t.Errorf("%q: got %q, want %q", text, problems.Error(), want)
		}
	}
	if checked, _ := Check(mustParse(t, "where = ''"), options); checked.Get("kind").String() != "inner" {
		t.Error("the default is missing")
	}
}

func TestParseZone(t *testing.T) {
	winter := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{
		"UTC": "+00:00:00", "Z": "+00:00:00", "GMT": "+00:00:00", "Asia/Kolkata": "+05:30:00", "+5": "+05:00:00",
		"-08": "-08:00:00", "+0530": "+05:30:00", "+5:30": "+05:30:00", "GMT+1": "+01:00:00", "UTC-03:30": "-03:30:00",
		"+01:02:03": "+01:02:03", "-010203": "-01:02:03", "PST": "-08:00:00", "EST": "-05:00:00", "Etc/GMT+5": "-05:00:00",
		"": "", "Local": "", "+19": "", "+530": "", "+01:60": "", "+": "", "Mars/Base": "", "CET+1": "", "../UTC": "",
	} {
		got := ""
		if zone, err := ParseZone(name); err == nil {
			got = winter.In(zone).Format("-07:00:00")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2 hours": 2 * time.Hour, "1 Day, 30 minutes": 1470 * time.Minute, "1h30m": 90 * time.Minute, "0.5s": time.Second / 2,
		"": 0, "5": 0, "0s": 0, "-1s": 0, "1 month": 0, "1h and": 0, "999999 weeks": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestRedactor(t *testing.T) {
	var r Redactor
	for _, secret := range []string{"correct horse'battery", "p@ss w", "42", ""} {
		r.Add(secret)
	}
	for text, want := range map[string]string{
		"is correct horse'battery.":   "is ***.",
		"cut to 'CORRECT HOR...":      "cut to '***...",
		`'correct horse\'battery'`:    "'***'",
		"db://me:p%40ss+w@host":       "db://me:***@host",
		"42 in line 142 of a horse é": "*** in line 142 of a horse é",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	clean := r.Diagnostics(diag.List{
		diag.Errorf(diag.Span{}, "a: %w", errors.New("p@ss w")), diag.Errorf(diag.Span{}, "b: %w", io.EOF),
	})
	if clean.Error() != "a: ***\nb: EOF" || clean[0].Cause != nil || !errors.Is(clean, io.EOF) {
		t.Errorf("got %v", clean)
	}
}
