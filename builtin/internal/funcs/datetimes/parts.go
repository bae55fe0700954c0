package datetimes

import (
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func partFunctions() []expr.Function {
	return []expr.Function{
		define("year(date)", "The year.", datePart(years)),
		define("quarter(date)", "The quarter, from 1 to 4.", datePart(each(quarterOf))),
		define("month(date)", "The month, from 1 to 12.", datePart(months)),
		define("dayofmonth(date)", "The day of the month.", datePart(daysOfMonth), "day"),
		define("dayofyear(date)", "The day of the year, from 1.", datePart(each(dayOfYear))),
		define("dayofweek(date)", "The day of the week, from 1 on Sunday to 7.", datePart(each(fromSunday))),
		define("weekday(date)", "The day of the week, from 0 on Monday to 6.", datePart(each(weekday))),
		define("weekofyear(date)", "The ISO week of the year.", datePart(each(weekOfYear))),
		define("dayname(date)", "The day of the week in three letters.", nameOf("MonTueWedThuFriSatSun", weekday)),
		define("monthname(date)", "The month in three letters.",
			nameOf("JanFebMarAprMayJunJulAugSepOctNovDec", func(days int32) int32 { return monthOf(days) - 1 })),
		define("hour(timestamp)", "The hour, from 0 to 23.", clockPart(vec.Hour, vec.Int32.Type())),
		define("minute(timestamp)", "The minute.", clockPart(vec.Minute, vec.Int32.Type())),
		define("second(timestamp)", "The whole second.", clockPart(vec.Second, vec.Int32.Type())),
		define("date_part(field, source)", "A field of a date, timestamp or interval, as extract gives it.", bindExtract, "datepart"),
		func() expr.Function {
			f := define("extract(field, source)", "A field of a date, timestamp or interval: "+fieldList+".", bindExtract)
			f.Signatures = []string{"extract(field FROM source)"}
			return f
		}(),
	}
}

func fromSunday(days int32) int32 { return (weekday(days)+1)%7 + 1 }

// dateLoop fills out from dates of the same length. It also runs on the rows that are NULL.
type dateLoop func(out, dates []int32)

func each(f func(int32) int32) dateLoop {
	return func(out, dates []int32) {
		for i, days := range dates {
			out[i] = f(days)
		}
	}
}

// The commonest parts have loops of their own, which make no call.

func years(out, dates []int32) {
	for i, days := range dates {
		year, day := fromMarch(days)
		out[i] = year + int32(inNextYear(day))
	}
}

func months(out, dates []int32) {
	for i, days := range dates {
		_, day := fromMarch(days)
		out[i], _ = monthAndDay(day)
	}
}

func daysOfMonth(out, dates []int32) {
	for i, days := range dates {
		_, day := fromMarch(days)
		_, out[i] = monthAndDay(day)
	}
}

// datePart binds a part of the last argument, as the other binders of parts do, so that extract can use them.
func datePart(loop dateLoop) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		i, t := len(b.Args)-1, vec.Int32.Type()
		if err := coerce.Arg(b, i, vec.Date); err != nil {
			return nil, err
		}
		return b.TotalCall(t, func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			out := vec.Unset[int32](rows)
			loop(out, vec.Values[int32](args[i]))
			return vec.New(t, out, args[i].Valid()), nil
		}), nil
	}
}

func nameOf(names string, index func(int32) int32) binder {
	return taking(func(b *expr.Binding) *expr.Expr {
		return b.TotalCall(vec.String.Type(), kernel.Text1(vec.String.Type(), func(dst []byte, days int32) ([]byte, error) {
			return append(dst, names[3*index(days):][:3]...), nil
		}))
	}, vec.Date)
}

// lastArg makes a kernel of one argument ignore those before the last.
func lastArg(k expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return k(ctx, args[len(args)-1:], rows)
	}
}

func clockPart(unit vec.Unit, t vec.Type) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		i := len(b.Args) - 1
		if err := coerce.Arg(b, i, vec.Timestamp, vec.TimestampNTZ); err != nil {
			return nil, err
		}
		zone := zoneFor(b, b.Args[i].Type.Kind)
		return b.TotalCall(t, lastArg(kernel.Map1(t, func(instant int64) int64 {
			_, clock := zone.Split(instant)
			if unit == vec.Second && t.Kind == vec.Int32 {
				return partOf(clock, unit) / textual.MicrosPerSecond
			}
			return partOf(clock, unit)
		}))), nil
	}
}

