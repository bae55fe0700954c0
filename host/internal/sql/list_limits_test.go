package sql_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
)

func TestHugeArraysAreRefused(t *testing.T) {
	env := newEnv()
	for _, text := range []string{
		"sequence(1, 50000001)",
		"sequence(-9223372036854775808L, 9223372036854775807L)",
		"sequence(timestamp'2000-01-01', timestamp'2020-01-01', interval 1 second)",
		"array_repeat(1, 2147483647)",
		"array_repeat(repeat('x', 100000), 100000)",
		"array_repeat(sequence(1, 100000), 100000)",
		"array_insert(array(1), -2147483648, 1)",
	} {
		bound, err := sql.Bind(diag.NewText("expr", text), sql.Options{Env: env})
		if err == nil {
			_, err = expr.Fold(t.Context(), bound)
		}
		if err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("%s: got %v, want an error that states the limit", text, err)
		}
	}
}
