package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// windowRig binds expressions over n, which counts from 0 to windowRows-1.
type windowRig struct {
	*testing.T
	env *expr.Env
}

const windowRows = 900

func newWindowRig(t *testing.T) windowRig {
	return windowRig{t, expr.NewEnv(t.Context(), expr.Settings{ANSI: true}, builtin.Registry().Functions)}
}

func (r windowRig) bind(text string, in *plan.Op) *expr.Expr {
	e, err := sql.Bind(diag.NewText("e", text), sql.Options{Env: r.env, Scope: expr.ScopeOf("", in.Schema), Allow: plan.Windows})
	if err != nil {
		r.Fatal(err)
	}
	return e
}

func (r windowRig) window(text string) *plan.Op {
	in := plan.NewScan("n", &counter{splits: windowRows / 100})
	return plan.NewWindow(in, []string{"w"}, []*expr.Expr{r.bind(text, in)})
}

// check compares the function's value for each n, in memory and spilling.
func (r windowRig) check(label string, op *plan.Op, want map[int64]string) {
	for _, options := range []Options{{Workers: 1}, {Workers: 4, BatchRows: 37, Budget: vec.NewBudget(4096), SpillDir: r.TempDir()}} {
		got := vec.ConcatBatches(op.Schema, collect(r, op, options))
		if got.Rows != len(want) {
			r.Fatalf("%s: %d rows, want %d", label, got.Rows, len(want))
		}
		for row, n := range vec.Values[int64](got.Columns[0]) {
			if value := fmt.Sprint(got.Columns[1].Value(row)); value != want[n] {
				r.Fatalf("%s, %d workers: n=%d gives %s, want %s", label, options.Workers, n, value, want[n])
			}
		}
	}
}

func TestWindowFramesMatchAModel(t *testing.T) {
	r := newWindowRig(t)
	sum := func(values []int64) (total int64) {
		for _, v := range values {
			total += v
		}
		return total
	}
	functions := map[string]func([]int64) int64{
		"sum(%s)": sum, "sum(double(%s))": sum, "min(%s)": slices.Min[[]int64],
		"last(%s) IGNORE NULLS": func(values []int64) int64 { return values[len(values)-1] },
	}
	frames := map[string]func(n, other int64) bool{
		"n ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING":         func(n, o int64) bool { return o <= n-2 },
		"n ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING": func(_, _ int64) bool { return true },
		"n ROWS BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING":         func(n, o int64) bool { return o >= n+3 },
		"n div 50": func(n, o int64) bool { return o/50 <= n/50 },
		"n div 3 RANGE BETWEEN 90 PRECEDING AND 1 FOLLOWING": func(n, o int64) bool { return o/3 >= n/3-90 && o/3 <= n/3+1 },
	}
	for function, fold := range functions {
		for frame, holds := range frames {
			for _, size := range []int64{7, 700} {
				want := map[int64]string{}
				for n := range int64(windowRows) {
					var values []int64
					for other := n / size * size; other < min((n/size+1)*size, windowRows); other++ {
						if other%5 != 0 && holds(n, other) {
							values = append(values, other*37%101)
						}
					}
					if want[n] = "<nil>"; values != nil {
						want[n] = fmt.Sprint(fold(values))
					}
				}
				text := fmt.Sprintf(function+" OVER (PARTITION BY n div %d ORDER BY %s)", "if(n % 5 = 0, NULL, n * 37 % 101)", size, frame)
				r.check(text, r.window(text), want)
			}
		}
	}
}

func TestWindowKeepsTheBestRowsOfEachKey(t *testing.T) {
	r := newWindowRig(t)
	numbered := r.window("row_number() OVER (PARTITION BY n % 10 ORDER BY n div 20 DESC)")
	op := optimize.Plan(r.env, []*plan.Op{plan.NewFilter(numbered, r.bind("w <= 3", numbered))})[0]
	if top := op.Inputs[0].Spec.(*plan.Window).Top; top != 3 {
		t.Fatalf("Top is %d, want 3", top)
	}
	want := map[int64]string{}
	for key := range int64(10) {
		want[880+key], want[890+key], want[860+key] = "1", "2", "3"
	}
	r.check("top 3", op, want)
}

