package dbsync

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// In the state table, part 0 of a target holds the revision that each commit raises, and the later parts its record.
const (
	stateTable  = "weft_state"
	stateFormat = 1
	partBytes   = 256 << 10
)

// record is what weft knows of a table.
type record struct {
	Version    int64             `json:"version"`
	Owner      lake.Owner        `json:"owner"`
	Side       bool              `json:"side,omitempty"`
	Properties lake.Properties   `json:"properties"`
	Made       []string          `json:"made,omitempty"`
	Columns    []madeColumn      `json:"columns,omitempty"`
	Marks      map[string][]byte `json:"marks,omitempty"`
	// Indexed are the keys that weft last made an index of. Marking says that no ziw_is_deleted is NULL.
	Indexed []string `json:"indexed,omitempty"`
	Marking bool     `json:"marking,omitempty"`
	// Memory names the table of remembered rows, which has the MemoryColumns.
	Memory        string   `json:"memory,omitempty"`
	MemoryColumns []string `json:"memory_columns,omitempty"`
	Pending       *pending `json:"pending,omitempty"`
}

// madeColumn is a column that weft made: its type in weft, in DDL, and as the database describes it.
type madeColumn struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Declared  string `json:"declared"`
	Described string `json:"described"`
}

// pending is stored before DDL that commits by itself. Whether that ran is told by the table's columns.
type pending struct {
	Shape  string  `json:"shape"`
	Before *record `json:"before"`
	After  *record `json:"after"`
}

func shapeOf(t *database.Table) string {
	if t == nil {
		return ""
	}
	return digest(strings.Join(each(t.Columns, func(c database.Column) string { return c.Name + "\x00" + c.Native }), "\x00"))
}

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

// inForce returns the record of the table as it is. One that was dropped has none.
func (r *record) inForce(found *database.Table) *record {
	switch {
	case r == nil || found == nil:
		return nil
	case r.Pending == nil:
		return r
	case r.Pending.Shape == shapeOf(found):
		return r.Pending.Before
	}
	return r.Pending.After
}

func (r *record) column(name string) (madeColumn, bool) {
	if r != nil {
		if at := slices.IndexFunc(r.Columns, func(c madeColumn) bool { return c.Name == name }); at >= 0 {
			return r.Columns[at], true
		}
	}
	return madeColumn{}, false
}

// id stands for the table in the state and in names. No collation confuses two.
func (j *job) id() string {
	if j.flavor.ownSchema == "" {
		return digest(strings.ToLower(j.name.String()))
	}
	return digest(j.name.String())
}

func (j *job) own(name string) database.Name { return database.Name{Schema: j.home, Table: name} }

func (j *job) ofTarget() string { return " WHERE target = '" + j.id() + "'" }

func (j *job) stateColumns() (columns []column, err error) {
	text, number := vec.String.Type(), vec.Int64.Type()
	for _, field := range []vec.Field{
		{Name: "target", Type: text},
		{Name: "part", Type: number},
		{Name: "table_name", Type: text},
		{Name: "format_version", Type: number},
		{Name: "revision", Type: number},
		{Name: "record", Type: text},
	} {
		native, err := j.DB.ColumnType(field.Type, field.Name == "target")
		if err != nil {
			return nil, err
		}
		columns = append(columns, column{Column: database.Column{Field: field, Native: native}, declared: native})
	}
	return columns, nil
}

