package sql_test

import (
	"testing"

	"github.com/weft/weft/host/diag"
)

func TestPromisedFunctionsAreRegistered(t *testing.T) {
	env := newEnv()
	for _, name := range lines("testdata/functions.txt") {
		if name == "struct" { // syntax, which binds to named_struct
			name = "named_struct"
		}
		if _, err := env.Lookup(diag.Span{}, name); err != nil {
			t.Error(err)
		}
	}
}
