// Package misc holds the functions that make unique values.
package misc

import (
	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Functions returns the family.
func Functions() []expr.Function {
	return []expr.Function{{
		Name: "uuid", Aliases: []string{"iwuuid"}, Family: "Miscellaneous", Signatures: []string{"uuid()"},
		Summary: "A random UUID of 36 characters, different on every row and in every run.", Bind: bindUUID,
	}}
}

func bindUUID(b *expr.Binding) (*expr.Expr, error) {
	t := vec.String.Type()
	call := b.TotalCall(t, kernel.TextRows(t, func([]*vec.Column) func([]byte, int) ([]byte, error) {
		return func(dst []byte, _ int) ([]byte, error) { return append(dst, uuid.NewString()...), nil }
	}))
	call.Volatile = true
	return call, nil
}
