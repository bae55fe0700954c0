package operators_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/funcs/casts"
	"github.com/weft/weft/builtin/internal/funcs/operators"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func call(t testing.TB, name string, args ...*expr.Expr) *expr.Expr {
	env := expr.NewEnv(t.Context(), expr.Settings{ANSI: true, Zone: time.UTC}, slices.Concat(casts.Functions(), operators.Functions()))
	bound, err := env.Call(diag.Span{}, name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

func column(t vec.Type) *expr.Expr { return expr.Ref(vec.Schema{{Name: "x", Type: t}}, 0) }

func TestALiteralTakesTheColumnsTypeOnlyWhenThatIsExact(t *testing.T) {
	for _, c := range []struct {
		column  vec.Type
		literal *expr.Expr
		want    string
	}{
		{vec.Int8.Type(), expr.Lit(vec.Int32.Type(), 100), "(x < 100)"},
		{vec.Int8.Type(), expr.Lit(vec.Int32.Type(), 300), "(cast(x as int) < 300)"},
		{vec.DecimalOf(5, 2), expr.Lit(vec.Int32.Type(), 7), "(x < 7.00)"},
		{vec.DecimalOf(5, 2), expr.Lit(vec.DecimalOf(6, 3), 1005), "(cast(x as decimal(6,3)) < 1.005)"},
		{vec.Int64.Type(), expr.Lit(vec.Float64.Type(), 2), "(cast(x as double) < 2)"},
		{vec.Date.Type(), expr.Lit(vec.String.Type(), "2024-02-29"), "(x < 2024-02-29)"},
	} {
		if got := call(t, "<", column(c.column), c.literal).String(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.column, got, c.want)
		}
	}
}

func TestOnlyAValueCanOverflow(t *testing.T) {
	sum := call(t, "+", column(vec.Int8.Type()), expr.Lit(vec.Int8.Type(), 1))
	eval := func(valid vec.Bitmap) (*vec.Column, error) {
		return expr.Eval(t.Context(), sum, vec.Batch{Columns: []*vec.Column{vec.New(sum.Type, []int8{1, 127}, valid)}, Rows: 2})
	}
	if got, err := eval(vec.Bitmap{0b01}); err != nil || got.Value(0) != int8(2) || !got.IsNull(1) {
		t.Errorf("what lies under a NULL counted: %v", err)
	}
	if _, err := eval(nil); err == nil || !strings.Contains(err.Error(), "127 + 1 does not fit tinyint") {
		t.Errorf("got the error %v", err)
	}
}

func TestWhichCallsCanFail(t *testing.T) {
	x, price := column(vec.Int32.Type()), column(vec.DecimalOf(15, 2))
	for e, want := range map[*expr.Expr]bool{
		call(t, "+", x, x): true, call(t, "try_add", x, x): false, call(t, "*", price, price): false,
		call(t, "/", x, x): true, call(t, "/", x, expr.Lit(x.Type, 0)): true, call(t, "/", x, expr.Lit(x.Type, 2)): false,
		call(t, "=", x, price): false, call(t, "=", x, column(vec.String.Type())): true,
	} {
		if e.CanFail() != want {
			t.Errorf("%s: can fail is %t", e, !want)
		}
	}
}

func TestSelectMatchesTestingEachRow(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"<", "<=", "=", "!=", ">=", ">", "in"}
	for range 400 {
		kind := []vec.Type{vec.Int16.Type(), vec.Int32.Type(), vec.Int64.Type(), vec.Float64.Type(), vec.DecimalOf(30, 0)}[random.IntN(5)]
		values, picks := make([]any, 1+random.IntN(400)), make([]int32, 1+random.IntN(900))
		for i := range values {
			if random.IntN(10) > 0 {
				values[i] = random.IntN(40) - 20
			}
		}
		for i := range picks {
			picks[i] = int32(random.IntN(len(values)+1) - 1)
		}
		batch := vec.Batch{Columns: []*vec.Column{vec.Of(kind, values...)}, Rows: len(values)}.View(picks)
		if random.IntN(2) == 0 {
			batch = batch.Flat()
		}
		var conditions []*expr.Expr
		want := vec.Bitmap(nil).Rows(len(picks))
		for range random.IntN(5) {
			name, constants := random.IntN(len(names)), []int{random.IntN(40) - 20}
			for names[name] == "in" && random.IntN(10) > 0 {
				constants = append(constants, random.IntN(30)-15)
			}
			args := []*expr.Expr{column(kind)}
			for _, constant := range constants {
				args = append(args, expr.Lit(kind, constant))
			}
			conditions = append(conditions, call(t, names[name], args...))
			want = slices.DeleteFunc(want, func(row int32) bool {
				if picks[row] < 0 || values[picks[row]] == nil {
					return true
				}
				v, c := values[picks[row]].(int), constants[0]
				return ![]bool{v < c, v <= c, v == c, v != c, v >= c, v > c, slices.Contains(constants, v)}[name]
			})
		}
		if got, err := expr.Select(t.Context(), conditions, batch); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v of %s: got %v, %v, want %v", conditions, kind, got, err, want)
		}
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, t := range []vec.Type{vec.Int64.Type(), vec.Float64.Type(), vec.DecimalOf(15, 2)} {
		values := vec.NewBuilder(t)
		for i := range vec.DefaultBatchRows {
			values.AppendValue(i * 7919 % 1000)
		}
		batch := vec.Batch{Columns: []*vec.Column{values.Finish()}, Rows: vec.DefaultBatchRows}
		for _, name := range []string{"+", "*", "<"} {
			b.Run(t.String()+name, func(b *testing.B) {
				e := call(b, name, column(t), expr.Lit(t, 500))
				for b.Loop() {
					if _, err := expr.Eval(b.Context(), e, batch); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
