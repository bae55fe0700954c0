package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const benchRows = 10_000_000

// keyed returns rows of a key and a bigint. The keys are drawn from so many, or with as many rows, come once each.
func keyed(t vec.Type, rows, distinct int) *plan.Op {
	r, domain := rand.New(rand.NewPCG(1, 2)), vec.NewBuilder(t)
	for range distinct {
		if t.IsBytes() {
			domain.AppendString(fmt.Sprint("key", r.Uint32()))
		} else {
			vec.Append(domain, r.Int64())
		}
	}
	var batches []vec.Batch
	for from := 0; from < rows; from += 100_000 {
		picks := make([]int32, min(100_000, rows-from))
		for i := range picks {
			if picks[i] = int32(from + i); rows != distinct {
				picks[i] = r.Int32N(int32(distinct))
			}
		}
		batches = append(batches, vec.Batch{Columns: []*vec.Column{domain.Peek().Take(picks), positions(0, len(picks))}, Rows: len(picks)})
	}
	return plan.NewScan("keyed", format.InMemory(vec.Schema{{Name: "k", Type: t}, {Name: "v", Type: bigint}}, batches...))
}

func measure(b *testing.B, op *plan.Op) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Run(b.Context(), []*plan.Op{(&memoryStage{discard: true}).of(op)}, Options{Workers: 2}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAggregate(b *testing.B) {
	for _, t := range []vec.Type{bigint, vec.String.Type()} {
		for _, groups := range []int{100, 1_000_000} {
			b.Run(fmt.Sprint(t, "/", groups), func(b *testing.B) {
				in := keyed(t, benchRows, groups)
				refs := expr.Refs(in.Schema)
				measure(b, groupBy(in, refs[:1], sumOf(refs[1]), countOf(refs[1])))
			})
		}
	}
}

func BenchmarkJoin(b *testing.B) {
	left, right := keyed(bigint, benchRows, 1_000_000), keyed(bigint, 1_000_000, 1_000_000)
	refs := expr.Refs(slices.Concat(left.Schema, right.Schema))
	measure(b, groupBy(joinOn(plan.Inner, left, right, comparison("=", refs[0], refs[2])), nil, sumOf(refs[1]), sumOf(refs[3])))
}

func BenchmarkSort(b *testing.B) {
	in := keyed(bigint, benchRows, 1_000_000)
	sorted := plan.NewSort(in, []expr.SortKey{{Expr: expr.Ref(in.Schema, 0)}})
	b.Run("all", func(b *testing.B) { measure(b, sorted) })
	b.Run("first 100", func(b *testing.B) { measure(b, plan.NewLimit(sorted, 100)) })
}
