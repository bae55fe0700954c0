package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/databases/sqldb"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

type transaction struct {
	sqldb.Tx
	file *file
}

func (f *file) Begin(ctx context.Context) (database.Tx, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil { //nolint:gosec // the umask decides
		return nil, err
	}
	// Only Commit and Rollback end a transaction, whatever becomes of the context.
	tx, err := f.writers.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	return transaction{sqldb.Tx{SQL: tx, Decode: decode}, f}, nil
}

func (t transaction) Load(ctx context.Context, table database.Name, columns []database.Column, next func() (vec.Batch, error)) error {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = t.file.Quote(column.Name)
	}
	insert, err := t.SQL.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)",
		table.SQL(t.file), strings.Join(names, ", "), strings.TrimSuffix(strings.Repeat("?,", len(columns)), ",")))
	if err != nil {
		return err
	}
	defer insert.Close()
	for {
		batch, err := next()
		if err == io.EOF { //nolint:errorlint // only the bare value is the end
			return nil
		} else if err != nil {
			return err
		}
		if err := t.limitSpilling(ctx); err != nil {
			return err
		}
		// The driver would start a goroutine for each row to watch the context.
		if err := insertRows(context.WithoutCancel(ctx), insert, columns, batch); err != nil {
			return err
		}
	}
}

// limitSpilling keeps changed pages in memory while a source reads the same file, since writing them out would wait
// for that source, which waits for us.
func (t transaction) limitSpilling(ctx context.Context) error {
	pages := 500
	if t.file.snapshots.Load() > 0 {
		pages = math.MaxInt32
	}
	_, err := t.Exec(ctx, fmt.Sprint("PRAGMA cache_spill = ", pages))
	return err
}

func insertRows(ctx context.Context, insert *sql.Stmt, columns []database.Column, batch vec.Batch) (err error) {
	values, affinities := make([]any, len(columns)), make([]affinity, len(columns))
	for i, column := range columns {
		affinities[i] = affinityOf(column.Native)
	}
	for row := range batch.Rows {
		for i, column := range batch.Columns {
			if values[i], err = encode(column, row, affinities[i]); err != nil {
				return fmt.Errorf("the column %q, which is %s: %w", columns[i].Name, columns[i].Native, err)
			}
		}
		if _, err := insert.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

var errChanged = errors.New("SQLite would change it")

// encode returns the value to bind for a column of an affinity.
func encode(c *vec.Column, row int, into affinity) (any, error) {
	stored, ok := c.Value(row), true
	switch v := stored.(type) {
	case bool:
		if stored = int64(0); v {
			stored = int64(1)
		}
	case int8:
		stored = int64(v)
	case int16:
		stored = int64(v)
	case int32:
		stored, ok = encodeWhole(c.Type, int64(v), into)
	case int64:
		stored, ok = encodeWhole(c.Type, v, into)
	case vec.Int128:
		stored, ok = encodeDecimal(v, c.Type.Scale, into)
	case float32:
		stored, ok = encodeFloat(float64(v), into)
	case float64:
		stored, ok = encodeFloat(v, into)
	case string:
		ok = into <= textAffinity || survivesAsNumber(v, into)
	}
	if !ok {
		return nil, fmt.Errorf("cannot store %.60q: %w", c.Text(row), errChanged)
	}
	return stored, nil
}

func encodeWhole(t vec.Type, v int64, into affinity) (any, bool) {
	var text []byte
	switch t.Kind {
	case vec.Decimal:
		return encodeDecimal(vec.Widen(v), t.Scale, into)
	case vec.Date:
		text = textual.AppendDate(nil, int32(v))
	case vec.Timestamp, vec.TimestampNTZ:
		text = textual.AppendLocal(nil, v)
	default:
		return v, into != realAffinity || isExactReal(v)
	}
	return string(text), text[0] != '+' && text[0] != '-' // only years of four digits sort, and are read back
}

func encodeFloat(v float64, into affinity) (any, bool) {
	if into == textAffinity { // SQLite's own conversion may drop digits
		return textOf(v), true
	}
	return v, !math.IsNaN(v)
}

func encodeDecimal(v vec.Int128, scale int, into affinity) (any, bool) {
	text := string(v.AppendDecimal(nil, scale))
	if into <= textAffinity {
		return text, true
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if number, err := strconv.ParseInt(whole, 10, 64); err == nil && into != realAffinity && strings.Trim(fraction, "0") == "" {
		return number, true
	}
	number, _ := strconv.ParseFloat(text, 64) // any decimal is within range
	return number, significant(strconv.FormatFloat(number, 'e', -1, 64)) == significant(text)
}

// survivesAsNumber reports whether text is read back the same from a column that stores it as a number if it can.
func survivesAsNumber(text string, into affinity) bool {
	trimmed := strings.TrimSpace(text)
	if _, err := strconv.ParseFloat(trimmed, 64); errors.Is(err, strconv.ErrSyntax) || strings.Trim(trimmed, "0123456789+-.eE") != "" {
		return true
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	return err == nil && into != realAffinity && textOf(whole) == text
}