func TestWindowValuesDoNotDependOnBatchesOrMemory(t *testing.T) {
	r := newWindowRig(t)
	const over, sparse = " OVER (PARTITION BY int(sqrt(n) / 25), n < 77 ORDER BY n div 3 ", "if(n % 5 < 2, NULL, n)"
	for _, text := range []string{
		"sum(sin(n))" + over + "ROWS 1100 PRECEDING)", "avg(sin(n))" + over + "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
		"stddev(sin(n))" + over + "ROWS 300 PRECEDING)", "var_pop(sin(n))" + over + "ROWS 40 PRECEDING)", "variance(sin(n))" + over + ")",
		"variance(sin(n)) OVER (PARTITION BY n div 700)", "max(string(n * 37 % 1001))" + over + ")", "min_by(n, n % 11)" + over + ")",
		"lag(" + sparse + ", 50, -n)" + over + ")", "lead(" + sparse + ", 50) IGNORE NULLS" + over + ")",
		"nth_value(" + sparse + ", 40) IGNORE NULLS" + over + "ROWS 70 PRECEDING)", "ntile(7)" + over + ")",
		"rank()" + over + ")", "dense_rank()" + over + ")", "percent_rank()" + over + ")", "cume_dist()" + over + ")",
	} {
		in := plan.NewScan("n", &counter{splits: 26})
		op := plan.NewWindow(in, []string{"w"}, []*expr.Expr{r.bind(text, in)})
		r.check(text, op, r.values(op))
	}
}

// A short frame with an offset takes the general path, and holds the same rows as a growing one in partitions this small.
func TestGrowingFramesMatchSlidingOnes(t *testing.T) {
	r := newWindowRig(t)
	const sparse, over = "if(n % 5 < 2, NULL, sin(n % 17))", " OVER (PARTITION BY n div 20, n %% 20 < n div 45 ORDER BY n div 3 %s BETWEEN %s PRECEDING AND %s)"
	for _, function := range []string{"variance(%s)", "var_pop(%s)", "stddev(%s)", "stddev_pop(%s)", "covar_pop(n, %s)", "collect_list(%s)", "collect_set(%s)"} {
		for _, frame := range [][2]string{{"ROWS", "CURRENT ROW"}, {"ROWS", "2 PRECEDING"}, {"RANGE", "1 FOLLOWING"}} {
			call := fmt.Sprintf(function, sparse)
			text := call + fmt.Sprintf(over, frame[0], "UNBOUNDED", frame[1])
			r.check(text, r.window(text), r.values(r.window(call+fmt.Sprintf(over, frame[0], "20", frame[1]))))
		}
	}
}

// values gives the last column for each n.
func (r windowRig) values(op *plan.Op) map[int64]string {
	all, values := vec.ConcatBatches(op.Schema, collect(r, op, Options{Workers: 1, BatchRows: 1000})), map[int64]string{}
	for row, n := range vec.Values[int64](all.Columns[0]) {
		values[n] = fmt.Sprint(all.Columns[1].Value(row))
	}
	return values
}

func TestFirstRowsOfKeysMatchTheWholeWindow(t *testing.T) {
	r := newWindowRig(t)
	for over, rows := range map[string]int{
		"n % 70 ORDER BY if(n % 7 = 0, NULL, n * 37 % 11) DESC NULLS FIRST":                      2000,
		"n % 70 ORDER BY concat('shared', string(n * 37 % 1001)), -n":                            2000,
		"n % 70 ORDER BY CAST(n * 37 % 101 - 50 AS decimal(38, 0)) * 1000000000000000000BD DESC": 2000,
		"n % 70 ORDER BY array(n % 13)":                                                          2000,
		"n % 3 ORDER BY n % 2, n % 1001":                                                         150_000,
		"n * 7 % 7001 ORDER BY n < 0":                                                            150_000,
	} {
		in := plan.NewScan("n", &counter{splits: rows / 100})
		numbered := plan.NewWindow(in, []string{"w"}, []*expr.Expr{r.bind("row_number() OVER (PARTITION BY "+over+")", in)})
		first := plan.NewFilter(numbered, r.bind("w = 1", numbered))
		numbers := func(op *plan.Op, options Options) []int64 {
			return vec.Values[int64](vec.ConcatBatches(op.Schema, collect(t, op, options)).Columns[0])
		}
		want, op := numbers(first, Options{Workers: 2}), optimize.Plan(r.env, []*plan.Op{first})[0]
		for _, options := range []Options{{Workers: 1}, {Workers: 3, Budget: vec.NewBudget(int64(rows) * 20), SpillDir: t.TempDir()}} {
			if !slices.Equal(numbers(op, options), want) {
				t.Errorf("%s, %d workers: the rows differ", over, options.Workers)
			}
		}
	}
}
