package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// tableWork is one request about tables, outside any pipeline.
type tableWork struct {
	*Workspace
	ctx     context.Context
	catalog *catalog.Catalog
	// lakes are by domain, since each may have its own time zone and credentials.
	lakes map[string]*lake.Lake
}

// withTables does some work, and redacts its error.
func (w *Workspace) withTables(ctx context.Context, work func(*tableWork) error) error {
	t := &tableWork{w, ctx, catalog.Open(w.config.Root, w.config.Catalog), map[string]*lake.Lake{}}
	defer t.close()
	err := work(t)
	if err == nil {
		return nil
	}
	failure, known := errors.AsType[*Error](err)
	return &Error{Invalid: known && failure.Invalid, Diagnostics: w.config.Secrets.Diagnostics(diag.At(diag.Span{}, err))}
}

func (w *Workspace) withTable(ctx context.Context, name string, work func(*tableWork, *lake.Table) error) error {
	return w.withTables(ctx, func(t *tableWork) error {
		found, err := t.find(name)
		if err != nil {
			return err
		}
		return work(t, found)
	})
}

func (t *tableWork) close() {
	for _, l := range t.lakes {
		l.Close()
	}
	t.catalog.Close()
}

func (t *tableWork) lake(domain string) (*lake.Lake, error) {
	if t.lakes[domain] == nil {
		configured, zone, err := t.config.Settings(domain)
		if err != nil {
			return nil, invalid(err)
		}
		settings := expr.Settings{ANSI: configured["ansi"].Bool(), Zone: zone, Now: time.Now().UTC().Truncate(time.Microsecond)}
		t.lakes[domain] = lake.New(t.config, t.registry, configured, settings)
	}
	return t.lakes[domain], nil
}

// entry returns what the catalog has under a name, or else the name's default folder.
func (t *tableWork) entry(written string) (catalog.Table, error) {
	name, err := lake.Name(written)
	if err != nil {
		return catalog.Table{}, t.suggesting(written, err)
	}
	entry, err := t.catalog.Table(t.ctx, name)
	if err != nil {
		return catalog.Table{}, err
	} else if entry != nil {
		return *entry, nil
	}
	l, err := t.lake("default")
	if err != nil {
		return catalog.Table{}, err
	}
	location, err := l.DefaultLocation(name)
	return catalog.Table{Name: name, Location: location, Domain: "default"}, invalid(err)
}

func (t *tableWork) open(entry catalog.Table) (*lake.Table, error) {
	l, err := t.lake(entry.Domain)
	if err != nil {
		return nil, err
	}
	return l.At(t.ctx, entry.Name, entry.Location, entry.Format)
}

func (t *tableWork) find(name string) (*lake.Table, error) {
	entry, err := t.entry(name)
	if err != nil {
		return nil, err
	}
	l, err := t.lake(entry.Domain)
	if err != nil {
		return nil, err
	}
	found, err := l.ByName(t.ctx, entry.Name)
	switch {
	case !errors.Is(err, table.ErrNoTable):
		return found, err
	case entry.Format == "":
		return nil, t.suggesting(name, err)
	}
	return nil, invalid(diag.Errorf(diag.Span{}, "%w in %s, where the catalog has it", err, entry.Location).
		WithHint("if it has moved, give its folder to weft table rebuild"))
}

// suggesting returns the error of an unknown name, with the nearest known one.
func (t *tableWork) suggesting(name string, err error) error {
	entries, _ := t.entries() // err says more
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	problems := diag.At(diag.Span{}, err)
	if hint := diag.Suggest(name, names); hint != "" && hint != fmt.Sprintf("did you mean %q?", name) {
		problems[0].Hint = hint
	} else if errors.Is(err, table.ErrNoTable) {
		problems[0].Hint = "if it lies outside the warehouse, give its folder to weft table rebuild"
	}
	return invalid(problems)
}

// version returns a version that the user asked for.
func (t *tableWork) version(found *lake.Table, number int64) (table.Snapshot, error) {
	if latest := found.Latest.Version(); number < table.Latest || number > latest {
		return nil, invalid(fmt.Errorf("%s has no version %d: its latest is %d", found.Place.Name, number, latest))
	}
	snapshot, err := found.Version(t.ctx, number)
	if err != nil {
		if kept, _ := found.History(t.ctx); len(kept) > 0 && number < kept[0].Number {
			return nil, invalid(fmt.Errorf("version %d of %s is no longer kept: its oldest is %d", number, found.Place.Name, kept[0].Number))
		}
	}
	return snapshot, err
}

// TableSchema returns the columns of a table's version, which may be table.Latest.
func (w *Workspace) TableSchema(ctx context.Context, name string, version int64) (schema vec.Schema, err error) {
	err = w.withTable(ctx, name, func(t *tableWork, found *lake.Table) error {
		snapshot, err := t.version(found, version)
		if err == nil {
			schema = append(schema, snapshot.Definition().Schema...)
		}
		return err
	})
	return schema, err
}

// TableRead asks for a table's rows.
type TableRead struct {
	Name string
	// Version is a number, or table.Latest.
	Version int64
	// Limit and Open are as in Preview.
	Limit int64
	Open  func(schema vec.Schema, settings expr.Settings) (format.Writer, error)
}

// ReadTable gives a table's rows to a writer, and returns how many it gave.
func (w *Workspace) ReadTable(ctx context.Context, read TableRead) (rows int64, err error) {
	err = w.withTable(ctx, read.Name, func(t *tableWork, found *lake.Table) error {
		snapshot, err := t.version(found, read.Version)
		if err != nil {
			return err
		}
		files, err := snapshot.Files(ctx)
		if err != nil {
			return err
		}
		rows, err = t.show(showing(plan.NewScan(found.Place.Name, snapshot.Read(files)), read.Limit, found, read.Open))
		return err
	})
	return rows, err
}

// showing returns the Write operator that gives rows of a table to a caller's writer.
func showing(op *plan.Op, limit int64, of *lake.Table, open func(vec.Schema, expr.Settings) (format.Writer, error)) *plan.Op {
	if limit > 0 {
		op = plan.NewLimit(op, limit)
	}
	return plan.NewWrite(op, "show", func(context.Context) (plan.Stage, error) {
		writer, err := open(op.Schema, of.Place.Settings)
		return unstaged{writer}, err
	})
}

// show runs such an operator, and returns how many rows it gave.
func (t *tableWork) show(root *plan.Op) (int64, error) {
	var stats engine.Stats
	if _, err := engine.Run(t.ctx, []*plan.Op{root}, engine.Options{Budget: vec.NewBudget(DefaultMemory() / 3 * 2), Stats: &stats}); err != nil {
		return 0, err
	}
	operators := stats.Snapshot()
	return operators[len(operators)-1].RowsOut, nil
}
