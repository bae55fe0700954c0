package dbscan_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/builtin/internal/databases/mysql"
	"github.com/weft/weft/builtin/internal/databases/postgres"
	"github.com/weft/weft/builtin/internal/databases/sqlite"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

var errPassing = errors.New("the connection was lost")

// workspace has a SQLite file as the connection erp, behind a driver that watches and disturbs its reads.
type workspace struct {
	*testing.T
	root    string
	horizon database.Horizon
	// afterBatch may end a read.
	afterBatch func() error

	mutex             sync.Mutex
	queries, warnings []string
}

func newWorkspace(t *testing.T, script string) *workspace {
	w := &workspace{T: t, root: t.TempDir(), afterBatch: func() error { return nil }}
	w.check(os.WriteFile(filepath.Join(w.root, "weft.toml"), []byte("[connections.erp]\nurl = 'sqlite:erp.db'"), 0o600))
	w.exec("PRAGMA journal_mode = WAL; " + script)
	return w
}

func (w *workspace) check(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) exec(script string) {
	db, err := sql.Open("sqlite", filepath.Join(w.root, "erp.db"))
	w.check(err)
	_, err = db.ExecContext(w.Context(), script)
	w.check(errors.Join(err, db.Close()))
}

type watched struct {
	database.Database
	*workspace
}

func (w watched) Name() string           { return w.Database.Name() }
func (w watched) Passing(err error) bool { return errors.Is(err, errPassing) }

func (w watched) Horizon(context.Context, database.Column) (database.Horizon, error) {
	return w.horizon, nil
}

func (w watched) Snapshot(ctx context.Context, readers int) (database.Snapshot, error) {
	snapshot, err := w.Database.Snapshot(ctx, readers)
	return watchedSnapshot{snapshot, w.workspace}, err
}

type watchedSnapshot struct {
	database.Snapshot
	w *workspace
}

func (s watchedSnapshot) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	s.w.mutex.Lock()
	s.w.queries = append(s.w.queries, query.SQL)
	s.w.mutex.Unlock()
	return s.Snapshot.Read(ctx, query, func(batch vec.Batch) error { return errors.Join(emit(batch), s.w.afterBatch()) })
}

func (w *workspace) load(text string) *host.Pipeline {
	w.Helper()
	r, file := builtin.Registry(), filepath.Join(w.root, "p.toml")
	r.Databases = []database.Driver{postgres.Driver(), mysql.Driver(), {Schemes: []string{"sqlite"}, Open: func(config database.Config) (database.Database, error) {
		db, err := sqlite.Driver().Open(config)
		return watched{db, w}, err
	}}}
	w.check(os.WriteFile(file, []byte(text), 0o600))
	w.queries = nil
	loaded, err := host.LoadAll([]string{file}, r, host.Options{Workers: 2, BatchRows: 2, OnEvent: func(e host.Event) {
		if e.Warning != nil {
			w.warnings = append(w.warnings, e.Warning.Message)
		}
	}})
	w.check(err)
	return loaded[0]
}

func (w *workspace) run(text string) {
	w.Helper()
	_, err := w.load(text).Run(w.Context())
	w.check(err)
}

type rowTexts []string

func (*rowTexts) ChunkRows() int { return 100 }
func (*rowTexts) Close() error   { return nil }

func (r *rowTexts) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row := range batch.Rows {
				var values []string
				for _, column := range batch.Columns {
					values = append(values, strings.Trim(column.Text(row), `'"`))
				}
				*r = append(*r, strings.Join(values, ","))
			}
		}
		return nil
	}, nil
}

// expect compares the last node's sorted rows, or looks in its error.
func (w *workspace) expect(text, want string) {
	w.Helper()
	var rows rowTexts
	_, err := w.load(text).Preview(w.Context(), host.Preview{Open: func(vec.Schema, expr.Settings) (format.Writer, error) { return &rows, nil }})
	slices.Sort(rows)
	if part, fails := strings.CutPrefix(want, "error: "); fails && err != nil && strings.Contains(err.Error(), part) {
		return
	} else if got := strings.Join(rows, " "); err != nil || got != want {
		w.Errorf("%s\ngot %q and %v, want %q", text, got, err, want)
	}
}

