package dbsync

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

func (j *job) read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	snapshot, err := j.DB.Snapshot(ctx, 1)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return snapshot.Read(ctx, query, func(batch vec.Batch) error { return emit(batch.Flat()) })
}

// texts returns the rows of a small query of so many texts, with NULL as "".
func (j *job) texts(ctx context.Context, query string, width int) (rows [][]string, err error) {
	columns := slices.Repeat([]database.Column{{Field: vec.Field{Name: "text", Type: vec.String.Type()}}}, width)
	err = j.read(ctx, database.Query{SQL: query, Columns: columns}, func(batch vec.Batch) error {
		for row := range batch.Rows {
			rows = append(rows, each(batch.Columns, func(c *vec.Column) string {
				text, _ := c.Value(row).(string)
				return text
			}))
		}
		return nil
	})
	return rows, err
}

// text spells the name of something that the database has, and so can hold.
func (j *job) text(name string) string {
	literal, _ := j.DB.Literal(vec.Of(vec.String.Type(), name))
	return literal
}

func (j *job) transact(ctx context.Context, work func(database.Tx) error) error {
	tx, err := j.DB.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// exec runs statements in a transaction of their own.
func (j *job) exec(ctx context.Context, statements ...string) error {
	return j.transact(ctx, func(tx database.Tx) error {
		_, err := execAll(ctx, tx, statements...)
		return err
	})
}

func execAll(ctx context.Context, tx database.Tx, statements ...string) (total int64, err error) {
	for _, statement := range statements {
		rows, err := tx.Exec(ctx, statement)
		if err != nil {
			return 0, err
		}
		total += rows
	}
	return total, nil
}

// batches gives Load so many batches.
func batches(count int, get func(int) (vec.Batch, error)) func() (vec.Batch, error) {
	next := 0
	return func() (vec.Batch, error) {
		if next++; next > count {
			return vec.Batch{}, io.EOF
		}
		return get(next - 1)
	}
}

func (j *job) declare(c column) string { return j.DB.Quote(c.Name) + " " + c.declared }

func (j *job) create(name database.Name, columns []column, constraints ...string) string {
	statement := "CREATE TABLE " + name.SQL(j.DB) + " (" + strings.Join(append(each(columns, j.declare), constraints...), ", ") + ")"
	if j.flavor.mysql {
		statement += " ENGINE = InnoDB"
	}
	return statement
}

func (j *job) index(on database.Name, keys []column) string {
	parts := each(keys, func(c column) string {
		if native := strings.ToLower(c.Native); j.flavor.mysql && (strings.Contains(native, "text") || strings.Contains(native, "blob")) &&
			!strings.HasPrefix(native, "enum") {
			return j.DB.Quote(c.Name) + "(63)"
		}
		return j.DB.Quote(c.Name)
	})
	return "CREATE INDEX " + j.DB.Quote("weft_key_"+token()) + " ON " + on.SQL(j.DB) + " (" + strings.Join(parts, ", ") + ")"
}

func (j *job) names(columns []column) string {
	return strings.Join(each(columns, func(c column) string { return j.DB.Quote(c.Name) }), ", ")
}

func (j *job) insert(into, from database.Name, columns []column) string {
	return "INSERT INTO " + into.SQL(j.DB) + " (" + j.names(columns) + ") SELECT " + j.names(columns) + " FROM " + from.SQL(j.DB)
}

// patterns are the ways in which keys have NULLs, a letter for each column. A statement runs once for each, since
// databases cannot hash a comparison under which NULL equals NULL.
type patterns map[string]bool

const isNull = 'n'

func (p patterns) add(keys vec.Batch) {
	pattern, rows := make([]byte, len(keys.Columns)), keys.Rows
	if !slices.ContainsFunc(keys.Columns, func(c *vec.Column) bool { return c.NullCount() > 0 }) {
		rows = min(rows, 1)
	}
	for row := range rows {
		for at, c := range keys.Columns {
			if pattern[at] = 'v'; c.IsNull(row) {
				pattern[at] = isNull
			}
		}
		if !p[string(pattern)] {
			p[string(pattern)] = true
		}
	}
}

// match compares the keys of a table, t, with those of a staging table, s.
type match struct {
	// left and right must be equal, term by term, and each side's nulls must hold.
	left, right           []string
	leftNulls, rightNulls []string
}

// matches compares texts twice: by the column's collation, which an index serves, and byte by byte, as weft does.
func (j *job) matches(staged *staged) []match {
	return each(slices.Sorted(maps.Keys(staged.patterns)), func(pattern string) (m match) {
		for at, key := range pick(staged.columns, staged.keys) {
			left, right := "t."+j.DB.Quote(key.Name), "s."+j.DB.Quote(key.Name)
			if pattern[at] == isNull {
				m.leftNulls, m.rightNulls = append(m.leftNulls, left+" IS NULL"), append(m.rightNulls, right+" IS NULL")
				continue
			}
			if m.left, m.right = append(m.left, left), append(m.right, right); key.Type.Kind == vec.String {
				m.left, m.right = append(m.left, fmt.Sprintf(j.flavor.exact, left)), append(m.right, fmt.Sprintf(j.flavor.exact, right))
			}
		}
		return m
	})
}

// join is the condition that a row of t has the key of a row of s.
func (m match) join() string {
	terms := slices.Concat(m.leftNulls, m.rightNulls)
	for i := range m.left {
		terms = append(terms, m.left[i]+" = "+m.right[i])
	}
	return strings.Join(terms, " AND ")
}

// in is the condition that a row of t has one of the keys in a staging table.
func (m match) in(staging string) string {
	terms := slices.Clone(m.leftNulls)
	if len(m.left) > 0 {
		terms = append(terms, "("+strings.Join(m.left, ", ")+") IN (SELECT "+strings.Join(m.right, ", ")+" FROM "+staging+" AS s WHERE "+
			strings.Join(append([]string{"1 = 1"}, m.rightNulls...), " AND ")+")")
	}
	return strings.Join(terms, " AND ")
}

// deletes remove the rows that have staged keys.
func (j *job) deletes(from database.Name, keys *staged) []string {
	return each(j.matches(keys), func(m match) string {
		if j.flavor.mysql {
			return "DELETE t FROM " + from.SQL(j.DB) + " AS t JOIN " + keys.name.SQL(j.DB) + " AS s ON " + m.join()
		}
		return "DELETE FROM " + from.SQL(j.DB) + " AS t WHERE " + m.in(keys.name.SQL(j.DB))
	})
}

// updates give rows the values of staged ones. They leave the keys alone, which the database may generate.
func (j *job) updates(into database.Name, rows *staged) []string {
	var set []string
	for at, c := range rows.columns {
		if name := j.DB.Quote(c.Name); !slices.Contains(rows.keys, at) {
			set = append(set, name+" = s."+name)
		}
	}
	return each(j.matches(rows), func(m match) string {
		if j.flavor.mysql {
			return "UPDATE " + into.SQL(j.DB) + " AS t JOIN " + rows.name.SQL(j.DB) + " AS s ON " + m.join() + " SET t." + strings.Join(set, ", t.")
		}
		return "UPDATE " + into.SQL(j.DB) + " AS t SET " + strings.Join(set, ", ") + " FROM " + rows.name.SQL(j.DB) + " AS s WHERE " + m.join()
	})
}
