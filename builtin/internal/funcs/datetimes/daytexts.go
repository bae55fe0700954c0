package datetimes

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// dayTexts is a dictionary of consecutive days, formatted.
type dayTexts struct {
	first, end int64
	texts      *vec.Column
}

// formatByDay formats by a pattern that shows only the date. Dates repeat, so the result is a view of one dictionary,
// which is widened when a batch needs it. Dates that are too far apart are left to general.
func formatByDay(pattern *datepattern.Formatter, unit int64, zone *textual.Zone, general expr.Kernel) expr.Kernel {
	const fewestRows, margin, mostBytes = 256, 128, 512 << 10
	mostDays := int64(mostBytes / (8 + len(pattern.AppendDate(nil, 0))))
	var kept atomic.Pointer[dayTexts]
	return func(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		if rows < fewestRows {
			return general(ctx, args, rows)
		}
		days, valid := vec.Unset[int32](rows), args[0].Valid()
		first, end := localDays(days, vec.Values[int64](args[0]), valid, unit, zone)
		table := kept.Load()
		if table != nil {
			first, end = min(first, table.first), max(end, table.end)
		}
		if table == nil || first < table.first || end > table.end {
			if end <= first || end-first > mostDays {
				return general(ctx, args, rows)
			}
			table = formatDays(pattern, first-margin, end+margin)
			kept.Store(table)
		}
		for row := range days {
			if days[row] -= int32(table.first); !valid.Has(row) {
				days[row] = -1
			}
		}
		return table.texts.View(days), nil
	}
}

// localDays fills in the date of each count of units, and returns the span of those that are not NULL.
func localDays(out []int32, counts []int64, valid vec.Bitmap, unit int64, zone *textual.Zone) (first, end int64) {
	const nearEnd = math.MaxInt64 / 2
	fixed, offset := zone.IsFixed(), zone.Offset(0)
	first, end = math.MaxInt32, math.MinInt32
	for row, count := range counts {
		var days int64
		if instant := count * unit; fixed && instant > -nearEnd && instant < nearEnd {
			days, _ = textual.FloorDiv(instant+offset, textual.MicrosPerDay)
		} else {
			days, _ = zone.Split(instant)
		}
		if out[row] = int32(days); (days < first || days >= end) && valid.Has(row) {
			first, end = min(first, days), max(end, days+1)
		}
	}
	return first, end
}

func formatDays(pattern *datepattern.Formatter, first, end int64) *dayTexts {
	out := vec.MakeStrings(int(end-first), 0)
	for days := first; days < end; days++ {
		out.Data = pattern.AppendDate(out.Data, int32(days))
		out.End()
	}
	return &dayTexts{first, end, vec.NewStrings(vec.String.Type(), out, nil)}
}
