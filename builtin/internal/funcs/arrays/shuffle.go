package arrays

import (
	"context"
	"math/rand/v2"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func bindShuffle(b *expr.Binding) (*expr.Expr, error) {
	err := coerce.Arg(b, 0, vec.Array)
	call := b.TotalCall(b.Args[0].Type, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		ranks := rand.Perm(args[0].Child(0).Len())
		return lists.Sort(args[0], func(i, j int32) int { return ranks[i] - ranks[j] }), nil
	})
	call.Volatile = true
	return call, err
}
