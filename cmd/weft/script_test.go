package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/weft/weft/host"
)

const (
	// statusVariable names the file in which weft, under a script, records its exit status.
	statusVariable = "WEFT_TEST_STATUS"
	// engineVariable names an engine for all the runs, previews and checks of a script.
	engineVariable = "WEFT_TEST_ENGINE"
	// sparkScripts is the folder of those that need Spark.
	sparkScripts = "spark"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == host.WorkerCommand {
		os.Exit(execute(os.Args[1:])) // on an executor, this program has another name
	}
	testscript.Main(m, map[string]func(){"weft": func() {
		args := os.Args[1:]
		if engine := os.Getenv(engineVariable); engine != "" && len(args) > 0 && slices.Contains([]string{"run", "preview", "check"}, args[0]) {
			args = slices.Insert(args, 1, "--engine", engine)
		}
		status := execute(args)
		if file := os.Getenv(statusVariable); file != "" {
			if err := os.WriteFile(file, []byte(strconv.Itoa(status)), 0o600); err != nil {
				panic(err)
			}
		}
		os.Exit(status)
	}})
}

// TestScripts runs every testdata/*/*.txtar that needs no Spark. Beside testscript's own commands, a script has:
//
//	rows FILE      the last standard output has the JSON Lines rows of FILE, in any order
//	ordered FILE   the same, in order
//	status N       the last weft ended with this exit status
//	unhex FROM TO  writes the bytes that FROM spells in hex
//	runsqlite DB FILE  runs the statements of FILE on a SQLite database
//	nowhere RE DIR     neither the last output nor any file under DIR holds a match
func TestScripts(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		scripts, _ := filepath.Glob(filepath.Join("testdata", folder.Name(), "*.txtar"))
		if len(scripts) > 0 && folder.Name() != sparkScripts {
			t.Run(folder.Name(), func(t *testing.T) { testscript.Run(t, scriptParams(t, scripts)) })
		}
	}
}

func scriptParams(t *testing.T, scripts []string) testscript.Params {
	return testscript.Params{
		Files:               scripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv(statusVariable, filepath.Join(t.TempDir(), "status"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"rows":      scriptCommand(1, func(ts *testscript.TestScript, args []string) { compareRows(ts, args[0], false) }),
			"ordered":   scriptCommand(1, func(ts *testscript.TestScript, args []string) { compareRows(ts, args[0], true) }),
			"status":    scriptCommand(1, checkStatus),
			"runsqlite": scriptCommand(2, runSQLite),
			"nowhere":   scriptCommand(2, checkNowhere),
			"unhex":     scriptCommand(2, unhex),
		},
	}
}

func scriptCommand(arguments int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) != arguments {
			ts.Fatalf("this command takes %d arguments, and no !", arguments)
		}
		run(ts, args)
	}
}

func checkStatus(ts *testscript.TestScript, args []string) {
	file := ts.Getenv(statusVariable)
	if got := ts.ReadFile(file); got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
	ts.Check(os.Remove(file)) // a later crash must not pass on this status
}

func unhex(ts *testscript.TestScript, args []string) {
	data, err := hex.DecodeString(strings.Join(strings.Fields(ts.ReadFile(args[0])), ""))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o600))
}

func compareRows(ts *testscript.TestScript, file string, ordered bool) {
	got, err := parseRows(ts.ReadFile("stdout"))
	ts.Check(err)
	want, err := parseRows(ts.ReadFile(file))
	ts.Check(err)
	if len(got) != len(want) {
		ts.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for _, row := range want {
		i := slices.IndexFunc(got, func(candidate jsonRow) bool {
			return slices.Equal(candidate.columns, row.columns) && sameValue(candidate.values, row.values)
		})
		if i < 0 || (ordered && i > 0) {
			ts.Fatalf("no row %s\nthe first unmatched one is %s", row.text, got[0].text)
		}
		got = slices.Delete(got, i, i+1)
	}
}

type jsonRow struct {
	text    string
	columns []string
	values  []any
}

func parseRows(text string) (rows []jsonRow, err error) {
	for line := range strings.Lines(text) {
		row := jsonRow{text: strings.TrimSpace(line)}
		if row.text == "" {
			continue
		}
		decoder := json.NewDecoder(bytes.NewBufferString(line))
		decoder.UseNumber()
		if opener, _ := decoder.Token(); opener != json.Delim('{') || !json.Valid([]byte(line)) {
			return nil, fmt.Errorf("not a JSON object: %s", line)
		}
		for decoder.More() {
			var value any
			name, _ := decoder.Token()
			if err := decoder.Decode(&value); err != nil {
				return nil, err
			}
			row.columns, row.values = append(row.columns, fmt.Sprint(name)), append(row.values, value)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func sameValue(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for key, value := range want {
			other, found := got[key]
			ok = ok && found && sameValue(other, value)
		}
		return ok && len(got) == len(want)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, sameValue)
	case json.Number:
		got, ok := got.(json.Number)
		return ok && sameNumber(got, want)
	}
	return got == want
}

// sameNumber compares exactly, except that long fractions which fit a double may differ in their last digits, as sums
// of doubles do.
func sameNumber(got, want json.Number) bool {
	a, _ := new(big.Rat).SetString(got.String())
	b, _ := new(big.Rat).SetString(want.String())
	if a.Cmp(b) == 0 {
		return true
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(want.String()), "e")
	digits := strings.TrimLeft(strings.ReplaceAll(mantissa, ".", ""), "-0")
	long := func(r *big.Rat) bool { return !new(big.Rat).Mul(r, big.NewRat(1e6, 1)).IsInt() }
	x, _ := a.Float64()
	y, _ := b.Float64()
	return strings.ContainsAny(want.String(), ".eE") && len(digits) <= 17 && (long(a) || long(b)) &&
		math.Abs(x-y) <= 1e-12*max(math.Abs(x), math.Abs(y))
}
