package datetimes

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func shiftFunctions() []expr.Function {
	date, integer := vec.Date.Type(), vec.Int32.Type()
	return []expr.Function{
		define("date_add(date, days)", "The date some days later. With three arguments it is timestampadd.", addDays(1), "dateadd"),
		define("date_sub(date, days)", "The date some days earlier.", addDays(-1)),
		define("datediff(end, start)", "The days from start to end. With three arguments it is timestampdiff.",
			taking(func(b *expr.Binding) *expr.Expr {
				return b.TotalCall(integer, kernel.Zip(integer, shifted(-1), nil))
			}, vec.Date), "date_diff"),
		define("add_months(date, months)", "The date some months later, or the last day of a month that is too short.",
			taking(func(b *expr.Binding) *expr.Expr {
				return b.Call(date, kernel.Try2(date, func(days, months int32) (int32, error) {
					return checkedDate(textual.AddMonths(int64(days), int64(months)))
				}))
			}, vec.Date, vec.Int32)),
		define("last_day(date)", "The last day of the date's month.",
			taking(func(b *expr.Binding) *expr.Expr { return b.TotalCall(date, kernel.Map1(date, lastDay)) }, vec.Date)),
		define("next_day(date, day)", "The first later date that is the given day of the week, such as 'Mo', 'Mon' or 'Monday'.",
			taking(buildNextDay, vec.Date, vec.String)),
		define("months_between(end, start[, round])", "The months from start to end: whole if both are the same day or the "+
			"last of their months, and otherwise with a fraction of 31 days, rounded to 8 digits unless round is false.",
			taking(buildMonthsBetween, vec.Timestamp, vec.Timestamp, vec.Bool)),
		define("timestampadd(unit, count, timestamp)", "The timestamp moved by a count of "+stepList+".", bindTimestampAdd),
		define("timestampdiff(unit, start, end)", "The whole units from start to end on the wall clock.", bindTimestampDiff, "timediff"),
	}
}

func addDays(sign int32) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Arg(b, 0, vec.Date); err != nil {
			return nil, err
		}
		if days := b.Args[1]; days.Type.Kind != vec.String || (!b.Env.ANSI && !days.IsConstant()) {
			if err := exactly(b, 1, "an int", vec.Int32, vec.Int16, vec.Int8); err != nil {
				return nil, err
			}
		}
		if !b.Env.ANSI && b.Args[1].Type.Kind == vec.String {
			// Even legacy mode refuses a constant that is not a whole number.
			if value, _ := b.Constant(1); value != nil {
				if days, ok := textual.ParseInt(fmt.Sprint(value)); !ok || !fitsInt(days) {
					return nil, b.Errorf(1, "%.40q is not a whole number of days", value)
				}
			}
		}
		if err := coerce.Cast(b, 1, vec.Int32.Type()); err != nil {
			return nil, err
		}
		t := vec.Date.Type()
		return b.TotalCall(t, kernel.Zip(t, shifted(sign), nil)), nil
	}
}

// shifted adds or subtracts days, and wraps as Spark does.
func shifted(sign int32) kernel.Loop[int32, int32, int32] {
	return func(out, dates, days []int32) bool {
		dates, days = dates[:len(out)], days[:len(out)]
		for i := range out {
			out[i] = dates[i] + sign*days[i]
		}
		return true
	}
}

func buildNextDay(b *expr.Binding) *expr.Expr {
	strict := isStrict(b)
	day := optionAt(b, 1, func(text string) (int32, error) {
		for i, name := range [...]string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"} {
			if lower := strings.ToLower(text); lower == name || lower == name[:3] || lower == name[:2] {
				return int32(i), nil
			}
		}
		return 0, refusal(strict, func() error { return fmt.Errorf("next_day: %.40q is not a day of the week", text) })
	})
	call := withOption(b, vec.Date, day, 0, func(wanted, days int32) (int32, error) {
		return days + 1 + (wanted+6-weekday(days))%7, nil
	})
	call.Total = day.isFixed || !strict
	return call
}

// monthPlace is where an instant lies in the calendar.
type monthPlace struct {
	month, day, second int64
	isLastDay          bool
}

func placeOf(instant int64, zone *textual.Zone) monthPlace {
	days, _ := zone.Split(instant)
	midnight, _ := zone.StartOfDay(days)
	year, month, day := textual.Civil(days)
	return monthPlace{
		int64(year*12 + month), int64(day), (instant - midnight) / textual.MicrosPerSecond, day == textual.DaysInMonth(year, month),
	}
}

