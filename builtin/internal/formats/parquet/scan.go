package parquet

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// dataset is a file's rows. A column of the schema past the fields is the row number.
type dataset struct {
	file   *File
	schema vec.Schema
	fields []*node
}

func (d *dataset) Schema() vec.Schema { return d.schema }

func (d *dataset) EstimateRows() int64 { return d.file.Rows() }

func (d *dataset) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	return d.scanGroups(ctx, request, 0, len(d.file.footer.RowGroups))
}

func (d *dataset) scanGroups(ctx context.Context, request format.Request, from, to int) (_ format.Scan, err error) {
	if request.BatchRows <= 0 {
		request.BatchRows = vec.DefaultBatchRows
	}
	s := &scan{dataset: d, request: request, places: map[*node]int{}, fieldLeaves: map[int][]*node{}, end: to}
	for ; s.next.number < from; s.next.number++ {
		s.next.row += d.file.footer.RowGroups[s.next.number].Rows
	}
	for _, position := range request.Columns {
		if _, added := s.fieldLeaves[position]; !added && position < len(d.fields) {
			before := len(s.leaves)
			if err := s.addLeaves(d.fields[position]); err != nil {
				return nil, err
			}
			s.fieldLeaves[position] = s.leaves[before:]
		}
	}
	s.sieves = s.makeSieves()
	if s.in, err = d.file.source.Store.Open(ctx, d.file.source.Location); err != nil {
		return nil, err
	}
	if s.in.Size() != d.file.size {
		_ = s.in.Close() // nothing was read
		return nil, fmt.Errorf("%s: the file changed while it was being read", d.file.name())
	}
	return s, nil
}

type scan struct {
	*dataset
	request     format.Request
	in          store.File
	leaves      []*node
	places      map[*node]int   // in leaves
	fieldLeaves map[int][]*node // by position in the schema
	sieves      []sieve

	next portion // its end is unset
	end  int     // the row group at which to stop

	mu   sync.Mutex
	idle []*groupReader
}

// portionRows is the size of the portions that a long row group is cut into, for workers to share.
const portionRows = 1 << 17

// portion is some rows of a row group.
type portion struct {
	number   int
	group    *rowGroup
	row      int64 // in the file, of the group's first
	from, to int64 // in the group
	verdict  *groupVerdict
}

// groupVerdict lets the portions of a row group ask its statistics once.
type groupVerdict struct {
	once     sync.Once
	mayMatch bool
}

func (s *scan) addLeaves(n *node) error {
	for _, child := range n.children {
		if err := s.addLeaves(child); err != nil {
			return err
		}
	}
	first := n.firstLeaf()
	if _, added := s.places[first]; added || first == nil {
		return nil
	}
	if err := first.leaf.refusal; err != nil {
		return fmt.Errorf("%s: column %s: %w", s.file.name(), first.path, err)
	}
	s.places[first] = len(s.leaves)
	s.leaves = append(s.leaves, first)
	return nil
}

func (s *scan) Next() (format.Split, error) {
	p := s.next
	if p.number == s.end {
		return nil, io.EOF
	}
	if p.from == 0 {
		p.group, p.verdict = &s.file.footer.RowGroups[p.number], new(groupVerdict)
	}
	if p.to = p.group.Rows; p.to-p.from >= 2*portionRows && s.canCut() {
		p.to = p.from + portionRows
		s.next = p
		s.next.from = p.to
	} else {
		s.next = portion{number: p.number + 1, row: p.row + p.to}
	}
	return func(ctx context.Context, emit func(vec.Batch) error) error { return s.read(ctx, p, emit) }, nil
}

// canCut reports whether portions pay. The rows of a repeated column can be passed only by decoding them.
func (s *scan) canCut() bool {
	return s.request.Workers > 1 && len(s.leaves) > 0 && !slices.ContainsFunc(s.leaves, (*node).isRepeated)
}

func (s *scan) Close() error {
	s.idle = nil
	return s.in.Close()
}

func (s *scan) skipped(rows int64) {
	if s.request.Skipped != nil && rows > 0 {
		s.request.Skipped(rows)
	}
}

func (s *scan) read(ctx context.Context, p portion, emit func(vec.Batch) error) error {
	if p.from == p.to {
		return nil
	}
	p.verdict.once.Do(func() { p.verdict.mayMatch = (&groupReader{scan: s, portion: p}).mayMatch(ctx) })
	if !p.verdict.mayMatch {
		s.skipped(p.to - p.from)
		return nil
	}
	g, continues := s.readerFor(p)
	if g.portion = p; !continues {
		if err := g.open(); err != nil {
			return g.located(err)
		}
	}
	if err := g.run(ctx, emit); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, g)
	return nil
}

// readerFor prefers a reader that stopped earlier in the same row group, since it has the dictionaries and pages.
func (s *scan) readerFor(p portion) (g *groupReader, continues bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return &groupReader{scan: s}, false
	}
	best := len(s.idle) - 1
	for i, idle := range s.idle {
		if idle.group == p.group && idle.to <= p.from {
			best, continues = i, true
		}
	}
	g = s.idle[best]
	s.idle = slices.Delete(s.idle, best, best+1)
	return g, continues
}
