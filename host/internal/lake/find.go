package lake

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/host/table"
)

// Table is a table as it was when it was found.
type Table struct {
	table.Table
	Place  table.Place
	Format table.Format
	// Latest is nil if nothing has been committed, and Record if weft has committed nothing.
	Latest table.Snapshot
	Record *Record
	lake   *Lake
}

// ByName finds a table through the catalog, or else in its default folder. A missing one is table.ErrNoTable.
func (l *Lake) ByName(ctx context.Context, written string) (*Table, error) {
	name, err := Name(written)
	if err != nil {
		return nil, err
	}
	return l.search(ctx, "the table "+name, func(l *Lake) (*Table, error) { return l.byName(ctx, name) })
}

func (l *Lake) byName(ctx context.Context, name string) (*Table, error) {
	entry, err := l.catalog.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	if entry != nil {
		// Its folder may have been deleted, or built anew in another format.
		if t, err := l.named(ctx, name, entry.Location, entry.Format); !errors.Is(err, table.ErrNoTable) {
			return t, err
		}
	}
	location, err := l.DefaultLocation(name)
	if err != nil {
		return nil, err
	}
	return l.named(ctx, name, location, "")
}

// named is At, for a folder that may hold a table of another name.
func (l *Lake) named(ctx context.Context, name, location, format string) (*Table, error) {
	t, err := l.At(ctx, name, location, format)
	if err == nil && t.Record != nil && t.Record.Name != name {
		return nil, fmt.Errorf("%w %s", table.ErrNoTable, name)
	}
	return t, err
}

// At finds the table in a folder, which messages call by the name. The format "" is recognised. A folder that holds no
// table is table.ErrNoTable.
func (l *Lake) At(ctx context.Context, name, location, format string) (*Table, error) {
	key := fmt.Sprintf("the table %q at %q as %q", name, location, format)
	return l.search(ctx, key, func(l *Lake) (*Table, error) { return l.at(ctx, name, location, format) })
}

func (l *Lake) at(ctx context.Context, name, location, format string) (*Table, error) {
	place, err := l.Place(ctx, name, location)
	if err != nil {
		return nil, err
	}
	candidates := l.registry.Tables
	if format != "" {
		named, err := l.Format(format)
		if err != nil {
			return nil, err
		}
		candidates = []table.Format{named}
	}
	for i, candidate := range candidates {
		if format == "" {
			if found, err := candidate.Recognise(ctx, place); err != nil {
				return nil, err
			} else if !found {
				continue
			}
		}
		t, err := l.Open(ctx, place, candidate)
		if err == nil && format == "" && t.Record != nil && t.Record.Format != candidate.Name {
			// A crash may have left one of a table's two logs unwritten.
			if recorded, unknown := l.Format(t.Record.Format); unknown == nil {
				t, err = l.Open(ctx, place, recorded)
			}
		}
		if err == nil && t.Latest != nil && t.Record == nil {
			t, err = l.askAgain(ctx, t, candidates[:i])
		}
		if err != nil || t.Latest != nil {
			return t, err
		}
	}
	return nil, fmt.Errorf("%w %s", table.ErrNoTable, name)
}

// askAgain tells another program's table from the second log of one that was built after its own format was asked.
func (l *Lake) askAgain(ctx context.Context, t *Table, earlier []table.Format) (*Table, error) {
	for _, format := range earlier {
		if found, err := format.Recognise(ctx, t.Place); err != nil {
			return nil, err
		} else if found {
			return l.Open(ctx, t.Place, format)
		}
	}
	return t, nil
}

// Open returns the table of a format at a place, where there may be none so far.
func (l *Lake) Open(ctx context.Context, place table.Place, format table.Format) (*Table, error) {
	opened, err := format.Open(ctx, place)
	if err != nil {
		return nil, err
	}
	t := &Table{Table: opened, Place: place, Format: format, lake: l}
	latest, err := opened.Snapshot(ctx, table.Latest)
	if errors.Is(err, table.ErrNoTable) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	t.Latest = latest
	if t.Record, err = RecordOf(latest); err != nil {
		return nil, fmt.Errorf("%s: %w", place.Name, err)
	}
	return t, nil
}

// Version returns a version by its number, or for table.Latest the one that was found.
func (t *Table) Version(ctx context.Context, number int64) (table.Snapshot, error) {
	if t.Latest != nil && (number == table.Latest || number == t.Latest.Version()) {
		return t.Latest, nil
	}
	return t.Snapshot(ctx, number)
}
