package orc

import (
	"context"
	"math"
	"math/big"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/prune"
	"github.com/weft/weft/host/vec"
)

// The versions of the Java writer that mended statistics. Other writers start at 6.
const (
	versionSoundBounds   = 1
	versionFirstShared   = 6
	versionSoundDecimals = 7
)

func (r *stripeReader) stripeMayMatch(ctx context.Context) bool {
	columns := at(r.summaries, r.number).children(1)
	if len(r.stripes) == 1 {
		columns = r.statistics
	}
	return prune.MayMatch(ctx, r.request.Filters, r.stripe.rows, func(column int) prune.Stats {
		n := r.root.children[column]
		return r.known(n, at(columns, n.id), r.stripe.rows)
	})
}

func (r *stripeReader) groupMayMatch(ctx context.Context, group int, rows int64) bool {
	return prune.MayMatch(ctx, r.request.Filters, rows, func(column int) prune.Stats {
		n := r.root.children[column]
		stats := r.known(n, at(r.index(n, streamRowIndex), group).child(2), rows)
		// Some releases of the C++ writer hashed numbers wrongly.
		if n.refusal == nil && (r.writer == writerJava || r.writer == writerWeft) {
			stats.MayHold = func(value *vec.Column) bool { return r.mayHold(n, group, value) }
		}
		return stats
	})
}

func (r *stripeReader) mayHold(n *node, group int, value *vec.Column) bool {
	switch n.kind {
	case kindByte, kindShort, kindInt, kindLong, kindString, kindBinary:
	case kindDate, kindDecimal, kindInstant, kindFloat, kindDouble:
		if r.writer != writerWeft {
			return true
		}
	default:
		return true
	}
	m := at(r.index(n, streamBloom), group)
	filter := bloom{int(min(m.uint(1), maxBloomHashes)), m.child(3)}
	held := true
	if len(filter.bits) > 0 && len(filter.bits)%8 == 0 {
		eachHash(n, value, func(hash uint64) { held = held && filter.has(hash) })
	}
	return held
}

// known returns what can be trusted of a top-level column's statistics.
func (r *stripeReader) known(n *node, m message, rows int64) (stats prune.Stats) {
	if n.refusal != nil || r.writerVersion < versionSoundBounds {
		return stats
	}
	values, counted := m.find(1)
	if hasNull, told := m.find(10); counted && told && values.value <= uint64(rows) {
		stats.Nulls = rows - int64(values.value)
		stats.NullsKnown = (stats.Nulls > 0) == (hasNull.value != 0)
	}
	switch n.kind {
	case kindBoolean:
		if trues := m.child(statsBoolean).uints(1); len(trues) == 1 && counted && r.writer == writerWeft {
			stats.Min, stats.Max = vec.Of(n.t, trues[0] == values.value), vec.Of(n.t, trues[0] > 0)
		}
	case kindFloat, kindDouble:
		// A NaN spoils the bounds, and shows in the sum.
		if sum, ok := m.child(statsFloat).find(3); ok && !math.IsNaN(math.Float64frombits(sum.value)) {
			stats.Min, stats.Max = r.bound(n, m, false), r.bound(n, m, true)
			stats.NoNaN = r.writer == writerWeft
		}
	default:
		stats.Min, stats.Max = r.bound(n, m, false), r.bound(n, m, true)
	}
	return stats
}

// bound returns a column's minimum or maximum, or nil.
func (r *stripeReader) bound(n *node, m message, upper bool) *vec.Column {
	number := protowire.Number(1)
	if upper {
		number++
	}
	typed := m.child(statsField(n.kind))
	f, found := typed.find(number)
	switch {
	case n.kind == kindTimestamp || n.kind == kindInstant:
		f, found = typed.find(number + 2)
		found = found && (r.writer == writerWeft || r.zone == "UTC" || r.zone == "GMT")
	case n.t.Kind == vec.String && !found:
		f, found = typed.find(number + 3)
	}
	if !found {
		return nil
	}
	value := protowire.DecodeZigZag(f.value)
	switch n.kind {
	case kindByte, kindShort, kindInt, kindLong, kindDate:
		if c := integerColumn(n.t, []int64{value}); c != nil && (n.kind != kindDate || !r.hybrid || value >= gregorianStart) {
			return c
		}
	case kindFloat:
		return vec.Of(n.t, float32(math.Float64frombits(f.value)))
	case kindDouble:
		return vec.Of(n.t, math.Float64frombits(f.value))
	case kindString, kindVarchar:
		return vec.Of(n.t, string(f.data))
	case kindDecimal:
		if !n.anyScale && (r.writer != writerJava || r.writerVersion >= versionSoundDecimals) {
			return decimalBound(n.t, string(f.data))
		}
	case kindTimestamp, kindInstant:
		return r.timestampBound(n.t, value, upper)
	}
	return nil
}

func (r *stripeReader) timestampBound(t vec.Type, millis int64, upper bool) *vec.Column {
	if millis < gregorianStart*secondsPerDay*1000 || millis > math.MaxInt64/2000 {
		return nil
	}
	var slack int64
	if r.writer != writerWeft {
		slack = 1_001_000 // writers round in different ways, and misplace the second before 1970
	}
	if upper {
		return vec.Of(t, millis*1000+999+slack)
	}
	return vec.Of(t, millis*1000-slack)
}

func decimalBound(t vec.Type, text string) *vec.Column {
	if len(text) > 2*vec.MaxPrecision {
		return nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || len(fraction) > vec.MaxPrecision {
		return nil
	}
	value, ok := vec.Int128FromBig(digits)
	if !ok || !decimal.Fits(value, vec.MaxPrecision) {
		return nil
	}
	if value, ok = decimal.Convert(value, len(fraction), t); !ok {
		return nil
	}
	return decimalColumn(t, []vec.Int128{value})
}
