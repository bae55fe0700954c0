package profile

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/host/vec"
)

const (
	// exactRows are counted one by one. Of the rest, one in sampleStep is.
	exactRows, sampleStep = 20_000, 64
	// leastSampled is how often a value must be drawn before its count is scaled up. Fewer draws may be chance.
	leastSampled = 4
	// mostValues bounds the values that a column counts at a time, and longestValue their bytes.
	mostValues, longestValue = 2048, 256
)

// Gatherer takes the statistics of rows. It is safe for concurrent use.
type Gatherer struct {
	schema  vec.Schema
	columns []gathered
	// parts sums what other gatherers took.
	parts []Column
}

type gathered struct {
	sync.Mutex
	rows, nulls int64
	// ends holds the least and the greatest value, or is nil.
	ends      *vec.Column
	counts    map[string]*tally
	random    rand.PCG
	estimated bool
	partial   bool
}

type tally struct {
	value          any
	exact, sampled int64
}

func (t *tally) estimate() int64 {
	if t.sampled < leastSampled {
		return t.exact + t.sampled
	}
	return t.exact + t.sampled*sampleStep
}

// New returns a gatherer of a batch's first columns.
func New(schema vec.Schema) *Gatherer {
	return &Gatherer{schema: schema, columns: make([]gathered, len(schema))}
}

// Add takes rows, and keeps none of their memory.
func (g *Gatherer) Add(batches []vec.Batch) {
	for _, batch := range batches {
		for i := range g.columns {
			g.columns[i].add(batch.Columns[i].Flat())
		}
	}
}

func (g *gathered) add(c *vec.Column) {
	nulls := c.NullCount()
	var ends *vec.Column
	if !c.Type.IsNested() && c.Type.Kind != vec.Calendar && nulls < c.Len() {
		ends = endsOf(c)
	}
	g.Lock()
	defer g.Unlock()
	if ends != nil {
		if g.count(c); g.ends != nil {
			ends = endsOf(vec.Concat(c.Type, g.ends, ends))
		}
		g.ends = ends
	}
	g.rows, g.nulls = g.rows+int64(c.Len()), g.nulls+int64(nulls)
}

func (g *gathered) count(c *vec.Column) {
	if g.counts == nil {
		g.counts = map[string]*tally{}
	}
	encode, valid := vec.KeyEncoder(c), c.Valid()
	var key []byte
	find := func(row int) *tally {
		if !valid.Has(row) {
			return nil
		}
		if c.Type.IsBytes() && len(c.Strings().Bytes(row)) > longestValue {
			g.partial = true
			return nil
		}
		key = encode(key[:0], row)
		found := g.counts[string(key)]
		if found == nil {
			g.makeRoom()
			found = &tally{value: ownValue(c, row)}
			g.counts[string(key)] = found
		}
		return found
	}
	exact := int(min(max(exactRows-g.rows, 0), int64(c.Len())))
	for row := range exact {
		if t := find(row); t != nil {
			t.exact++
		}
	}
	// A random row of each step, since data often repeats with a period.
	for start := exact; start < c.Len(); start += sampleStep {
		g.estimated = true
		if row := start + int(g.random.Uint64()%sampleStep); row < c.Len() {
			if t := find(row); t != nil {
				t.sampled++
			}
		}
	}
}

// makeRoom forgets the rarer half of the values once there are too many.
func (g *gathered) makeRoom() {
	if len(g.counts) < mostValues {
		return
	}
	counts := make([]int64, 0, len(g.counts))
	for _, t := range g.counts {
		counts = append(counts, t.estimate())
	}
	slices.Sort(counts)
	maps.DeleteFunc(g.counts, func(_ string, t *tally) bool { return t.estimate() <= counts[len(counts)/2] })
	g.estimated, g.partial = true, true
}

// Columns returns the statistics, as seen at a time, with every name and value passed through hide. No Add may be running.
func (g *Gatherer) Columns(at time.Time, hide func(string) string) []Column {
	columns, seen := g.parts, Seen{at.UTC(), at.UTC()}
	if columns == nil {
		columns = g.Part(hide)
	}
	for i := range columns {
		c := &columns[i]
		c.rank(keptValues)
		c.Seen = seen
		for j := range c.Top {
			c.Top[j].Seen = seen
		}
	}
	return columns
}

// AddPart takes the Part of a gatherer of the same columns. It stands in place of Add, and is not safe for concurrent use.
func (g *Gatherer) AddPart(part []Column) {
	if g.parts == nil {
		g.parts = part
		return
	}
	for i := range part {
		g.parts[i].add(part[i])
	}
}

// Part returns the statistics of some of a run's rows.
func (g *Gatherer) Part(hide func(string) string) []Column {
	columns := make([]Column, len(g.schema))
	for i, field := range g.schema {
		from := &g.columns[i]
		c := Column{
			Name: hide(field.Name), Type: hide(field.Type.String()), Rows: from.rows, Nulls: from.nulls,
			Partial: from.partial, Estimated: from.estimated,
		}
		if from.ends != nil {
			c.Min, c.Max = boundOf(from.ends, 0, hide), boundOf(from.ends, 1, hide)
		}
		for _, t := range from.counts {
			c.Top = append(c.Top, Value{Text: textOf(vec.Of(field.Type, t.value), 0, hide), Count: min(t.estimate(), from.rows-from.nulls)})
		}
		// Exact counts can give an exact sum, so more of them are kept.
		if c.rank(summedValues); c.Estimated {
			c.rank(keptValues)
		}
		columns[i] = c
	}
	return columns
}
