package datetimes

import (
	"context"
	"fmt"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

func textFunctions() []expr.Function {
	const byPattern = " read by a datetime pattern, or else as a cast does."
	return []expr.Function{
		define("date_format(timestamp, pattern)", "The timestamp as text, by a datetime pattern.",
			taking(formatting(1), vec.Timestamp, vec.String)),
		define("from_unixtime(seconds[, pattern])", "The time some seconds after the epoch as text, by default as "+defaultPattern+".",
			withDefaultPattern(taking(formatting(textual.MicrosPerSecond), vec.Int64, vec.String))),
		define("unix_timestamp([value[, pattern]])", "As to_unix_timestamp, and without arguments the run's time.", bindUnixTimestamp),
		define("to_unix_timestamp(value[, pattern])", "The seconds from the epoch to a date, a timestamp, or a text that is "+
			"by default "+defaultPattern+".", bindUnixTimestamp),
		define("to_date(text[, pattern])", "The date"+byPattern, converting(vec.Date)),
		define("try_to_date(text[, pattern])", "As to_date, but NULL for a text that cannot be read.", converting(vec.Date)),
		define("to_timestamp(text[, pattern])", "The timestamp"+byPattern, converting(vec.Timestamp), "to_timestamp_ltz"),
		define("try_to_timestamp(text[, pattern])", "As to_timestamp, but NULL for a text that cannot be read.", converting(vec.Timestamp)),
		define("to_timestamp_ntz(text[, pattern])", "The timestamp_ntz"+byPattern, converting(vec.TimestampNTZ)),
	}
}

func withDefaultPattern(bind binder) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if len(b.Args) == 1 {
			b.Args = append(b.Args, expr.Lit(vec.String.Type(), defaultPattern))
		}
		return bind(b)
	}
}

// formatting builds the call that formats a count of units since the epoch.
func formatting(unit int64) func(*expr.Binding) *expr.Expr {
	return func(b *expr.Binding) *expr.Expr {
		zone, patterns, t := zoneFor(b, vec.Timestamp), optionAt(b, 1, datepattern.NewFormatter), vec.String.Type()
		if patterns.isFixed {
			format := formatAll(patterns.fixed, unit, zone)
			if patterns.fixed.ShowsOnlyDate() {
				format = formatByDay(patterns.fixed, unit, zone, format)
			}
			return b.TotalCall(t, format)
		}
		return b.Call(t, kernel.TextRows(t, func(args []*vec.Column) func([]byte, int) ([]byte, error) {
			counts, patternAt := kernel.Values[int64](args[0]), patterns.reader(args)
			return func(dst []byte, row int) ([]byte, error) {
				pattern, err := patternAt(row)
				if err != nil {
					return nil, err
				}
				return pattern.Append(dst, counts[row]*unit, zone), nil
			}
		}))
	}
}

func formatAll(pattern *datepattern.Formatter, unit int64, zone *textual.Zone) expr.Kernel {
	usualSize := len(pattern.Append(nil, 0, zone))
	return func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		out, valid := vec.MakeStrings(rows, rows*usualSize), args[0].Valid()
		for row, count := range vec.Values[int64](args[0]) {
			if valid.Has(row) {
				out.Data = pattern.Append(out.Data, count*unit, zone)
			}
			out.End()
		}
		return vec.NewStrings(vec.String.Type(), out, valid), nil
	}
}

func bindUnixTimestamp(b *expr.Binding) (*expr.Expr, error) {
	if len(b.Args) == 0 {
		now := expr.Lit(vec.Int64.Type(), b.Env.Now.Unix())
		now.Name = b.Name // as for current_timestamp
		return now, nil
	}
	if err := exactly(b, 0, "a string, date or timestamp", vec.String, vec.Date, vec.Timestamp, vec.TimestampNTZ); err != nil {
		return nil, err
	}
	return withDefaultPattern(func(b *expr.Binding) (*expr.Expr, error) {
		return bindReading(b, vec.Int64, func(micros int64) int64 { return micros / textual.MicrosPerSecond })
	})(b)
}

func converting(kind vec.Kind) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if from := b.Args[0].Type; kind != vec.Timestamp || !from.IsNumeric() {
			if err := coerce.Arg(b, 0, vec.String, vec.Date, vec.Timestamp, vec.TimestampNTZ); err != nil {
				return nil, err
			}
		} else if len(b.Args) == 2 {
			return nil, coerce.Mismatch(b, 0, "a string when there is a pattern")
		}
		switch {
		case len(b.Args) == 1 && strings.HasPrefix(b.Name, "try_"):
			return b.Env.TryCast(b.Args[0], kind.Type())
		case len(b.Args) == 1:
			return b.Env.Cast(b.Args[0], kind.Type())
		case kind != vec.Date:
			return bindReading(b, kind, func(micros int64) int64 { return micros })
		}
		zone := zoneFor(b, vec.Timestamp)
		return bindReading(b, kind, func(instant int64) int64 {
			days, _ := zone.Split(instant)
			return days
		})
	}
}

// bindReading binds a value and a pattern, which only a text needs. Finish turns microseconds into the result.
func bindReading(b *expr.Binding, result vec.Kind, finish func(int64) int64) (*expr.Expr, error) {
	if err := coerce.Arg(b, 1, vec.String); err != nil {
		return nil, err
	}
	t, zone := result.Type(), zoneFor(b, vec.Timestamp)
	switch b.Args[0].Type.Kind {
	case vec.Date:
		return b.Call(t, firstArg(kernel.Try1(t, func(days int64) (int64, error) {
			instant, fits := zone.StartOfDay(days)
			return checkedTimestamp(finish(instant), fits)
		}))), nil
	case vec.Timestamp, vec.TimestampNTZ:
		return b.TotalCall(t, firstArg(kernel.Map1(t, finish))), nil
	}
	if result == vec.TimestampNTZ {
		zone = nil
	}
	strict, name := isStrict(b), b.Name
	patterns := optionAt(b, 1, newReading)
	call := withOption(b, result, patterns, 0, func(r reading, text string) (int64, error) {
		if micros, ok := r.parse(text, zone); ok {
			return finish(micros), nil
		}
		return 0, refusal(strict, func() error { return fmt.Errorf("%s: cannot read %.80q by the pattern %.80q", name, text, r.pattern) })
	})
	call.Total = patterns.isFixed && !strict
	return call, nil
}

// firstArg makes a kernel of one argument ignore the others, even where they are NULL.
func firstArg(k expr.Kernel) expr.Kernel {
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		return k(ctx, args[:1], rows)
	}
}

// reading is a parser, with its pattern for errors.
type reading struct {
	parser  *datepattern.Parser
	pattern string
}

func newReading(pattern string) (reading, error) {
	parser, err := datepattern.NewParser(pattern)
	return reading{parser, pattern}, err
}

// parse returns an instant, or without a zone a wall-clock time.
func (r reading) parse(text string, zone *textual.Zone) (int64, bool) {
	if zone == nil {
		return r.parser.ParseLocal(text)
	}
	return r.parser.Parse(text, zone)
}