func (w *workspace) expectIDs(table, want string) {
	w.Helper()
	w.expect("[nodes.t]\ntype = 'source'\nselect = ['id']\ntable = '"+table+"'", want)
}

func (w *workspace) expectQuery(want string) {
	if w.Helper(); len(w.queries) != 1 || !strings.Contains(w.queries[0], want) {
		w.Errorf("the queries are %q, want one with %s", w.queries, want)
	}
}

const (
	source = "[nodes.s]\ntype = 'source'\nconnection = 'erp'\n"
	stock  = `CREATE TABLE stock (id INTEGER PRIMARY KEY, name TEXT, at INTEGER);
		INSERT INTO stock VALUES (1, 'oak', 5), (2, 'it''s', 5), (3, 'oak', 4), (4, NULL, 3), (5, 'ash', 2);`
	marked = source + "table = 'stock'\nwatermark = { column = 'at' }\n"
)

func appendTo(name string) string {
	return "[nodes." + name + "]\ntype = 'target'\ninput = 's'\nsync = 'append'\ntable = 'x." + name + "'\n"
}

func TestKeys(t *testing.T) {
	w := newWorkspace(t, stock+"CREATE TABLE mixed (n INTEGER); INSERT INTO mixed VALUES (1), ('n/a')")
	for _, c := range [][2]string{
		{"table = 'main.STOCK'\nschema = ['AT string', 'id int']\nwhere = 'id < 3'", "5,1 5,2"},
		{"query = 'SELECT id * 2 AS n FROM stock WHERE id < 3 -- few;'", "2 4"},
		{"query = 'SELECT ${columnList} FROM stock WHERE id = 1;'", "1,oak,5"},
		{"query = 'SELECT DISTINCT ${columnList} FROM stock WHERE at > 3'\nschema = ['NAME string']", "it's oak"},
		{"table = 'stock'\nquery = 'SELECT DISTINCT ${columnList} FROM stock WHERE at = 5'\nselect = ['at']", "5 5"},
		{"table = 'stock'\nsplit_by = { column = 'at', parts = 9 }\nselect = ['id']", "1 2 3 4 5"},
		{"table = 'stock'\nsplit_by = { column = 'at' }\nwhere = 'id > 9'", ""},
		{"table = 'stock'\n[nodes.n]\ntype = 'aggregate'\ninput = 's'\naggregates = ['count(*) AS n']", "5"},
		{"table = 'mixed'", `error: reading mixed of erp: the column "n": "n/a" cannot be read as bigint`},
		{"table = 'mixed'\ntypes = { n = 'string' }", "1 n/a"},
		{"table = 'stok'", "error: no such table: stok"},
		{"table = 'stock; DROP TABLE stock'", "error: no such table"},
		{"query = 'DELETE FROM stock'", "error: syntax error"},
		{"query = ' ;'", "error: the query is empty"},
		{"", `error: needs the key "table" or "query"`},
		{"table = 'stock'\nquery = 'SELECT 1'", "error: table or query, not both"},
		{"table = 'stock'\npath = 'a.csv'", "error: path does not apply to a database"},
		{"table = 'stock'\nschema = ['nam string']", "error: nam"},
		{"table = 'stock'\nwhere = '${columnList}'", "error: unknown parameter"},
		{"table = 'stock'\nsplit_by = { column = 'name' }", "error: needs a column of numbers"},
		{"table = 'stock'\nsplit_by = { column = 'id', parts = 0 }", "error: parts must be from 1 to 256"},
	} {
		w.expect(source+c[0], c[1])
	}
}

func TestColumnsAndFiltersArePushedDown(t *testing.T) {
	w := newWorkspace(t, stock)
	w.expect(source+"table = 'stock'\nwhere = 'id BETWEEN 2 AND 4 AND NOT at IN (3, 5) AND id % 2 = 1'\nselect = ['id']", "3")
	w.expectQuery(`SELECT +"id", +"at" FROM "stock" WHERE "id" >= 2 AND "id" <= 4 AND "at" NOT IN (3, 5)`)
}

