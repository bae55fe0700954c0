//go:build integration && unix

package pgcapture_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// pipelineVariable makes the test binary run the pipeline that it names.
const pipelineVariable = "WEFT_TEST_CAPTURE"

func TestMain(m *testing.M) {
	file := os.Getenv(pipelineVariable)
	if file == "" {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	if _, err := run(file, host.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func load(file string, options host.Options) (*host.Pipeline, error) {
	w, err := host.Open(file, builtin.Registry())
	if err != nil {
		return nil, err
	}
	return w.Load(file, options)
}

func run(file string, options host.Options) (*host.Report, error) {
	p, err := load(file, options)
	if err != nil {
		return nil, err
	}
	return p.Run(context.Background())
}

// site is a workspace whose pipeline captures the table t, of a server that holds nothing else.
type site struct {
	*testing.T
	conn      *pgconn.PgConn
	dir, file string
}

const (
	source  = `src = { type = "source", connection = "db", table = "t", capture = { slot = "s" } }`
	current = `now = { type = "target", input = "src", table = "m.now", sync = "merge", hard_delete = true }`
	history = `past = { type = "target", input = "src", table = "m.past", sync = "merge", scd = 2 }`
	journal = `log = { type = "target", input = "src", table = "m.log", sync = "append" }`

	plainTable = "create table t (id int primary key, note text, qty int); alter table t replica identity full"
)

func newSite(t *testing.T, url, setUp string, nodes ...string) *site {
	conn, err := pgconn.Connect(t.Context(), url)
	s := &site{T: t, conn: conn, dir: t.TempDir()}
	s.ok(err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	s.dropSlot()
	s.sql("drop publication if exists s; drop schema public cascade; create schema public; " + setUp)
	s.write("weft.toml", fmt.Sprintf("[connections.db]\nurl = %q", url))
	s.pipeline(nodes...)
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) string {
	s.ok(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	return filepath.Join(s.dir, name)
}

func (s *site) pipeline(nodes ...string) {
	s.file = s.write("p.toml", "[nodes]\n"+strings.Join(nodes, "\n"))
}

// sql runs statements as one transaction, and returns the first value of the last.
func (s *site) sql(statements string) string {
	s.Helper()
	results, err := s.conn.Exec(s.Context(), statements).ReadAll()
	if s.ok(err); len(results[len(results)-1].Rows) == 0 {
		return ""
	}
	return string(results[len(results)-1].Rows[0][0])
}

func (s *site) dropSlot() {
	s.sql("select pg_terminate_backend(active_pid, 10000) from pg_replication_slots where active")
	s.sql("select pg_drop_replication_slot(slot_name) from pg_replication_slots")
}

func (s *site) slotPosition() string {
	return s.sql("select confirmed_flush_lsn from pg_replication_slots where slot_name = 's'")
}

func (s *site) run() *host.Report {
	s.Helper()
	report, err := run(s.file, host.Options{BatchRows: 1500})
	s.ok(err)
	return report
}

func (s *site) fails(want string) {
	s.Helper()
	if _, err := run(s.file, host.Options{}); err == nil || !strings.Contains(err.Error(), want) {
		s.Fatalf("got the error %v, want one with %q", err, want)
	}
}

type collector struct {
	schema vec.Schema
	rows   []string
}

func (*collector) ChunkRows() int { return 1000 }
func (*collector) Close() error   { return nil }

func (c *collector) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row := range batch.Rows {
				var values []string
				for i, field := range c.schema {
					if !strings.HasPrefix(field.Name, "_") && !strings.HasPrefix(field.Name, "ziw") {
						values = append(values, fmt.Sprint(batch.Columns[i].Value(row)))
					}
				}
				c.rows = append(c.rows, strings.Join(values, " "))
			}
		}
		return nil
	}, nil
}

// preview returns the last node's rows in order of text, without the columns that weft adds.
func (s *site) preview(file string) []string {
	s.Helper()
	p, err := load(file, host.Options{})
	s.ok(err)
	var c collector
	_, err = p.Preview(s.Context(), host.Preview{Open: func(schema vec.Schema, _ expr.Settings) (format.Writer, error) {
		c.schema = schema
		return &c, nil
	}})
	s.ok(err)
	slices.Sort(c.rows)
	return c.rows
}

func (s *site) read(keys string) []string {
	s.Helper()
	return s.preview(s.write("read.toml", fmt.Sprintf("[nodes]\nrows = { type = \"source\", %s }", keys)))
}

func (s *site) same(got, want []string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Fatalf("got %d rows, want %d:\n%.2000s\n%.2000s", len(got), len(want), strings.Join(got, "|"), strings.Join(want, "|"))
	}
}

// inStep checks that the targets current and history hold the source's rows.
func (s *site) inStep() {
	s.Helper()
	want := s.read(`connection = "db", table = "t"`)
	s.same(s.read(`table = "m.now"`), want)
	s.same(s.read(`table = "m.past", where = "ziw_active and not ziw_is_deleted"`), want)
}
