package pgcapture

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/weft/weft/host/vec"
)

const (
	maxBatchBytes = 4 << 20
	// maxCasts is below the most values that a SELECT may give.
	maxCasts = 1000
	second   = 1_000_000
)

type (
	value = pglogrepl.TupleDataColumn
	tuple = []*value
)

// changes turns the log's messages into batches.
type changes struct {
	*reading
	inTransaction bool
	committedAt   int64
	// logged is the table's columns as they were when the waiting rows were written.
	logged []*pglogrepl.RelationMessageColumn

	rows    []tuple
	times   []int64
	deleted []bool
	bytes   int
}

func (c *changes) apply(ctx context.Context, message pglogrepl.Message) error {
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		if m.RelationID == c.table.oid {
			err := c.flush(ctx)
			c.logged = m.Columns
			return err
		}
	case *pglogrepl.InsertMessage:
		if m.RelationID == c.table.oid {
			return c.add(ctx, m.Tuple.Columns, false)
		}
	case *pglogrepl.UpdateMessage:
		if m.RelationID == c.table.oid {
			return c.update(ctx, m)
		}
	case *pglogrepl.DeleteMessage:
		if m.RelationID == c.table.oid {
			if m.OldTupleType != pglogrepl.DeleteMessageTupleTypeOld {
				return c.withoutOldRow()
			}
			return c.add(ctx, m.OldTuple.Columns, true)
		}
	case *pglogrepl.TruncateMessage:
		if !c.IgnoreTruncate && slices.Contains(m.RelationIDs, c.table.oid) {
			return c.truncate()
		}
	}
	return nil
}

func (c *changes) truncate() error {
	if c.Truncated == nil {
		return fmt.Errorf(`%s was truncated. %s, or set on_truncate to "delete" or "ignore"`, c.table.name, startAnew)
	}
	c.mark.ChangedAt = c.nextTime()
	c.Truncated(c.mark.ChangedAt)
	return nil
}

func (c *changes) withoutOldRow() error {
	return fmt.Errorf("a row of %s was changed while its REPLICA IDENTITY was not FULL. %s", c.table.name, startAnew)
}

// update takes the old row away and then gives the new one, which is right even if it has another key or leaves a filter.
func (c *changes) update(ctx context.Context, m *pglogrepl.UpdateMessage) error {
	if m.OldTupleType != pglogrepl.UpdateMessageTupleTypeOld || len(m.OldTuple.Columns) != len(m.NewTuple.Columns) {
		return c.withoutOldRow()
	}
	before, after := m.OldTuple.Columns, m.NewTuple.Columns
	for i, v := range after {
		if v.DataType == pglogrepl.TupleDataTypeToast {
			after[i] = before[i]
		}
	}
	if slices.EqualFunc(before, after, func(a, b *value) bool { return a.DataType == b.DataType && bytes.Equal(a.Data, b.Data) }) {
		return nil
	}
	// Both lie in one second, or SCD 2 would show the key as deleted for a period.
	if at := c.nextTime(); (at+1)%second == 0 {
		c.mark.ChangedAt = at
	}
	if err := c.add(ctx, before, true); err != nil {
		return err
	}
	return c.add(ctx, after, false)
}

func (c *changes) nextTime() int64 { return max(c.committedAt, c.mark.ChangedAt+1) }

func (c *changes) add(ctx context.Context, row tuple, deleted bool) error {
	if len(row) != len(c.logged) {
		return fmt.Errorf("the server sent a row of %s that does not have its %d columns", c.table.name, len(c.logged))
	}
	for _, v := range row {
		if v.DataType == pglogrepl.TupleDataTypeToast {
			return c.withoutOldRow()
		}
		c.bytes += len(v.Data)
	}
	c.mark.ChangedAt = c.nextTime()
	c.rows, c.times, c.deleted = append(c.rows, row), append(c.times, c.mark.ChangedAt), append(c.deleted, deleted)
	if len(c.rows) < c.BatchRows && c.bytes < maxBatchBytes {
		return nil
	}
	return c.flush(ctx)
}

func (c *changes) flush(ctx context.Context) (err error) {
	if len(c.rows) == 0 {
		return nil
	}
	batch := vec.Batch{Columns: make([]*vec.Column, len(c.table.columns)), Rows: len(c.rows)}
	for i, column := range c.table.columns {
		if batch.Columns[i], err = c.decode(ctx, column); err != nil {
			return fmt.Errorf("the log of %s, column %q: %w. If the table no longer has the value, run with --full-refresh", c.table.name, column.name, err)
		}
	}
	batch = stamped(batch, c.times, c.deleted)
	c.rows, c.times, c.deleted, c.bytes = c.rows[:0], nil, nil, 0
	return c.emit(batch)
}

func (c *changes) decode(ctx context.Context, column column) (*vec.Column, error) {
	at := slices.IndexFunc(c.logged, func(logged *pglogrepl.RelationMessageColumn) bool { return logged.Name == column.name })
	if at < 0 {
		return vec.Nulls(column.Weft, len(c.rows)), nil
	}
	logged, values := c.logged[at], make([]value, 0, len(c.rows))
	needsCast := column.Cast != "" || logged.DataType != column.ref.OID || logged.TypeModifier != column.ref.Modifier
	for _, row := range c.rows {
		if v := row[at]; v.DataType != pglogrepl.TupleDataTypeNull {
			values, needsCast = append(values, *v), needsCast || v.DataType == pglogrepl.TupleDataTypeText
		}
	}
	if needsCast {
		for some := range slices.Chunk(values, maxCasts) {
			if err := c.cast(ctx, some, logged.DataType, column); err != nil {
				return nil, err
			}
		}
	}
	to := vec.NewBuilder(column.Weft)
	for _, row := range c.rows {
		if row[at].DataType == pglogrepl.TupleDataTypeNull {
			to.AppendNull()
			continue
		}
		if err := column.Decode(to, values[0].Data); err != nil {
			return nil, err
		}
		values = values[1:]
	}
	return to.Finish(), nil
}

// cast has the server convert values whose binary form weft does not know, or that are of the column's earlier type.
func (c *changes) cast(ctx context.Context, values []value, from uint32, to column) error {
	list, data, formats := make([]string, len(values)), make([][]byte, len(values)), make([]int16, len(values))
	for i, v := range values {
		if list[i], data[i] = fmt.Sprintf("$%d%s", i+1, to.casts()), v.Data; v.DataType == pglogrepl.TupleDataTypeBinary {
			formats[i] = 1
		}
	}
	result := c.session.ExecParams(ctx, "select "+strings.Join(list, ","), data, slices.Repeat([]uint32{from}, len(values)), formats, []int16{1}).Read()
	if result.Err != nil {
		return result.Err
	}
	for i, converted := range result.Rows[0] {
		values[i].Data = converted
	}
	return nil
}
