package datetimes

import (
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func epochFunctions() []expr.Function {
	return []expr.Function{
		define("unix_date(date)", "The days since 1970-01-01.", func(b *expr.Binding) (*expr.Expr, error) {
			if err := exactly(b, 0, "a date", vec.Date); err != nil {
				return nil, err
			}
			return b.TotalCall(vec.Int32.Type(), kernel.Retype(vec.Int32.Type())), nil
		}),
		define("date_from_unix_date(days)", "The date some days after 1970-01-01.", taking(func(b *expr.Binding) *expr.Expr {
			return b.TotalCall(vec.Date.Type(), kernel.Retype(vec.Date.Type()))
		}, vec.Int32)),
		define("unix_seconds(timestamp)", "The seconds since the epoch, rounded down.", sinceEpoch(textual.MicrosPerSecond)),
		define("unix_millis(timestamp)", "The milliseconds since the epoch, rounded down.", sinceEpoch(1000)),
		define("unix_micros(timestamp)", "The microseconds since the epoch.", sinceEpoch(1)),
		define("timestamp_seconds(seconds)", "The timestamp some seconds after the epoch.", bindTimestampSeconds),
		define("timestamp_millis(milliseconds)", "The timestamp some milliseconds after the epoch.", afterEpoch(1000)),
		define("timestamp_micros(microseconds)", "The timestamp some microseconds after the epoch.", afterEpoch(1)),
	}
}

func sinceEpoch(unit int64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := exactly(b, 0, "a timestamp", vec.Timestamp); err != nil {
			return nil, err
		}
		return b.TotalCall(vec.Int64.Type(), kernel.Map1(vec.Int64.Type(), func(instant int64) int64 {
			count, _ := textual.FloorDiv(instant, unit)
			return count
		})), nil
	}
}

func afterEpoch(unit int64) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := exactly(b, 0, "an integer", vec.Int64, vec.Int32, vec.Int16, vec.Int8); err != nil {
			return nil, err
		}
		t := vec.Timestamp.Type()
		call := b.Call(t, kernel.Try1(t, func(count int64) (int64, error) { return checkedTimestamp(mulAdd(count, unit, 0)) }))
		call.Total = unit == 1 || b.Args[0].Type.Kind != vec.Int64
		return call, nil
	}
}

func bindTimestampSeconds(b *expr.Binding) (*expr.Expr, error) {
	t := vec.Timestamp.Type()
	switch from := b.Args[0].Type; {
	case from.IsInteger() || from.Kind == vec.Void:
		return afterEpoch(textual.MicrosPerSecond)(b)
	case from.Kind == vec.Float32:
		return b.TotalCall(t, kernel.Try1(t, floatMicros[float32])), nil
	case from.Kind == vec.Float64:
		return b.TotalCall(t, kernel.Try1(t, floatMicros[float64])), nil
	case from.Kind == vec.Decimal:
		return b.Call(t, kernel.Try1(t, func(seconds vec.Int128) (int64, error) { return decimalMicros(seconds, from.Scale) })), nil
	}
	return nil, coerce.Mismatch(b, 0, "a number")
}

func floatMicros[F kernel.Float](seconds F) (int64, error) {
	switch micros := float64(seconds) * textual.MicrosPerSecond; {
	case math.IsNaN(micros) || math.IsInf(float64(seconds), 0):
		return 0, kernel.ErrNull
	case micros >= math.MaxInt64:
		return math.MaxInt64, nil
	default:
		return int64(max(micros, math.MinInt64)), nil
	}
}

func decimalMicros(seconds vec.Int128, scale int) (int64, error) {
	below, rescaled := decimal.Rescale(seconds, scale, 6, decimal.Floor)
	if above, _ := decimal.Rescale(seconds, scale, 6, decimal.Ceiling); rescaled && above != below {
		return 0, fmt.Errorf("timestamp_seconds: %s is finer than a microsecond", seconds.AppendDecimal(nil, scale))
	}
	micros, fits := below.Int64()
	return checkedTimestamp(micros, rescaled && fits)
}