func TestRetries(t *testing.T) {
	for script, want := range map[string]string{
		"SELECT 1":                               "1 2 3 4 5",
		"INSERT INTO stock VALUES (6, 'elm', 6)": "1 2 3 4 5 6",
		"DELETE FROM stock WHERE id = 1":         "error: when it was tried again the rows had changed",
		"DELETE FROM stock WHERE id > 2":         "error: when it was tried again the rows had changed",
	} {
		w, batches := newWorkspace(t, stock), 0
		w.afterBatch = func() error {
			if batches++; batches != 2 {
				return nil
			}
			w.exec(script)
			return errPassing
		}
		w.expect(source+"table = 'stock'\nselect = ['id']", want)
	}
}

func TestTiesAreLoadedOnceAndNullIsRefused(t *testing.T) {
	w := newWorkspace(t, stock)
	for range 3 {
		w.run(marked + appendTo("a"))
	}
	w.expectQuery(`WHERE ("at" >= 5 OR "at" IS NULL)`)
	w.expectIDs("x.a", "1 2 3 4 5")
	w.exec("INSERT INTO stock VALUES (6, 'elm', 5)")
	w.run(marked + appendTo("a"))
	w.expectIDs("x.a", "1 2 3 4 5 6")
	w.exec("INSERT INTO stock VALUES (7, 'fir', NULL)")
	if _, err := w.load(marked + appendTo("a")).Run(t.Context()); err == nil || !strings.Contains(err.Error(), `"at" is NULL`) {
		t.Errorf("got %v", err)
	}
}

func TestTargetsWithDifferentMarksShareOneRead(t *testing.T) {
	w := newWorkspace(t, stock)
	w.run(marked + "where = 'id > 1'\n" + appendTo("a"))
	w.exec("INSERT INTO stock VALUES (6, 'elm', 6)")
	both := marked + "where = 'id > 1'\n" + appendTo("a") + appendTo("b")
	w.run(both)
	w.expectQuery(`WHERE "id" > 1`)
	w.run(both)
	w.expectQuery(`"at" >= 6`)
	w.expectIDs("x.a", "2 3 4 5 6")
	w.expectIDs("x.b", "2 3 4 5 6")
}

func TestTheMarkStaysBelowTheHorizon(t *testing.T) {
	w := newWorkspace(t, stock)
	w.horizon.Value = vec.Of(vec.Int64.Type(), 3)
	w.run(marked + appendTo("a"))
	w.exec("INSERT INTO stock VALUES (6, 'late', 3)")
	w.run(marked + appendTo("a"))
	w.expectIDs("x.a", "1 2 3 4 5 6")
}

func TestAWatermarkOnAFilterStaysBelowTheHorizon(t *testing.T) {
	w := newWorkspace(t, stock)
	w.horizon.Value = vec.Of(vec.Int64.Type(), 3)
	pipeline := source + "table = 'stock'\nselect = ['at', 'id']\n[nodes.f]\ntype = 'filter'\ninput = 's'\nwatermark = { column = 'at' }\n" +
		strings.Replace(appendTo("a"), "'s'", "'f'", 1)
	w.run(pipeline)
	w.exec("INSERT INTO stock VALUES (6, 'late', 3)")
	w.run(pipeline)
	w.expectIDs("x.a", "1 2 3 4 5 6")
}

func TestAWatermarkWithoutAHorizonIsWarnedOf(t *testing.T) {
	w := newWorkspace(t, stock)
	w.run(source + "query = 'SELECT * FROM stock'\nwatermark = { column = 'at' }\n" + appendTo("a"))
	if len(w.warnings) != 1 || !strings.Contains(w.warnings[0], "may be missed") {
		t.Errorf("got %q", w.warnings)
	}
}

func TestASerialWatermarkIsWarnedOf(t *testing.T) {
	w := newWorkspace(t, stock)
	w.run(source + "table = 'stock'\nwatermark = { column = 'id', offset = 10 }\n" + appendTo("a"))
	w.run(source + "table = 'stock'\nwatermark = { column = 'id' }\n" + appendTo("b"))
	if len(w.warnings) != 1 || !strings.Contains(w.warnings[0], "serial") {
		t.Errorf("got %q", w.warnings)
	}
}
