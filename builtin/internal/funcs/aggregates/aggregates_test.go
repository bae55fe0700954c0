package aggregates_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/funcs"
	"github.com/weft/weft/builtin/internal/funcs/aggregates"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

const groups = 5

// aggregated shares the rows between accumulators in runs of at most step, from the last run, then merges them.
func aggregated(t *testing.T, call *expr.Expr, batch vec.Batch, owners []int32, step, workers int) (*vec.Column, error) {
	var args vec.Batch
	for _, arg := range call.Args {
		column, err := expr.Eval(t.Context(), arg, batch)
		if err != nil {
			return nil, err
		}
		args.Columns = append(args.Columns, column)
	}
	if call.Aggregator.Ordered {
		places := make([]int64, batch.Rows)
		for i := range places {
			places[i] = int64(i)
		}
		args.Columns = append(args.Columns, vec.New(vec.Int64.Type(), places, nil))
	}
	parts := make([]expr.Accumulator, workers)
	for i := range parts {
		parts[i] = call.Aggregator.New()
		parts[i].Grow(groups)
	}
	for to := batch.Rows; to > 0; to -= step {
		from := max(to-step, 0)
		if err := parts[to%workers].Update(owners[from:to], args.Slice(from, to).Columns); err != nil {
			return nil, err
		}
	}
	for _, part := range parts[1:] {
		if err := parts[0].Merge([]int32{0, 1, 2, 3, 4}, part.State(0, groups)); err != nil {
			return nil, err
		}
	}
	return parts[0].Result(0, groups)
}

func near(a, b *vec.Column, row int) bool {
	x, isFloat := a.Value(row).(float64)
	y, _ := b.Value(row).(float64)
	return vec.Comparator(a, b)(row, row) == 0 || (isFloat && math.Abs(x-y) <= 1e-9*math.Abs(x))
}

func TestResultsDoNotDependOnHowRowsAreShared(t *testing.T) {
	env := expr.NewEnv(t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}, funcs.All())
	for _, f := range aggregates.Functions() {
		compared := 0
		for seed := range uint64(200) {
			r := rand.New(rand.NewPCG(seed, 3))
			schema := vectest.Schema(r, f.MinArgs, 1)
			args := expr.Refs(schema)
			if f.Name == "percentile" {
				args[1] = expr.Lit(vec.Float64.Type(), r.Float64())
			}
			call, err := env.Call(diag.Span{}, f.Name, args...)
			if err != nil {
				continue
			}
			batch := vectest.Batch(r, schema, r.IntN(400))
			owners := make([]int32, batch.Rows)
			for i := range owners {
				owners[i] = r.Int32N(groups - 1)
			}
			want, wantErr := aggregated(t, call, batch, owners, batch.Rows, 1)
			got, err := aggregated(t, call, batch, owners, 1+r.IntN(4), 1+r.IntN(3))
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("seed %d: %s of %v: errors %v and %v", seed, call, schema, err, wantErr)
			}
			for group := 0; err == nil && group < groups; group++ {
				compared++
				if !near(got, want, group) {
					t.Fatalf("seed %d: %s of %v: got %s, want %s", seed, call, schema, got.Text(group), want.Text(group))
				}
			}
		}
		if compared == 0 {
			t.Errorf("%s was never compared", f.Name)
		}
	}
}

func TestOnlyTheWholeSumMustFit(t *testing.T) {
	env := expr.NewEnv(t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}, funcs.All())
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 4))
		input, limit := vec.Int64.Type(), int64(math.MaxInt64)
		if seed%2 == 0 {
			input, limit = vec.DecimalOf(18, 0), 1e18-1
		}
		scale := []int{1, 1, 50}[seed%3] // long batches take another path
		values, owners := make([]int64, 200*scale), make([]int32, 200*scale)
		var want [groups]big.Int
		for i := range values {
			values[i], owners[i] = (limit-r.Int64N(9))*[]int64{-1, 1, int64(i%2*2 - 1)}[min(int(seed%5), 2)], int32(i/2%groups)
			values[i] -= values[i] * int64(r.IntN(20)/19)
			want[owners[i]].Add(&want[owners[i]], big.NewInt(values[i]))
		}
		call, err := env.Call(diag.Span{}, "try_sum", expr.Ref(vec.Schema{{Type: input}}, 0))
		if err != nil {
			t.Fatal(err)
		}
		r.Shuffle(len(values), func(i, j int) {
			values[i], values[j], owners[i], owners[j] = values[j], values[i], owners[j], owners[i]
		})
		batch := vec.Batch{Columns: []*vec.Column{vec.New(input, values, nil)}, Rows: len(values)}
		got, err := aggregated(t, call, batch, owners, 1+r.IntN(40*scale), 1+r.IntN(3))
		if err != nil {
			t.Fatal(err)
		}
		for group := range want {
			fits := input.Kind == vec.Decimal || want[group].IsInt64()
			if got.IsNull(group) == fits || (fits && got.Text(group) != want[group].String()) {
				t.Fatalf("seed %d: got %s, want %s", seed, got.Text(group), &want[group])
			}
		}
	}
}
