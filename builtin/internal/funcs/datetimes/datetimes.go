// Package datetimes holds the functions of dates, timestamps and intervals.
package datetimes

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

var (
	errDateRange      = errors.New("the date is out of range")
	errTimestampRange = errors.New("the timestamp is out of range")
	errIntervalRange  = errors.New("the interval is out of range")
)

// Functions returns the family.
func Functions() []expr.Function {
	return slices.Concat(
		currentFunctions(), partFunctions(), truncFunctions(), shiftFunctions(), makeFunctions(), epochFunctions(),
		zoneFunctions(), textFunctions(),
	)
}

type binder = func(b *expr.Binding) (*expr.Expr, error)

// define declares a function from its signature, such as "f(a[, b])", which gives the name and the argument counts.
func define(signature, summary string, bind binder, aliases ...string) expr.Function {
	name, params, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	required, _, _ := strings.Cut(params, "[")
	count := func(list string) int { return strings.Count(list, ",") + min(len(list), 1) }
	return expr.Function{
		Name: name, Aliases: aliases, Family: "Dates and times", Signatures: []string{signature}, Summary: summary,
		MinArgs: count(required), MaxArgs: count(params), Bind: bind,
	}
}

// taking casts the arguments implicitly to the kinds, and then builds the call.
func taking(build func(b *expr.Binding) *expr.Expr, kinds ...vec.Kind) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := coerce.Args(b, kinds...); err != nil {
			return nil, err
		}
		return build(b), nil
	}
}

// exactly accepts argument i if it has one of the kinds, and casts NULL to the first.
func exactly(b *expr.Binding, i int, wanted string, kinds ...vec.Kind) error {
	if kind := b.Args[i].Type.Kind; kind != vec.Void && !slices.Contains(kinds, kind) {
		return coerce.Mismatch(b, i, wanted)
	}
	return coerce.Arg(b, i, kinds...)
}

// zoneFor returns the zone in which values of a kind are read. A wall-clock time reads as itself in UTC.
func zoneFor(b *expr.Binding, kind vec.Kind) *textual.Zone {
	if kind == vec.TimestampNTZ {
		return textual.NewZone(nil)
	}
	return textual.NewZone(b.Env.Zone)
}

// isStrict reports whether bad input is an error rather than NULL.
func isStrict(b *expr.Binding) bool { return b.Env.ANSI && !strings.HasPrefix(b.Name, "try_") }

// refusal returns the error that describe makes in strict mode, and otherwise NULL.
func refusal(strict bool, describe func() error) error {
	if strict {
		return describe()
	}
	return kernel.ErrNull
}

func checkedTimestamp(micros int64, fits bool) (int64, error) {
	if !fits {
		return 0, errTimestampRange
	}
	return micros, nil
}

func checkedDate(days int64) (int32, error) {
	if !fitsInt(days) {
		return 0, errDateRange
	}
	return int32(days), nil
}

func fitsInt(v int64) bool { return v == int64(int32(v)) }

// mulAdd returns a*b + c, and whether the product and the sum fit.
func mulAdd(a, b, c int64) (int64, bool) {
	product, fits := decimal.Mul64(a, b).Int64()
	sum := product + c
	return sum, fits && (sum > product) == (c > 0)
}

func currentFunctions() []expr.Function {
	literal := func(kind vec.Kind, value func(now int64, zone *textual.Zone) any) binder {
		return func(b *expr.Binding) (*expr.Expr, error) {
			e := expr.Lit(kind.Type(), value(b.Env.Now.UnixMicro(), textual.NewZone(b.Env.Zone)))
			e.Name, e.Span = b.Name, b.Span // the name tells a watermark that the value is this run's
			return e, nil
		}
	}
	return []expr.Function{
		define("current_timestamp()", "The run's time.",
			literal(vec.Timestamp, func(now int64, _ *textual.Zone) any { return now }), "now"),
		define("localtimestamp()", "The run's time on the wall clock of the session's zone.",
			literal(vec.TimestampNTZ, func(now int64, zone *textual.Zone) any { return zone.Local(now) })),
		define("current_date()", "The run's date in the session's zone.",
			literal(vec.Date, func(now int64, zone *textual.Zone) any {
				days, _ := zone.Split(now)
				return int32(days)
			}), "curdate"),
		define("current_timezone()", "The session's time zone.",
			literal(vec.String, func(_ int64, zone *textual.Zone) any { return string(datepattern.AppendZoneID(nil, zone)) })),
	}
}
