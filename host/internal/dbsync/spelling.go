package dbsync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// typeOpenColumns lets the input type a column whose declaration names no type of weft's. What it holds so far, be that
// nothing or only whole numbers, is no limit to what it may hold.
func (j *job) typeOpenColumns(ctx context.Context) error {
	if j.found == nil || !j.flavor.spellsFreely {
		return nil
	}
	for i := range j.found.Columns {
		c := &j.found.Columns[i]
		from := j.Input.Schema.Index(c.Name)
		if from < 0 || !slices.Contains([]string{"", "ANY", "NUMERIC", "DECIMAL", "NUMBER"}, strings.ToUpper(c.Native)) {
			continue
		}
		wide, ok := widestNumber(j.Input.Schema[from].Type)
		if ok && c.Type.Kind == vec.String {
			held, err := j.texts(ctx, "SELECT '' FROM "+j.name.SQL(j.DB)+" WHERE "+j.DB.Quote(c.Name)+" IS NOT NULL LIMIT 1", 1)
			if err != nil {
				return err
			}
			ok = len(held) == 0
		} else {
			ok = ok && c.Type.IsInteger()
		}
		if ok {
			c.Type = wide
		}
	}
	return nil
}

func widestNumber(t vec.Type) (_ vec.Type, isNumber bool) {
	switch {
	case t.IsInteger():
		return vec.Int64.Type(), true
	case t.Kind == vec.Float32 || t.Kind == vec.Float64:
		return vec.Float64.Type(), true
	case t.Kind == vec.Decimal:
		t.Precision = 38
		return t, true
	}
	return t, false
}

// mayMiss reports whether the database might not find a key that weft would read as equal. All rows are then compared
// here, and the commit fails if it cannot reach one.
func (s *stage) mayMiss(keys []column) bool {
	return s.flavor.spellsFreely && isUsers(s.aligned.Properties.Managed) && slices.ContainsFunc(keys, func(c column) bool {
		native := strings.ToLower(c.Native)
		return !c.Type.IsInteger() && (c.Type.Kind != vec.String || (!strings.Contains(native, "text") && !strings.Contains(native, "char")))
	})
}

// countReplaced finds how many rows an insert overwrite must remove, where the database might miss some.
func (s *stage) countReplaced() error {
	keys := pick(s.columns, s.input.keys)
	if s.found == nil || s.aligned.Rebuild || s.input.Rows == 0 || !s.mayMiss(keys) {
		return nil
	}
	incoming := map[string]bool{}
	if err := s.input.Each(func(batch vec.Batch) error {
		for _, id := range identities(batch.Pick(s.input.keys)) {
			if !incoming[id] {
				incoming[strings.Clone(id)] = true
			}
		}
		return nil
	}); err != nil {
		return err
	}
	query := "SELECT " + database.SelectList(s.DB, plain(keys)) + " FROM " + s.name.SQL(s.DB)
	return s.read(s.ctx, database.Query{SQL: query, Columns: plain(keys)}, func(batch vec.Batch) error {
		for _, id := range identities(batch) {
			if incoming[id] {
				s.replaced++
			}
		}
		return nil
	})
}

func missedKeys(rows, matched int64) error {
	return fmt.Errorf("the keys of %d rows matched %d: either another program changed them during the run, "+
		"or they are stored in another spelling than weft writes", rows, matched)
}

// mayRespell reports whether a column might give a text back in another spelling, as jsonb, char(n) and uuid do.
func (c column) mayRespell() bool {
	native := strings.ToLower(c.Native)
	return c.Type.Kind == vec.String && !c.isNew && !strings.Contains(native, "text") && !strings.Contains(native, "var")
}

// respell gives the input's values the spelling of their columns, or each run would take them for a new version.
func (s *stage) respell() error {
	var places []int
	for at, c := range s.columns {
		if c.mayRespell() && !slices.Contains(s.aligned.Keys, at) {
			places = append(places, at)
		}
	}
	if len(places) == 0 || s.input.Rows == 0 || s.flavor.spellsFreely {
		return nil
	}
	query, err := s.loadInOrder(places)
	if err != nil {
		return err
	}
	given := s.input
	defer given.Drop()
	s.input = s.newStaged(given.columns, given.keys)
	var rest vec.Batch
	next := batches(given.Len(), given.Get)
	return s.read(s.ctx, query, func(spelled vec.Batch) (err error) {
		for spelled.Rows > 0 {
			if rest.Rows == 0 {
				if rest, err = next(); err != nil {
					return err
				}
			}
			count := min(rest.Rows, spelled.Rows)
			rows, values := rest.Slice(0, count), spelled.Slice(0, count)
			rows.Columns = slices.Clone(rows.Columns)
			for i, at := range places {
				rows.Columns[at] = values.Columns[i]
			}
			if err := s.input.add(rows); err != nil {
				return err
			}
			rest, spelled = rest.Slice(count, rest.Rows), spelled.Slice(count, spelled.Rows)
		}
		return nil
	})
}

// loadInOrder stages some columns of the input, and returns the query that reads them back in its order.
func (s *stage) loadInOrder(places []int) (database.Query, error) {
	place := vec.Field{Name: "weft_place_" + token(), Type: vec.Int64.Type()}
	native, err := s.DB.ColumnType(place.Type, false)
	if err != nil {
		return database.Query{}, err
	}
	columns, count := pick(s.columns, places), int64(0)
	numbered := s.newStaged(append(columns, column{Column: database.Column{Field: place, Native: native}, declared: native}), nil)
	defer numbered.Drop()
	err = s.input.Each(func(batch vec.Batch) error {
		numbers := make([]int64, batch.Rows)
		for row := range numbers {
			numbers[row], count = count, count+1
		}
		batch = batch.Pick(places)
		batch.Columns = append(batch.Columns, vec.New(place.Type, numbers, nil))
		return numbered.add(batch)
	})
	if err == nil {
		err = s.load(numbered)
	}
	query := "SELECT " + database.SelectList(s.DB, plain(columns)) + " FROM " + numbered.name.SQL(s.DB) + " ORDER BY " + s.DB.Quote(place.Name)
	return database.Query{SQL: query, Columns: plain(columns), BatchRows: s.Engine.BatchRows}, err
}