func buildMonthsBetween(b *expr.Binding) *expr.Expr {
	zone, t := zoneFor(b, vec.Timestamp), vec.Float64.Type()
	between := func(endInstant, startInstant int64, round bool) float64 {
		end, start := placeOf(endInstant, zone), placeOf(startInstant, zone)
		months := float64(end.month - start.month)
		if end.day == start.day || (end.isLastDay && start.isLastDay) {
			return months
		}
		if months += float64((end.day-start.day)*86400+end.second-start.second) / (31 * 86400); round {
			return math.Floor(float64(months*1e8)+0.5) / 1e8 // The conversion forbids a fused multiply and add.
		}
		return months
	}
	if len(b.Args) == 3 {
		return b.TotalCall(t, kernel.Map3(t, between))
	}
	return b.TotalCall(t, kernel.Map2(t, func(end, start int64) float64 { return between(end, start, true) }))
}

// step is a unit of timestampadd and timestampdiff: some months, or else some microseconds.
type step struct{ months, micros int64 }

const stepList = "YEAR, QUARTER, MONTH, WEEK, DAY, DAYOFYEAR, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND"

var steps = map[string]step{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1}, "week": {micros: 7 * textual.MicrosPerDay},
	"day": {micros: textual.MicrosPerDay}, "dayofyear": {micros: textual.MicrosPerDay}, "hour": {micros: textual.MicrosPerHour},
	"minute": {micros: textual.MicrosPerMinute}, "second": {micros: textual.MicrosPerSecond}, "millisecond": {micros: 1000},
	"microsecond": {micros: 1},
}

// bindStep returns the unit in the first argument, and casts the other two to one of their kinds.
func bindStep(b *expr.Binding, second vec.Kind, third ...vec.Kind) (step, error) {
	value, err := b.Constant(0)
	if err != nil {
		return step{}, err
	}
	name, _ := value.(string)
	unit, ok := steps[strings.ToLower(name)]
	if !ok {
		return unit, b.Errorf(0, "unknown unit %.40q: write %s", name, stepList)
	}
	if err := coerce.Arg(b, 1, second); err != nil {
		return unit, err
	}
	return unit, coerce.Arg(b, 2, third...)
}

func stepCall(b *expr.Binding, t vec.Type, f func(a, b int64) (int64, error)) *expr.Expr {
	return b.Call(t, kernel.Rows(t, func(args []*vec.Column) func(int) (int64, error) {
		first, second := kernel.Values[int64](args[1]), kernel.Values[int64](args[2])
		return func(row int) (int64, error) { return f(first[row], second[row]) }
	}))
}

func bindTimestampAdd(b *expr.Binding) (*expr.Expr, error) {
	unit, err := bindStep(b, vec.Int64, vec.Timestamp, vec.TimestampNTZ)
	if err != nil {
		return nil, err
	}
	t := b.Args[2].Type
	zone := zoneFor(b, t.Kind)
	return stepCall(b, t, func(count, instant int64) (int64, error) {
		months, monthsFit := mulAdd(count, unit.months, 0)
		micros, microsFit := mulAdd(count, unit.micros, 0)
		if !monthsFit || !microsFit || !fitsInt(months) {
			return 0, errTimestampRange
		}
		if months == 0 && unit.micros < textual.MicrosPerDay {
			return checkedTimestamp(mulAdd(instant, 1, micros))
		}
		// Days and longer units move the wall clock.
		return checkedTimestamp(zone.AddMonthsAndDays(instant, months, micros/textual.MicrosPerDay))
	}), nil
}

func bindTimestampDiff(b *expr.Binding) (*expr.Expr, error) {
	unit, err := bindStep(b, vec.Timestamp, vec.Timestamp)
	if err != nil {
		return nil, err
	}
	if name, _ := b.Constant(0); strings.EqualFold(fmt.Sprint(name), "dayofyear") {
		return nil, b.Errorf(0, "DAYOFYEAR can be added but not counted: write DAY")
	}
	zone := zoneFor(b, vec.Timestamp)
	call := stepCall(b, vec.Int64.Type(), func(start, end int64) (int64, error) {
		startDay, startClock := zone.Split(start)
		endDay, endClock := zone.Split(end)
		clock := endClock - startClock
		if endDay > startDay && clock < 0 {
			endDay, clock = endDay-1, clock+textual.MicrosPerDay
		} else if endDay < startDay && clock > 0 {
			endDay, clock = endDay+1, clock-textual.MicrosPerDay
		}
		switch {
		case unit.months != 0:
			return (monthOrdinal(endDay) - monthOrdinal(startDay)) / 32 / unit.months, nil
		case unit.micros >= textual.MicrosPerDay:
			return (endDay - startDay) / (unit.micros / textual.MicrosPerDay), nil
		}
		if count, fits := mulAdd(endDay-startDay, textual.MicrosPerDay/unit.micros, clock/unit.micros); fits {
			return count, nil
		}
		return 0, errIntervalRange
	})
	call.Total = unit.micros != 1
	return call, nil
}

// monthOrdinal numbers dates as if every month had 32 days.
func monthOrdinal(days int64) int64 {
	year, month, day := textual.Civil(days)
	return (int64(year)*12+int64(month))*32 + int64(day)
}
