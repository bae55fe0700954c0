package casts

import (
	"context"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func (c cast) fromDateTime() conversion {
	from, to := c.from.Kind, c.to.Kind
	switch {
	case coerce.IsDateTime(c.from) && coerce.IsDateTime(c.to):
		return c.betweenDateTimes()
	case from == vec.Date && !c.ansi && (to == vec.Bool || c.to.IsNumeric()):
		return conversion{kernel: kernel.Null(c.to), nulls: true}
	case from != vec.Timestamp:
	case to == vec.Bool && !c.ansi:
		return always(c, func(v int64) bool { return v != 0 })
	case to == vec.Int64:
		return always(c, func(v int64) int64 { return decimal.Div64(v, textual.MicrosPerSecond, decimal.Floor) })
	case c.to.IsInteger():
		return ranged(c, func(v int64) (int64, bool) { return decimal.Div64(v, textual.MicrosPerSecond, decimal.Floor), true })
	case to == vec.Float64:
		return always(c, func(v int64) float64 { return float64(v) / textual.MicrosPerSecond })
	case c.to.IsNumeric():
		return c.through(vec.Float64.Type())
	}
	return conversion{}
}

// clockOf returns the zone in which a value of t is read: a timestamp without a zone behaves as one in UTC.
func (c cast) clockOf(t vec.Type) *textual.Zone {
	if t.Kind == vec.Timestamp {
		return c.zone()
	}
	return textual.NewZone(nil)
}

func (c cast) betweenDateTimes() conversion {
	from, to := c.clockOf(c.from), c.clockOf(c.to)
	switch {
	case c.from.Kind == vec.Date:
		start := checked(c.strict(), to.StartOfDay)
		if to.IsFixed() {
			start.kernel = kernel.Each(c.to, midnights(to.Offset(0)), start.kernel)
		}
		return start
	case c.to.Kind == vec.Date:
		return always(c, func(v int64) int32 {
			days, _ := from.Split(v)
			return int32(days)
		})
	case from.IsFixed() && to.IsFixed() && from.Offset(0) == to.Offset(0):
		return conversion{kernel: kernel.Retype(c.to)}
	}
	return checked(c.strict(), func(v int64) (int64, bool) { return to.Join(from.Split(v)) })
}

// interval converts to or from an interval, whose number is that of its last field.
func (c cast) interval() conversion {
	c = c.strict()
	from, to := c.from, c.to
	fromSize, toSize := textual.UnitSize(from.To), textual.UnitSize(to.To)
	switch {
	case from.Kind == vec.Calendar || to.Kind == vec.Calendar:
	case from.Kind == to.Kind && to.To >= from.To:
		return conversion{kernel: kernel.Retype(to)}
	case from.Kind == to.Kind && to.To != vec.Second:
		return always(c, func(v int64) int64 { return v - v%toSize })
	case to.IsInteger():
		return ranged(c, func(v int64) (int64, bool) { return v / fromSize, true })
	case to.Kind == vec.Decimal && from.To == vec.Second:
		return checked(c, func(v vec.Int128) (vec.Int128, bool) { return decimal.Convert(v, 6, to) })
	case to.Kind == vec.Decimal:
		return checked(c, func(v int64) (vec.Int128, bool) { return decimal.Convert(vec.Widen(v/fromSize), 0, to) })
	case from.IsInteger() || from.Kind == vec.Decimal:
		return ranged(c, func(v vec.Int128) (int64, bool) {
			product, ok := decimal.Mul(v, from.Scale, vec.Widen(toSize), 0, vec.DecimalOf(vec.MaxPrecision, 0))
			value, fits := product.Int64()
			return value, ok && fits
		})
	}
	return conversion{}
}

// specialTime returns the value of the constants 'epoch', 'now', 'today', 'yesterday' and 'tomorrow', or nil. As in
// Spark, these words mean nothing in a column.
func (c cast) specialTime(ctx context.Context, arg *expr.Expr) *expr.Expr {
	if c.from.Kind != vec.String || !coerce.IsDateTime(c.to) || !arg.IsConstant() {
		return nil
	}
	text, err := expr.Fold(ctx, arg)
	if err != nil || text.IsNull(0) {
		return nil
	}
	word := strings.ToLower(strings.TrimSpace(text.Strings().At(0)))
	shift, known := map[string]int64{"epoch": 0, "now": 0, "today": 0, "yesterday": -1, "tomorrow": 1}[word]
	if !known {
		return nil
	}
	now := c.settings.Now.UnixMicro()
	days, clock := c.zone().Split(now)
	var value int64
	switch {
	case word == "epoch":
	case c.to.Kind == vec.Date:
		value = days + shift
	case word != "now":
		value, _ = c.clockOf(c.to).StartOfDay(days + shift)
	case c.to.Kind == vec.Timestamp:
		value = now
	default:
		value, _ = textual.Micros(days, clock)
	}
	return expr.LitOf(kernel.Column(c.to, []int64{value}, nil))
}

// midnights finds when dates start at a fixed offset. It gives up on years that are far from overflowing, but rare.
func midnights(offset int64) func(out []int64, dates []int32) bool {
	return func(out []int64, dates []int32) bool {
		var magnitudes int32
		for i, days := range dates {
			out[i], magnitudes = int64(days)*textual.MicrosPerDay-offset, magnitudes|(days^days>>31)
		}
		return magnitudes < 1<<24
	}
}
