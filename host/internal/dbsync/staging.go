package dbsync

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/vec"
)

// workTable matches a staging table or one of remembered rows, and gives its target's id and the revision it was made on.
var workTable = lazy.Regexp(`^weft_(?:stage|memory)_([0-9a-f]{20})_(\d+)_[a-z2-7]{10}$`)

func isOwnTable(name string) bool {
	return strings.EqualFold(name, stateTable) || workTable().MatchString(name)
}

func token() string { return strings.ToLower(rand.Text()[:10]) }

func (j *job) ownTables(ctx context.Context) (names []database.Name, err error) {
	rows, err := j.texts(ctx, j.flavor.tables, 2)
	for _, row := range rows {
		if isOwnTable(row[1]) {
			names = append(names, database.Name{Schema: row[0], Table: row[1]})
		}
	}
	return names, err
}

// newName names a table, which goes when the stage ends.
func (s *stage) newName(kind string) database.Name {
	name := s.own(fmt.Sprintf("weft_%s_%s_%d_%s", kind, s.id(), s.revision, token()))
	s.made = append(s.made, name)
	return name
}

// sweep marks for dropping the tables of runs that began before this commit. Those were killed, or can no longer commit.
func (s *stage) sweep(ctx context.Context, memory string) {
	names, _ := s.ownTables(ctx) // the next commit looks again
	for _, name := range names {
		if parts := workTable().FindStringSubmatch(name.Table); parts != nil && parts[1] == s.id() && name.Schema == s.home {
			if revision, err := strconv.ParseInt(parts[2], 10, 64); err == nil && revision < s.revision && !slices.Contains(s.made, name) {
				s.made = append(s.made, name)
			}
		}
	}
	s.spare(memory)
}

func (s *stage) spare(table string) {
	s.made = slices.DeleteFunc(s.made, func(name database.Name) bool { return name.Table == table })
}

// staged is rows on their way to a staging table.
type staged struct {
	*spill.Buffer
	columns []column
	// keys are those of the columns by which the rows meet stored ones.
	keys     []int
	patterns patterns
	// name is set once the rows are loaded.
	name database.Name
}

func (s *stage) newStaged(columns []column, keys []int) *staged {
	return &staged{Buffer: s.store.NewBuffer(), columns: columns, keys: keys, patterns: patterns{}}
}

// newKeys is for rows of nothing but keys.
func (s *stage) newKeys(keys []int) *staged {
	all := make([]int, len(keys))
	for i := range all {
		all[i] = i
	}
	return s.newStaged(pick(s.columns, keys), all)
}

func (r *staged) add(batch vec.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	if len(r.keys) > 0 {
		r.patterns.add(batch.Pick(r.keys))
	}
	return r.Add(batch)
}

// load puts rows into a staging table, even if there are none.
func (s *stage) load(r *staged) error {
	r.name = s.newName("stage")
	err := s.transact(s.ctx, func(tx database.Tx) error {
		if _, err := tx.Exec(s.ctx, s.create(r.name, r.columns)); err != nil {
			return fmt.Errorf("cannot create a staging table for %s: %w", s.name, err)
		}
		err := tx.Load(s.ctx, r.name, plain(r.columns), batches(r.Len(), func(i int) (vec.Batch, error) {
			batch, err := r.Get(i)
			return batch.Flat(), err
		}))
		if err != nil {
			return fmt.Errorf("loading rows for %s: %w", s.name, err)
		}
		if s.flavor.analyze != "" && len(r.keys) > 0 {
			_, err = tx.Exec(s.ctx, fmt.Sprintf(s.flavor.analyze, r.name.SQL(s.DB)))
		}
		return err
	})
	if err == nil && s.flavor.mysql && len(r.keys) > 0 {
		_ = s.exec(s.ctx, s.index(r.name, pick(r.columns, r.keys))) // keys too long for an index still join
	}
	return err
}

// checkSpelling refuses keys that their column stores in another spelling, as a UUID in capitals: weft would take such
// a key for a new one, and the database for an old one.
func (s *stage) checkSpelling(r *staged) error {
	for _, at := range r.keys {
		c := r.columns[at]
		if !c.mayRespell() {
			continue
		}
		var given, stored checksum
		if err := r.Each(func(batch vec.Batch) error { return given.add(batch.Columns[at]) }); err != nil {
			return err
		}
		only := []database.Column{c.Column}
		query := database.Query{SQL: "SELECT " + database.SelectList(s.DB, only) + " FROM " + r.name.SQL(s.DB), Columns: only}
		if err := s.read(s.ctx, query, func(batch vec.Batch) error { return stored.add(batch.Columns[0]) }); err != nil {
			return err
		}
		if given != stored {
			return fmt.Errorf("the key column %q of %s is %s, which respells some of the input's keys; write them as the database does",
				c.Name, s.name, c.Native)
		}
	}
	return nil
}

// checksum of texts does not depend on their order.
type checksum uint64

func (sum *checksum) add(c *vec.Column) error {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	c = c.Flat()
	for row := range c.Len() {
		if c.IsNull(row) {
			continue
		}
		hash := checksum(offset)
		for _, b := range c.Strings().Bytes(row) {
			hash = (hash ^ checksum(b)) * prime
		}
		*sum += hash ^ hash>>29
	}
	return nil
}