// partOf returns a field of a count of months or microseconds. The seconds are in microseconds.
func partOf(count int64, unit vec.Unit) int64 {
	switch unit {
	case vec.Year:
		return count / 12
	case vec.Month:
		return count % 12
	case vec.Day:
		return count / textual.MicrosPerDay
	case vec.Hour:
		return count / textual.MicrosPerHour % 24
	case vec.Minute:
		return count / textual.MicrosPerMinute % 60
	}
	return count % textual.MicrosPerMinute
}

const fieldList = "year, yearofweek, quarter, month, week, day, dayofweek, dayofweek_iso, doy, hour, minute or second"

// unitSpellings is in the order of vec's units.
var unitSpellings = [...][]string{
	{"year", "y", "years", "yr", "yrs"},
	{"month", "mon", "mons", "months"},
	{"day", "d", "days"},
	{"hour", "h", "hours", "hr", "hrs"},
	{"minute", "m", "min", "mins", "minutes"},
	{"second", "s", "sec", "seconds", "secs"},
}

func unitNamed(field string) (vec.Unit, bool) {
	i := slices.IndexFunc(unitSpellings[:], func(names []string) bool { return slices.Contains(names, field) })
	return vec.Unit(i), i >= 0
}

func bindExtract(b *expr.Binding) (*expr.Expr, error) {
	if err := exactly(b, 0, "a string", vec.String); err != nil {
		return nil, err
	}
	value, err := b.Constant(0)
	if err != nil {
		return nil, err
	}
	field, ok := value.(string)
	if !ok {
		return expr.Lit(vec.Float64.Type(), nil), nil
	}
	if field = strings.ToLower(field); b.Args[1].Type.IsInterval() {
		return bindIntervalPart(b, field)
	}
	if bind := fieldBinder(field); bind != nil {
		return bind(b)
	}
	return nil, b.Errorf(0, "unknown field %.40q: write %s", field, fieldList)
}

func fieldBinder(field string) binder {
	switch unit, isUnit := unitNamed(field); {
	case !isUnit:
	case unit <= vec.Day:
		return datePart([...]dateLoop{years, months, daysOfMonth}[unit])
	case unit == vec.Second:
		return clockPart(unit, vec.DecimalOf(8, 6))
	default:
		return clockPart(unit, vec.Int32.Type())
	}
	switch field {
	case "yearofweek":
		return datePart(each(func(days int32) int32 { return yearOf(thursdayOf(days)) }))
	case "quarter", "qtr":
		return datePart(each(quarterOf))
	case "week", "w", "weeks":
		return datePart(each(weekOfYear))
	case "dayofweek", "dow":
		return datePart(each(fromSunday))
	case "dayofweek_iso", "dow_iso":
		return datePart(each(func(days int32) int32 { return weekday(days) + 1 }))
	case "doy":
		return datePart(each(dayOfYear))
	}
	return nil
}

func bindIntervalPart(b *expr.Binding, field string) (*expr.Expr, error) {
	source, t := b.Args[1].Type, vec.Int8.Type()
	unit, isUnit := unitNamed(field)
	if !isUnit || (source.Kind != vec.Calendar && (unit < source.From || unit > source.To)) {
		return nil, b.Errorf(0, "%s has no field %.40q", source, field)
	}
	switch unit {
	case vec.Year, vec.Day:
		t = vec.Int32.Type()
	case vec.Second:
		t = vec.DecimalOf(8, 6)
	}
	if source.Kind != vec.Calendar {
		return b.TotalCall(t, lastArg(kernel.Map1(t, func(count int64) int64 { return partOf(count, unit) }))), nil
	}
	return b.Call(t, lastArg(kernel.Try1(t, func(v vec.Interval) (int64, error) {
		switch unit {
		case vec.Year, vec.Month:
			return partOf(int64(v.Months), unit), nil
		case vec.Day:
			if days := int64(v.Days) + partOf(v.Micros, unit); fitsInt(days) {
				return days, nil
			}
			return 0, errIntervalRange
		}
		return partOf(v.Micros, unit), nil
	}))), nil
}
