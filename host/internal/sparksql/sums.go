package sparksql

import (
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Spark adds decimals in ten more digits than they have, up to mostDigits.
const (
	mostDigits  = 38
	spareDigits = 10
)

// quietSum prints a sum or mean for which an overflow gives NULL, and reports whether e is one that needs care. Natively
// only the total can overflow. Spark's would be NULL too if a step to it did.
func (w *writer) quietSum(e *expr.Expr, rows func()) bool {
	name, try := strings.CutPrefix(e.Name, "try_")
	if name != "sum" && name != "avg" {
		return false
	}
	over := func(function string, value ...any) func() {
		return w.later(function, "(", pick(e.Distinct, "DISTINCT ", ""), w.later(value...), ")", rows)
	}
	switch x, t := e.Args[0], e.Args[0].Type; {
	case try && name == "sum" && t.Kind == vec.Int64:
		w.put("TRY_CAST(", over("sum", "CAST(", x, " AS decimal(20,0))"), " AS bigint)")
	case try && t.IsInterval() && name == "sum":
		w.intervalSum(x, over)
	case try && t.IsInterval():
		w.put("(", func() { w.intervalSum(x, over) }, " / ", over("count", x), ")")
	case t.Kind != vec.Decimal || t.Precision+spareDigits <= mostDigits || (w.ansi && !try):
		return false
	case name == "sum" && !e.Distinct:
		w.wideSum(x, over)
	default:
		w.checkedSum(e, over)
	}
	return true
}

// overRows returns a call of an aggregate function, on the rows of the one that is being printed.
type overRows func(function string, value ...any) func()

func (w *writer) intervalSum(x *expr.Expr, over overRows) {
	unit, number, bounds := "interval month", "bigint", "-2147483648 AND 2147483647"
	if x.Type.Kind == vec.DayTime {
		unit, number, bounds = "interval second", "decimal(19,6)", "-9223372036854.775808BD AND 9223372036854.775807BD"
	}
	total := over("sum", "CAST(CAST(", x, " AS ", unit, ") AS ", number, ")")
	w.put("CAST(CAST(if(", total, " BETWEEN ", bounds, ", ", total, ", NULL) AS ", unit, ") AS ", Type(x.Type), ")")
}

// wideSum adds a decimal's last 20 digits apart from the others. The totals are joined as whole numbers, since Spark
// would round a sum of two long fractions.
func (w *writer) wideSum(x *expr.Expr, over overRows) {
	scale := x.Type.Scale
	unit := w.later("1E", 20-scale, "BD")
	high := over("sum", "CAST(", x, " DIV ", unit, " AS decimal(28,0))")
	low := w.later("CAST(", over("sum", x, " % ", unit), " / 1E", -scale, "BD AS decimal(38,0))")
	// More than the low total can take back is moved to it, so that the high one overflows only if the whole does.
	moved := w.later("if(", high, " < 0, -1E13BD, 1E13BD)")
	whole := w.later("try_add(try_multiply(", high, " - ", moved, ", 1E20BD), ", low, " + ", moved, " * 1E20BD)")
	w.put("TRY_CAST(concat(CAST(", whole, " AS string), 'E", -scale, "') AS decimal(38,", scale, "))")
}

// checkedSum prints Spark's own call, which fails in place of a NULL that may not be the native result.
func (w *writer) checkedSum(e *expr.Expr, over overRows) {
	x := e.Args[0]
	mayFit := w.later(over("min", x), " < 0 AND ", over("max", x), " > 0")
	if strings.HasSuffix(e.Name, "avg") {
		bound := w.later("1.000001E", e.Type.Precision-e.Type.Scale, "D")
		least, greatest := over("min", x), over("max", x)
		if !e.Distinct {
			least = over("avg", "CAST(", x, " AS double)")
			greatest = least
		}
		mayFit = w.later(over("try_sum", x), " IS NULL AND ", least, " < ", bound, " AND ", greatest, " > -", bound)
	}
	message := e.Name + ": arithmetic overflow: Spark cannot add these values in 38 digits, though the result may fit; run the pipeline with --engine native"
	w.put("coalesce(", over(e.Name, x), ", if(", mayFit, ", ", Raising(e.Span, expr.Lit(vec.String.Type(), message)), ", NULL))")
}