// readParts returns the revision, which is -1 if the target has no rows, and the text of the parts that a condition picks.
func (j *job) readParts(ctx context.Context, home, condition string) (revision int64, text []byte, err error) {
	name := database.Name{Schema: home, Table: stateTable}
	if found, err := j.describe(ctx, name); err != nil && home != "" {
		return 0, nil, fmt.Errorf("cannot read %s, for which staging_schema may name another schema: %w", name, err)
	} else if err != nil || found == nil {
		return -1, nil, err
	}
	columns, err := j.stateColumns()
	if err != nil {
		return 0, nil, err
	}
	revision, wanted := -1, plain(columns[3:])
	query := "SELECT " + database.SelectList(j.DB, wanted) + " FROM " + name.SQL(j.DB) + j.ofTarget() + condition + " ORDER BY part"
	err = j.read(ctx, database.Query{SQL: query, Columns: wanted, BatchRows: 16}, func(batch vec.Batch) error {
		for row := range batch.Rows {
			if format := vec.Values[int64](batch.Columns[0])[row]; format != stateFormat {
				return fmt.Errorf("%s has the state of %s in version %d, and this weft knows only %d", name, j.name, format, stateFormat)
			}
			revision = max(revision, vec.Values[int64](batch.Columns[1])[row])
			text = append(text, batch.Columns[2].Strings().Bytes(row)...)
		}
		return nil
	})
	return revision, text, err
}

func (j *job) readRevision(ctx context.Context) (int64, error) {
	revision, _, err := j.readParts(ctx, j.home, " AND part = 0")
	return max(revision, 0), err
}

func (j *job) readState(ctx context.Context, home string) (r *record, revision int64, err error) {
	revision, text, err := j.readParts(ctx, home, "")
	if err == nil && len(text) > 0 {
		if err = json.Unmarshal(text, &r); err != nil {
			err = fmt.Errorf("the state of %s in %s is damaged: %w", j.name, stateTable, err)
		}
	}
	return r, max(revision, 0), err
}

// enrol makes the state table and the target's part 0, unless they are there. Another run may make either first.
func (j *job) enrol(ctx context.Context) error {
	if revision, _, err := j.readParts(ctx, j.home, " AND part = 0"); err != nil || revision >= 0 {
		return err
	}
	columns, err := j.stateColumns()
	if err != nil {
		return err
	}
	name := j.own(stateTable)
	if found, _ := j.describe(ctx, name); found == nil {
		failure := j.exec(ctx, j.create(name, columns, "PRIMARY KEY (target, part)"))
		if found, _ = j.describe(ctx, name); found == nil && failure != nil {
			return fmt.Errorf("cannot create %s, for which staging_schema may name another schema: %w", name, failure)
		}
	}
	failure := j.transact(ctx, func(tx database.Tx) error { return j.addParts(ctx, tx, 0, []string{""}) })
	if revision, _, err := j.readParts(ctx, j.home, " AND part = 0"); err == nil && revision >= 0 {
		return nil
	}
	return failure
}

func (j *job) addParts(ctx context.Context, tx database.Tx, first int, parts []string) error {
	columns, err := j.stateColumns()
	if err != nil {
		return err
	}
	return tx.Load(ctx, j.own(stateTable), plain(columns), batches(len(parts), func(i int) (vec.Batch, error) {
		batch := vec.Batch{Rows: 1}
		for at, value := range []any{j.id(), int64(first + i), j.name.String(), int64(stateFormat), int64(0), parts[i]} {
			batch.Columns = append(batch.Columns, vec.Of(columns[at].Type, value))
		}
		return batch, nil
	}))
}

// lock raises the revision, which keeps other runs out until the transaction ends.
func (j *job) lock(ctx context.Context, tx database.Tx) error {
	rows, err := tx.Exec(ctx, "UPDATE "+j.own(stateTable).SQL(j.DB)+" SET revision = revision + 1"+j.ofTarget()+
		" AND part = 0 AND revision = "+strconv.FormatInt(j.revision, 10))
	if err == nil && rows != 1 {
		return j.conflict()
	}
	return err
}

func (j *job) conflict() error { return fmt.Errorf("%w %s", table.ErrConflict, j.name) }

func (j *job) writeState(ctx context.Context, tx database.Tx, r *record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var parts []string
	for len(text) > 0 {
		end := min(partBytes, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		parts, text = append(parts, string(text[:end])), text[end:]
	}
	if _, err := tx.Exec(ctx, "DELETE FROM "+j.own(stateTable).SQL(j.DB)+j.ofTarget()+" AND part > 0"); err != nil {
		return err
	}
	return j.addParts(ctx, tx, 1, parts)
}
