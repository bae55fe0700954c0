package operators

import (
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// operation is a binary arithmetic operator, by its symbol.
type operation string

const (
	plus     operation = "+"
	minus    operation = "-"
	times    operation = "*"
	over     operation = "/"
	rem      operation = "%"
	pmod     operation = "pmod"
	integral operation = "div"
)

func (op operation) divides() bool { return op != plus && op != minus && op != times }

var errDivideByZero = errors.New("division by zero (try_divide and try_mod give NULL instead)")

func arithmeticFunctions() []expr.Function {
	const family = "Arithmetic"
	binary := func(op operation, signature, summary string, aliases ...string) expr.Function {
		return declare(family, string(op), signature, 2, summary, op.binder(false), aliases...)
	}
	try := func(name string, op operation) expr.Function {
		return declare(family, name, name+"(a, b)", 2, fmt.Sprintf("a %s b, or NULL where that would fail.", op), op.binder(true))
	}
	return []expr.Function{
		binary(plus, "a + b", "Adds numbers or intervals, or moves a date or timestamp forward."),
		binary(minus, "a - b", "Subtracts numbers, intervals, dates or timestamps, or moves a date or timestamp back."),
		binary(times, "a * b", "Multiplies a number or an interval by a number."),
		binary(over, "a / b", "Divides a number or an interval by a number. Integers give a double."),
		binary(rem, "a % b", "The remainder, with the sign of a.", "mod"),
		binary(pmod, "pmod(a, b)", "The remainder, which is not negative when b is positive."),
		binary(integral, "a div b", "The whole part of a quotient, as a bigint."),
		try("try_add", plus), try("try_subtract", minus), try("try_multiply", times), try("try_divide", over), try("try_mod", rem),
		declare(family, "negative", "-a", 1, "Changes the sign of a number or an interval.", bindNegative),
		declare(family, "positive", "+a", 1, "A number or an interval, unchanged.", func(b *expr.Binding) (*expr.Expr, error) {
			err := coerce.Numeric(b, 0, vec.YearMonth, vec.DayTime, vec.Calendar)
			return b.Args[0], err
		}),
		declare(family, "abs", "abs(a)", 1, "A number or an interval without its sign.", bindAbs),
	}
}

// arithmetic is a binary operator being bound.
type arithmetic struct {
	*expr.Binding
	op operation
	// try makes NULL of every failure, and ansi is set with it.
	try, ansi bool
}

func (op operation) binder(try bool) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		a := arithmetic{b, op, try, try || b.Env.ANSI}
		left, right := a.types()
		if isTemporal(left) || isTemporal(right) {
			return a.temporal()
		}
		if err := a.numericOperands(); err != nil {
			return nil, err
		}
		switch t := b.Args[0].Type; {
		case t.Kind == vec.Decimal:
			return a.decimals(), nil
		case t.IsInteger():
			return a.integers(t), nil
		case op == integral:
			return nil, mismatch(b, left, right)
		case t.Kind == vec.Float32:
			return floats[float32](a, t), nil
		default:
			return floats[float64](a, t), nil
		}
	}
}

func (a arithmetic) types() (left, right vec.Type) { return a.Args[0].Type, a.Args[1].Type }

// strict is for the operations whose failures are errors in legacy mode too.
func (a arithmetic) strict() arithmetic {
	a.ansi = true
	return a
}

// failure returns what a row that has no result gives.
func (a arithmetic) failure(err error) error {
	if a.try || !a.ansi {
		return kernel.ErrNull
	}
	return err
}

func (a arithmetic) overflow(t vec.Type, x, y any) error {
	if a.try || !a.ansi {
		return kernel.ErrNull
	}
	left, right := a.types()
	return fmt.Errorf("arithmetic overflow: %s %s %s does not fit %s", show(left, x), a.op, show(right, y), t)
}

func (a arithmetic) call(t vec.Type, mayFail bool, k expr.Kernel) *expr.Expr {
	call := a.Call(t, k)
	call.Total = !mayFail || a.try || !a.ansi
	return call
}

func (a arithmetic) cast(i int, t vec.Type) (err error) {
	if !a.try || a.Args[i].Type.Kind != vec.String {
		return coerce.Cast(a.Binding, i, t)
	}
	a.Args[i], err = a.Env.TryCast(a.Args[i], t)
	return err
}

// numericOperands casts both operands to one numeric type, or each to a decimal.
func (a arithmetic) numericOperands() error {
	left, right := a.types()
	common, ok := a.commonNumber(left, right)
	if !ok {
		return mismatch(a.Binding, left, right)
	}
	last := common
	if a.op == over && (common.Kind != vec.Decimal || left.Kind == vec.Void) {
		last = vec.Float64.Type()
	} else if a.op == integral && common.IsInteger() {
		last = vec.Int64.Type()
	}
	for i, arg := range a.Args {
		if arg.Type.Kind == vec.String {
			if err := a.cast(i, common); err != nil {
				return err
			}
		}
		if areDecimal(left, right) {
			last = asDecimal(arg)
		}
		if err := a.cast(i, last); err != nil {
			return err
		}
	}
	return nil
}

