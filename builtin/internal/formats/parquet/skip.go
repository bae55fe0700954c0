package parquet

import (
	"context"
	"math"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/prune"
	"github.com/weft/weft/host/vec"
)

func (g *groupReader) mayMatch(ctx context.Context) bool {
	known := map[int]prune.Stats{}
	return prune.MayMatch(ctx, g.request.Filters, g.group.Rows, func(position int) prune.Stats {
		stats, found := known[position]
		if !found {
			stats = g.stats(position)
			known[position] = stats
		}
		return stats
	})
}

func (g *groupReader) stats(position int) prune.Stats {
	if position == len(g.fields) {
		return prune.Stats{Min: rowNumbers(g.row, 1), Max: rowNumbers(g.row+g.group.Rows-1, 1), NullsKnown: true}
	}
	n := g.fields[position]
	if n.firstLeaf() == nil {
		return prune.Stats{Nulls: g.group.Rows, NullsKnown: true}
	}
	if n.leaf == nil || n.leaf.refusal != nil || n.leaf.stored.Kind == vec.Void {
		return prune.Stats{}
	}
	chunk := &g.group.Columns[n.leaf.column]
	if chunk.Crypto.Value != nil {
		return prune.Stats{}
	}
	stored := &chunk.Meta.Statistics
	stats := prune.Stats{Nulls: stored.Nulls.V, NullsKnown: stored.Nulls.Valid || n.def == 0}
	if g.file.usesJulianDates(n.leaf) {
		return stats
	}
	low, high := g.file.bounds(n.leaf, stored)
	if stats.Min, stats.Max = boundOf(n, low), boundOf(n, high); n.t.IsFloat() && (isNaN(stats.Min) || isNaN(stats.Max)) {
		// A writer that let NaN into one bound may have compared the other with it.
		stats.Min, stats.Max = nil, nil
	}
	// weft gives no bounds to a chunk with a NaN; others leave the NaN out of them.
	stats.NoNaN = stats.Max != nil && strings.HasPrefix(g.file.footer.CreatedBy, "weft ")
	stats.MayHold = bloomTest(g.in, n, chunk.Meta.BloomOffset)
	return stats
}

func isNaN(bound *vec.Column) bool {
	if bound == nil {
		return false
	}
	if bound.Type.Kind == vec.Float32 {
		return math.IsNaN(float64(vec.Values[float32](bound)[0]))
	}
	return math.IsNaN(vec.Values[float64](bound)[0])
}

// bounds returns a chunk's least and greatest physical value, if they were found in the order of its type.
func (f *File) bounds(l *leaf, stored *statistics) (low, high []byte) {
	if l.form == formInt96 || l.form == formInterval || l.form == formClock {
		return nil, nil
	}
	signedOrder := !l.isByteArray() && l.form != formUnsigned
	orders := f.footer.ColumnOrders
	if stored.Min == nil && stored.Max == nil {
		if signedOrder {
			return stored.SignedMin, stored.SignedMax
		}
		return nil, nil
	}
	if l.column < len(orders) && orders[l.column].Value == nil || l.column >= len(orders) && !signedOrder {
		return nil, nil
	}
	// Before it joined Arrow's numbering, parquet-cpp misordered decimals held as bytes.
	if l.isByteArray() && l.stored.Kind == vec.Decimal && strings.HasPrefix(f.footer.CreatedBy, "parquet-cpp version") {
		return nil, nil
	}
	return stored.Min, stored.Max
}

func boundOf(n *node, bound []byte) *vec.Column {
	l := n.leaf
	switch {
	case bound == nil:
		return nil
	case n.t.IsBytes() && l.form == formPlain:
		// A truncated bound may be short, or end within a character.
		return vec.Of(n.t, bound)
	case len(bound) == 0 || (l.width > 0 && len(bound) != l.width) || (l.physical == meta.Boolean && bound[0] > 1):
		return nil
	}
	v := makeValues(l.width, 1)
	v.add(bound)
	c, err := (&converter{leaf: l}).column(v, nil)
	if err == nil {
		c, err = promote(c, n.t)
	}
	if err != nil {
		return nil
	}
	return c
}
