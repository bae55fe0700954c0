package datetimes

import (
	"context"
	"math"
	"strings"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func truncFunctions() []expr.Function {
	return []expr.Function{
		define("trunc(date, unit)", "The first day of the date's year, quarter, month or week. Another unit gives NULL.",
			taking(buildTrunc, vec.Date, vec.String)),
		define("date_trunc(unit, timestamp)", "The start of the timestamp's year, quarter, month, week, day, hour, minute, "+
			"second, millisecond or microsecond. Another unit gives NULL.", taking(buildDateTrunc, vec.String, vec.Timestamp)),
	}
}

// dateTruncator returns the function that finds the first day of a unit.
func dateTruncator(unit string) (func(int32) int32, error) {
	switch strings.ToLower(unit) {
	case "year", "yyyy", "yy":
		return startOfYear, nil
	case "quarter":
		return startOfQuarter, nil
	case "month", "mon", "mm":
		return startOfMonth, nil
	case "week":
		return startOfWeek, nil
	}
	return nil, kernel.ErrNull
}

func buildTrunc(b *expr.Binding) *expr.Expr {
	unit, t := optionAt(b, 1, dateTruncator), vec.Date.Type()
	if unit.isFixed {
		return b.TotalCall(t, kernel.Each(t, func(out, dates []int32) bool {
			each(unit.fixed)(out, dates)
			return true
		}, nil))
	}
	call := withOption(b, vec.Date, unit, 0, func(start func(int32) int32, days int32) (int32, error) { return start(days), nil })
	call.Total = true
	return call
}

// truncator finds the start of a unit: by start for a week or more, and otherwise by size.
type truncator struct {
	zone  *textual.Zone
	size  int64
	start func(int32) int32
}

var truncSizes = map[string]int64{
	"microsecond": 1, "millisecond": 1000, "second": textual.MicrosPerSecond, "minute": textual.MicrosPerMinute,
	"hour": textual.MicrosPerHour, "day": textual.MicrosPerDay, "dd": textual.MicrosPerDay,
}

func (t *truncator) one(instant int64) (int64, error) {
	days, clock := t.zone.Split(instant)
	if t.start != nil {
		return checkedTimestamp(t.zone.StartOfDay(int64(t.start(int32(days)))))
	}
	// A time that comes twice keeps the offset that the instant has.
	excess := clock % t.size
	if start := instant - excess; start <= instant && t.zone.Offset(start) == t.zone.Offset(instant) {
		return start, nil
	}
	return checkedTimestamp(t.zone.Join(days, clock-excess))
}

// allFixed truncates a column in a zone whose offset never changes. It gives up near the ends of the range.
func (t *truncator) allFixed(out, instants []int64) bool {
	const margin = 400 * textual.MicrosPerDay
	offset := t.zone.Offset(0)
	for i, instant := range instants {
		if instant < math.MinInt64+margin || instant > math.MaxInt64-margin {
			return false
		}
		days, clock := textual.FloorDiv(instant+offset, textual.MicrosPerDay)
		switch {
		case t.start != nil:
			out[i] = int64(t.start(int32(days)))*textual.MicrosPerDay - offset
		case t.size == textual.MicrosPerDay:
			out[i] = instant - clock
		case t.size == textual.MicrosPerHour:
			out[i] = instant - clock%textual.MicrosPerHour
		default:
			out[i] = instant - int64(uint32(clock%textual.MicrosPerMinute)%uint32(t.size))
		}
	}
	return true
}

func buildDateTrunc(b *expr.Binding) *expr.Expr {
	zone := zoneFor(b, vec.Timestamp)
	unit := optionAt(b, 0, func(unit string) (*truncator, error) {
		if size, ok := truncSizes[strings.ToLower(unit)]; ok {
			return &truncator{zone: zone, size: size}, nil
		}
		start, err := dateTruncator(unit)
		return &truncator{zone: zone, start: start}, err
	})
	call := withOption(b, vec.Timestamp, unit, 1, (*truncator).one)
	if byRow := call.Kernel; unit.isFixed && zone.IsFixed() {
		call.Kernel = func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			if out := vec.Unset[int64](rows); unit.fixed.allFixed(out, vec.Values[int64](args[1])) {
				return vec.New(vec.Timestamp.Type(), out, args[1].Valid()), nil
			}
			return byRow(ctx, args, rows)
		}
	}
	return call
}
