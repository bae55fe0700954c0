package parquet

import (
	"context"
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// sieve is the filters that test the same columns. They are tried before other columns are decoded.
type sieve struct {
	columns    []int        // among the request's
	conditions []*expr.Expr // over columns
}

// sieveState is what a reader knows of a sieve in its row group.
type sieveState struct {
	// rest is how many batches go by untested, since the last test kept too many rows to pay.
	rest int
	// passes is 1 or 0 for NULL, and then for each entry of the dictionary of the sieve's only column.
	passes []byte
}

const (
	fewestSiftedRows = 2048
	restBatches      = 15
)

// makeSieves stops at a filter that can fail, which must still see each row that passes those before it.
func (s *scan) makeSieves() (sieves []sieve) {
	for _, filter := range s.request.Filters {
		if filter.CanFail() || filter.IsVolatile() {
			break
		}
		positions := filter.Columns()
		columns := mapped(positions, func(position int) int { return slices.Index(s.request.Columns, position) })
		if len(columns) == 0 || slices.Contains(columns, -1) {
			continue
		}
		at := slices.IndexFunc(sieves, func(other sieve) bool { return slices.Equal(other.columns, columns) })
		if at < 0 {
			at, sieves = len(sieves), append(sieves, sieve{columns: columns})
		}
		sieves[at].conditions = append(sieves[at].conditions, filter.Remap(func(position int) int { return slices.Index(positions, position) }))
	}
	return sieves
}

// sift narrows the batch's chosen rows.
func (g *groupReader) sift(ctx context.Context) error {
	if g.group.Rows < fewestSiftedRows {
		return nil
	}
	for i, s := range g.sieves {
		state := &g.states[i]
		if state.rest > 0 {
			state.rest--
			continue
		}
		g.sifting = true
		for _, column := range s.columns {
			if err := g.load(column); err != nil {
				return err
			}
		}
		g.sifting = false
		passed, pays := g.test(ctx, s, state)
		if !pays {
			state.rest = restBatches
		} else if g.narrow(passed); len(passed) == 0 {
			break
		}
	}
	return nil
}

// test returns the chosen rows that pass a sieve, if they are few enough to pay for the engine's testing them again.
func (g *groupReader) test(ctx context.Context, s sieve, state *sieveState) (passed []int32, pays bool) {
	batch := vec.Batch{Columns: g.columns, Rows: g.rows()}.Pick(s.columns)
	if entries, picks, isView := batch.Columns[0].Encoded(); isView && len(s.columns) == 1 && g.isDictionary(s.columns[0], entries) {
		if state.passes == nil {
			if state.passes = s.testEntries(ctx, entries); state.passes == nil {
				return nil, false
			}
		}
		g.memory.places = resize(g.memory.places, len(picks))
		passed = passing(g.memory.places, picks, state.passes)
		if 3*len(passed) > 2*batch.Rows {
			return nil, false
		}
		return slices.Clone(passed), true
	}
	if !slices.Contains(g.columns, nil) {
		return nil, false // nothing is left to save
	}
	most := batch.Rows / 2
	if slices.ContainsFunc(batch.Columns, func(c *vec.Column) bool { return c.Type.Width() == 0 }) {
		most = batch.Rows / 4
	}
	// Only cancelling makes these conditions fail, and the next batch notices that.
	passed, err := expr.Select(ctx, s.conditions, batch)
	return passed, err == nil && len(passed) <= most
}

func (g *groupReader) isDictionary(column int, c *vec.Column) bool {
	return g.request.Columns[column] < len(g.fields) && g.fieldOf(column).leaf != nil && g.readerOf(g.fieldOf(column)).entries == c
}

func (g *groupReader) fieldOf(column int) *node { return g.fields[g.request.Columns[column]] }

func (s sieve) testEntries(ctx context.Context, entries *vec.Column) []byte {
	all := vec.Concat(entries.Type, vec.Nulls(entries.Type, 1), entries)
	rows, err := expr.Select(ctx, s.conditions, vec.Batch{Columns: []*vec.Column{all}, Rows: all.Len()})
	if err != nil {
		return nil
	}
	passes := make([]byte, all.Len())
	for _, row := range rows {
		passes[row] = 1
	}
	return passes
}

func passing(rows, picks []int32, passes []byte) []int32 {
	count := 0
	for row, pick := range picks {
		rows[count] = int32(row)
		count += int(passes[pick+1])
	}
	return rows[:count]
}

// narrow keeps some of the chosen rows.
func (g *groupReader) narrow(rows []int32) {
	for i, c := range g.columns {
		if c == nil {
			continue
		}
		g.columns[i] = c.View(rows)
		// The new view has row numbers of its own, so the next batch can use the memory of these.
		if entries, picks, isView := c.Encoded(); isView && g.isDictionary(i, entries) && g.readerOf(g.fieldOf(i)).picks == nil {
			g.readerOf(g.fieldOf(i)).picks = picks
		}
	}
	switch {
	case len(rows) == 0:
		g.chosen = []int32{}
	case g.chosen == nil:
		g.chosen = rows
	default:
		chosen := vec.Unset[int32](len(rows))
		vec.Gather(chosen, g.chosen, rows)
		g.chosen = chosen
	}
}
