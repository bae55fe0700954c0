package datetimes

import (
	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func zoneFunctions() []expr.Function {
	shift := func(f func(*textual.Zone, int64) (int64, error)) binder {
		return taking(func(b *expr.Binding) *expr.Expr {
			return withOption(b, vec.Timestamp, optionAt(b, 1, textual.ParseZone), 0, f)
		}, vec.Timestamp, vec.String)
	}
	convert := define("convert_timezone(from, to, timestamp_ntz)",
		"What the wall clock of one zone shows when that of another, by default the session's, shows the time.", bindConvert)
	convert.MinArgs, convert.Signatures = 2, []string{"convert_timezone([from, ]to, timestamp_ntz)"}
	return []expr.Function{
		define("from_utc_timestamp(timestamp, zone)", "The timestamp moved ahead by the zone's offset from UTC.", shift(toWallClock)),
		define("to_utc_timestamp(timestamp, zone)", "The timestamp moved back by the zone's offset from UTC.", shift(toInstant)),
		convert,
	}
}

func toWallClock(zone *textual.Zone, instant int64) (int64, error) {
	return checkedTimestamp(mulAdd(instant, 1, zone.Offset(instant)))
}

func toInstant(zone *textual.Zone, local int64) (int64, error) {
	return checkedTimestamp(zone.Join(textual.FloorDiv(local, textual.MicrosPerDay)))
}

func bindConvert(b *expr.Binding) (*expr.Expr, error) {
	last, t := len(b.Args)-1, vec.TimestampNTZ.Type()
	if err := coerce.Args(b, []vec.Kind{vec.String, vec.String, vec.TimestampNTZ}[2-last:]...); err != nil {
		return nil, err
	}
	sources, targets := optionOr(b, last-2, textual.ParseZone, zoneFor(b, vec.Timestamp)), optionAt(b, last-1, textual.ParseZone)
	return b.Call(t, kernel.Rows(t, func(args []*vec.Column) func(int) (int64, error) {
		sourceAt, targetAt, times := sources.reader(args), targets.reader(args), kernel.Values[int64](args[last])
		return func(row int) (int64, error) {
			source, err := sourceAt(row)
			if err != nil {
				return 0, err
			}
			target, err := targetAt(row)
			if err != nil {
				return 0, err
			}
			instant, err := toInstant(source, times[row])
			if err != nil {
				return 0, err
			}
			return toWallClock(target, instant)
		}
	})), nil
}
