package operators

import (
	"errors"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

var errTimeOnDate = errors.New("an interval with a time of day cannot be added to a date: cast the date to timestamp")

func isTemporal(t vec.Type) bool { return coerce.IsDateTime(t) || t.IsInterval() }

func (a arithmetic) swap() { a.Args[0], a.Args[1] = a.Args[1], a.Args[0] }

func (a arithmetic) temporal() (*expr.Expr, error) {
	left, right := a.types()
	refusal := mismatch(a.Binding, left, right)
	if (a.op == times && !left.IsInterval()) || (a.op == plus && !coerce.IsDateTime(left) && (coerce.IsDateTime(right) || right.Kind == vec.String)) {
		a.swap()
	}
	if err := a.typeNulls(); err != nil {
		return nil, err
	}
	left, right = a.types()
	switch additive := a.op == plus || a.op == minus; {
	case left.IsInterval() && left.Kind == right.Kind && (additive || (a.op == integral && left.Kind != vec.Calendar)):
		return a.intervals()
	case left.IsInterval() && (a.op == times || a.op == over):
		return a.scaleInterval()
	case !additive:
	case coerce.IsDateTime(left) && right.IsInterval():
		return a.move()
	case left.Kind == vec.String && (right.Kind == vec.DayTime || right.Kind == vec.Calendar):
		return a.moveString()
	case left.Kind == vec.Date && right.IsInteger() && right.Kind != vec.Int64:
		// Spark lets a date wrap in both modes.
		a.ansi = false
		err := a.cast(1, vec.Int32.Type())
		return a.integers(left), err
	case a.op == minus && a.subtractable(left, right):
		return a.elapsed()
	}
	return nil, refusal
}

// typeNulls gives a bare NULL the type that Spark does.
func (a arithmetic) typeNulls() error {
	for i, arg := range a.Args {
		switch other := a.Args[1-i].Type; {
		case arg.Type.Kind != vec.Void || a.op == times || a.op == over:
		case a.op == plus && coerce.IsDateTime(other):
			return a.cast(i, vec.DayTime.Type())
		default:
			return a.cast(i, other)
		}
	}
	return nil
}

func (a arithmetic) subtractable(left, right vec.Type) bool {
	if left.Kind == vec.String {
		return right.Kind == vec.Date || (a.Env.ANSI && coerce.IsDateTime(right))
	}
	return coerce.IsDateTime(left) && (coerce.IsDateTime(right) || (a.Env.ANSI && right.Kind == vec.String))
}

func (a arithmetic) zoneOf(t vec.Type) *textual.Zone {
	if t.Kind == vec.TimestampNTZ {
		return textual.NewZone(nil)
	}
	return textual.NewZone(a.Env.Zone)
}

// elapsed subtracts dates, or the wall-clock times of timestamps.
func (a arithmetic) elapsed() (*expr.Expr, error) {
	left, right := a.types()
	common, _ := coerce.Common(true, left, right)
	if left.Kind == vec.TimestampNTZ || right.Kind == vec.TimestampNTZ {
		common = vec.TimestampNTZ.Type() // Unlike a comparison, which gives it a zone.
	}
	if err := errors.Join(a.cast(0, common), a.cast(1, common)); err != nil {
		return nil, err
	}
	a, t, split := a.strict(), vec.DayTime.Type(), a.zoneOf(common).Split
	if common.Kind == vec.Date {
		t, split = vec.IntervalOf(vec.Day, vec.Day), func(days int64) (int64, int64) { return days, 0 }
	}
	return a.call(t, true, kernel.Try2(t, func(x, y int64) (int64, error) {
		xDays, xClock := split(x)
		yDays, yClock := split(y)
		if micros, ok := textual.Micros(xDays-yDays, xClock-yClock); ok {
			return micros, nil
		}
		return 0, a.overflow(t, x, y)
	})), nil
}

func (a arithmetic) moveString() (*expr.Expr, error) {
	if err := a.cast(0, vec.Timestamp.Type()); err != nil {
		return nil, err
	}
	moved, err := a.move()
	if err != nil {
		return nil, err
	}
	return a.Env.Cast(moved, vec.String.Type())
}

// step is a distance on the wall clock, in months and days, and then in time.
type step struct{ months, days, micros int64 }

// move adds an interval to a date or timestamp, or subtracts it.
func (a arithmetic) move() (*expr.Expr, error) {
	t, interval := a.types()
	if t.Kind == vec.Date && interval.Kind == vec.DayTime && interval.To != vec.Day {
		t = vec.Timestamp.Type()
		if err := a.cast(0, t); err != nil {
			return nil, err
		}
	}
	switch interval.Kind {
	case vec.YearMonth:
		return moveBy(a, t, func(months int64) step { return step{months: months} }), nil
	case vec.DayTime:
		return moveBy(a, t, func(v int64) step { return step{0, v / textual.MicrosPerDay, v % textual.MicrosPerDay} }), nil
	}
	return moveBy(a, t, func(v vec.Interval) step { return step{int64(v.Months), int64(v.Days), v.Micros} }), nil
}

func moveBy[I kernel.Value](a arithmetic, t vec.Type, stepOf func(I) step) *expr.Expr {
	zone, refusesTime, backward := a.zoneOf(t), a.ansi, a.op == minus
	a = a.strict()
	return a.call(t, true, kernel.Try2(t, func(start int64, interval I) (end int64, err error) {
		by, ok := stepOf(interval), false
		if backward {
			by = step{-by.months, -by.days, -by.micros}
		}
		switch {
		case t.Kind != vec.Date:
			end, ok = by.fromInstant(start, zone)
		case by.micros != 0 && refusesTime:
			return 0, a.failure(errTimeOnDate)
		default:
			end, ok = by.fromDate(start, zone)
		}
		if !ok {
			return 0, a.overflow(t, start, interval)
		}
		return end, nil
	}))
}

func (s step) fromInstant(start int64, zone *textual.Zone) (int64, bool) {
	moved, ok := zone.AddMonthsAndDays(start, s.months, s.days)
	end, fits := exactInteger(plus, moved, s.micros).Int64()
	return end, ok && fits
}

func (s step) fromDate(days int64, zone *textual.Zone) (int64, bool) {
	if s.micros != 0 {
		start, ok := zone.StartOfDay(days)
		end, fits := s.fromInstant(start, zone)
		days, _ = zone.Split(end)
		return days, ok && fits
	}
	if s.months != 0 {
		days = textual.AddMonths(days, s.months)
	}
	days += s.days
	return days, days == int64(int32(days))
}

// intervals adds, subtracts or divides two intervals of one kind.
func (a arithmetic) intervals() (*expr.Expr, error) {
	t, err := coerce.Unify(a.Binding)
	switch {
	case err != nil:
		return nil, err
	case a.op == integral:
		return a.integers(vec.Int64.Type()), nil
	case t.Kind != vec.Calendar:
		return a.strict().integers(t), nil
	}
	return a.call(t, true, kernel.Try2(t, func(x, y vec.Interval) (vec.Interval, error) {
		result, ok := combineCalendars(a.op, x, y)
		if !ok && a.ansi {
			return result, a.overflow(t, x, y)
		}
		return result, nil
	})), nil
}

func combineCalendars(op operation, x, y vec.Interval) (vec.Interval, bool) {
	months, _ := exactInteger(op, int64(x.Months), int64(y.Months)).Int64()
	days, _ := exactInteger(op, int64(x.Days), int64(y.Days)).Int64()
	micros, ok := exactInteger(op, x.Micros, y.Micros).Int64()
	result := vec.Interval{Months: int32(months), Days: int32(days), Micros: micros}
	return result, ok && int64(result.Months) == months && int64(result.Days) == days
}

// scaleInterval multiplies or divides an interval by a number.
func (a arithmetic) scaleInterval() (*expr.Expr, error) {
	if err := coerce.Numeric(a.Binding, 1); err != nil {
		return nil, err
	}
	interval, number := a.types()
	t := interval.Kind.Type()
	if t.Kind != vec.Calendar && !number.IsFloat() {
		return a.strict().scaleExactly(t, number.Scale), nil
	}
	if err := a.cast(1, vec.Float64.Type()); err != nil {
		return nil, err
	}
	if t.Kind == vec.Calendar {
		return a.call(t, true, kernel.Try2(t, a.scaleCalendar)), nil
	}
	a = a.strict()
	least, _ := kernel.Range(t)
	return a.call(t, true, kernel.Try2(t, func(v int64, by float64) (int64, error) {
		if a.op == over && by == 0 {
			return 0, a.failure(errDivideByZero)
		}
		if result := math.Round(a.scale(float64(v), by)); result >= float64(least) && result < -float64(least) {
			return int64(result), nil
		}
		return 0, a.overflow(t, v, by)
	})), nil
}

func (a arithmetic) scale(v, by float64) float64 {
	if a.op == over {
		return v / by
	}
	return v * by
}

func (a arithmetic) scaleExactly(t vec.Type, scale int) *expr.Expr {
	least, greatest := kernel.Range(t)
	compute := decimal.Mul
	if a.op == over {
		compute = decimal.Div
	}
	return a.call(t, true, kernel.Try2(t, func(v int64, by vec.Int128) (int64, error) {
		if a.op == over && by == (vec.Int128{}) {
			return 0, a.failure(errDivideByZero)
		}
		wide, ok := compute(vec.Widen(v), 0, by, scale, vec.DecimalOf(vec.MaxPrecision, 0))
		if result, fits := wide.Int64(); ok && fits && result >= least && result <= greatest {
			return result, nil
		}
		return 0, a.overflow(t, v, by)
	}))
}

// scaleCalendar drops a fraction of a month, and makes time of a fraction of a day.
func (a arithmetic) scaleCalendar(v vec.Interval, by float64) (vec.Interval, error) {
	if a.op == over && by == 0 {
		return v, a.failure(errDivideByZero)
	}
	exactDays := a.scale(float64(v.Days), by)
	months, days := kernel.Saturate(a.scale(float64(v.Months), by)), kernel.Saturate(exactDays)
	clamp := func(n int64) int32 { return int32(min(max(n, math.MinInt32), math.MaxInt32)) }
	result := vec.Interval{Months: clamp(months), Days: clamp(days)}
	if a.ansi && (int64(result.Months) != months || int64(result.Days) != days) {
		return v, a.overflow(vec.Calendar.Type(), v, by)
	}
	micros := a.scale(float64(v.Micros), by) + textual.MicrosPerDay*(exactDays-float64(result.Days))
	result.Micros = kernel.Saturate(math.Floor(micros + 0.5))
	return result, nil
}
