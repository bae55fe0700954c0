package align

import (
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/vec"
)

func TestLossIsJudgedByValue(t *testing.T) {
	zone, _ := expr.LoadZone("Europe/Oslo")
	cases := map[bool]map[string][]string{
		true: {
			"int":             {"20.0D", "20L", "'20'", "' -3 '", "1Y", "12.00BD", "true", "NULL"},
			"double":          {"'1.50'", "'1e3'", "'0.0'", "'NaN'", "9007199254740992L", "0.1BD", "0.1F"},
			"decimal(9,1)":    {"12.50BD", "0.1D", "'12'", "7"},
			"date":            {"'2026-1-5'", "timestamp'2026-01-05 00:00:00'", "'2026-01-05 00:00:00'"},
			"timestamp":       {"date'2026-01-05'", "'2026-01-05T10:00:00.123456000Z'"},
			"string":          {"1.5D", "date'2026-01-05'", "X'41'", "timestamp'2026-01-05 10:00:00'"},
			"array<int>":      {"array(1L, NULL)", "array()"},
			"map<string,int>": {"map('a', 1Y)"},
		},
		false: {
			"int":           {"40.5D", "5000000000L", "'007'", "'a dozen'", "''", "12.75BD", "double('NaN')", "date'2026-01-05'"},
			"bigint":        {"9223372036854775808D"},
			"double":        {"9007199254740993L", "9223372036854775807L", "'0.12345678901234567890'", "'1e999'", "'1d'"},
			"float":         {"0.1D", "16777217"},
			"decimal(9,1)":  {"12.75BD", "'12.75'", "1000000000"},
			"boolean":       {"2"},
			"date":          {"'2026'", "'2026-01-05 10:00'", "timestamp'2026-01-05 00:00:01'"},
			"timestamp":     {"1700000000", "'2026-01-05 10:00:00.1234567'", "timestamp_ntz'2026-03-29 02:30:00'"},
			"timestamp_ntz": {"'2026-01-05T10:00:00+09:00'"},
			"string":        {"X'FF'"},
			"array<int>":    {"array(1.5D)", "1"},
			"struct<a:int>": {"named_struct('b', 1)"},
		},
	}
	for _, ansi := range []bool{true, false} {
		env := expr.NewEnv(t.Context(), expr.Settings{ANSI: ansi, Zone: zone}, builtin.Registry().Functions)
		for want, byType := range cases {
			for name, values := range byType {
				for _, written := range values {
					if got := isLossless(t, env, written, name); got != want {
						t.Errorf("%s as %s, with ansi %v: lossless is %v", written, name, ansi, got)
					}
				}
			}
		}
	}
}

func isLossless(t *testing.T, env *expr.Env, written, typeName string) bool {
	t.Helper()
	to, err := vec.ParseType(typeName)
	if err != nil {
		t.Fatal(err)
	}
	value, err := sql.Bind(diag.NewText("value", written), sql.Options{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	cast, exact := lossless(&calls{env: env}, value, to)
	if exact == nil {
		return cast != nil
	}
	holds, err := expr.Fold(t.Context(), exact)
	if err != nil {
		t.Fatal(err)
	}
	return holds.Value(0) == true
}