func (a arithmetic) commonNumber(left, right vec.Type) (vec.Type, bool) {
	promote := func(t vec.Type) vec.Type {
		if t.Kind == vec.String && !a.Env.ANSI {
			return vec.Float64.Type()
		}
		return t
	}
	common, ok := coerce.Common(a.Env.ANSI, promote(left), promote(right))
	switch {
	case !ok || common.Kind != vec.Void:
		return common, ok && common.IsNumeric()
	case a.op == integral:
		return vec.Int64.Type(), true
	}
	return vec.Float64.Type(), true
}

// mayDivideByZero is false for a divisor that is a constant other than zero.
func (a arithmetic) mayDivideByZero() bool {
	if !a.Args[1].IsConstant() {
		return true
	}
	divisor, err := expr.Fold(a.Env.Ctx, a.Args[1])
	if err != nil {
		return true
	}
	zero, _ := vec.NewRaw(divisor.Type, 1, nil)
	return vec.Comparator(divisor, zero)(0, 0) == 0
}

// integers computes with integers, and with the months or microseconds of intervals.
func (a arithmetic) integers(t vec.Type) *expr.Expr {
	mayFail := (a.op != rem && a.op != pmod) || a.mayDivideByZero()
	switch careful := kernel.Try2(t, a.integerRow(t)); t.Width() {
	case 1:
		return a.call(t, mayFail, integerKernel[int8](a, t, careful))
	case 2:
		return a.call(t, mayFail, integerKernel[int16](a, t, careful))
	case 4:
		return a.call(t, mayFail, integerKernel[int32](a, t, careful))
	default:
		return a.call(t, mayFail, integerKernel[int64](a, t, careful))
	}
}

func integerKernel[T kernel.Integer](a arithmetic, t vec.Type, careful expr.Kernel) expr.Kernel {
	switch a.op {
	case plus:
		return kernel.Zip(t, addIntegers[T], careful)
	case minus:
		return kernel.Zip(t, subtractIntegers[T], careful)
	case times:
		return kernel.Zip(t, multiplyIntegers[T], careful)
	case integral:
		return kernel.Zip(t, quotients[T], careful)
	case rem:
		return kernel.Zip(t, remainders[T], careful)
	}
	return careful
}

func (a arithmetic) integerRow(t vec.Type) func(x, y int64) (int64, error) {
	least, greatest := kernel.Range(t)
	divides := a.op.divides()
	return func(x, y int64) (int64, error) {
		if divides && y == 0 {
			return 0, a.failure(errDivideByZero)
		}
		result, fits := exactInteger(a.op, x, y).Int64()
		if a.ansi && (!fits || result < least || result > greatest) {
			return 0, a.overflow(t, x, y)
		}
		return result, nil
	}
}

func exactInteger(op operation, x, y int64) (result vec.Int128) {
	switch {
	case op == plus:
		result, _ = decimal.Plus(vec.Widen(x), vec.Widen(y))
	case op == minus:
		result, _ = decimal.Plus(vec.Widen(x), vec.Widen(y).Neg())
	case op == times || (op == integral && y == -1):
		result = decimal.Mul64(x, y)
	case op == integral:
		result = vec.Widen(x / y)
	case op == pmod && y > 0 && x%y < 0:
		result = vec.Widen(x%y + y)
	default:
		result = vec.Widen(x % y)
	}
	return result
}

func floats[T kernel.Float](a arithmetic, t vec.Type) *expr.Expr {
	switch a.op {
	case plus:
		return a.TotalCall(t, kernel.Zip(t, add[T], nil))
	case minus:
		return a.TotalCall(t, kernel.Zip(t, subtract[T], nil))
	case times:
		return a.TotalCall(t, kernel.Zip(t, multiply[T], nil))
	}
	careful := kernel.Try2(t, func(x, y T) (T, error) {
		if y == 0 {
			return 0, a.failure(errDivideByZero)
		}
		if a.op == over {
			return x / y, nil
		}
		rest := T(math.Mod(float64(x), float64(y)))
		if a.op == pmod && rest < 0 {
			rest = T(math.Mod(float64(rest+y), float64(y)))
		}
		return rest, nil
	})
	if a.op == over {
		return a.call(t, a.mayDivideByZero(), kernel.Zip(t, divide[T], careful))
	}
	return a.call(t, a.mayDivideByZero(), careful)
}

// show writes a value of a kernel, of type t, in a message.
func show(t vec.Type, value any) string {
	switch v := value.(type) {
	case int64:
		if t.IsInterval() {
			return string(textual.AppendInterval(nil, v, t))
		}
		return kernel.Column(t, []int64{v}, nil).Text(0)
	case vec.Int128:
		return string(v.AppendDecimal(nil, t.Scale))
	case vec.Interval:
		return string(textual.AppendCalendar(nil, v))
	}
	return fmt.Sprint(value)
}
