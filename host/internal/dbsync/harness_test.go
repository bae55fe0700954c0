package dbsync_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// site is a workspace with the connection "db". Each test writes tables of its own.
type site struct {
	*testing.T
	dir, table string
	db         database.Database
	driver     database.Driver
	// before, if set, is called before each statement that writes, and may fail it.
	before func(statement string) error
	// config is under [config], and source more keys of the source.
	config, source string
	options        host.Options
}

var tables atomic.Int32

func newSite(t *testing.T, url string) *site {
	s := &site{T: t, dir: t.TempDir(), table: fmt.Sprint("t", tables.Add(1))}
	s.options.Now = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	s.write("weft.toml", fmt.Sprintf("[connections.db]\nurl = %q\n", url))
	for _, driver := range builtin.Registry().Databases {
		if scheme, _, _ := strings.Cut(url, ":"); slices.Contains(driver.Schemes, scheme) {
			s.driver = driver
		}
	}
	var err error
	s.db, err = s.driver.Open(database.Config{URL: url, Root: s.dir})
	s.check(err)
	t.Cleanup(func() { _ = s.db.Close() })
	return s
}

func (s *site) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) string {
	file := filepath.Join(s.dir, name)
	s.check(os.WriteFile(file, []byte(text), 0o600))
	return file
}

// sql runs statements, in which # is the table.
func (s *site) sql(statements ...string) {
	s.Helper()
	tx, err := s.db.Begin(s.Context())
	s.check(err)
	defer tx.Rollback()
	for _, statement := range statements {
		_, err := tx.Exec(s.Context(), strings.ReplaceAll(statement, "#", s.table))
		s.check(err)
	}
	s.check(tx.Commit(s.Context()))
}

func (s *site) load(name, text string) (*host.Pipeline, error) {
	registry, watched := builtin.Registry(), s.driver
	if before := s.before; before != nil {
		watched.Open = func(config database.Config) (database.Database, error) {
			db, err := s.driver.Open(config)
			return watchedDatabase{db, before}, err
		}
	}
	registry.Databases = []database.Driver{watched}
	loaded, err := host.LoadAll([]string{s.write(name+".toml", text)}, registry, s.options)
	if err != nil {
		return nil, err
	}
	return loaded[0], nil
}

// into runs a pipeline. The input's first line is its schema, parted by semicolons.
func (s *site) into(pipeline, keys, input string) error {
	schema, rows, _ := strings.Cut(input, "\n")
	var names []string
	for field := range strings.SplitSeq(schema, ";") {
		names = append(names, strings.Fields(field)[0])
	}
	s.write(pipeline+".csv", strings.Join(names, ",")+"\n"+rows)
	p, err := s.load(pipeline, fmt.Sprintf("[config]\n%s\n[nodes.src]\ntype = 'source'\npath = '%s.csv'\nschema = ['%s']\n%s\n"+
		"[nodes.out]\ntype = 'target'\ninput = 'src'\n%s", s.config, pipeline, strings.ReplaceAll(schema, ";", "','"), s.source,
		strings.ReplaceAll(keys, ";", "\n")))
	if err == nil {
		_, err = p.Run(s.Context())
	}
	return err
}

func (s *site) place() string { return "connection = 'db';table = '" + s.table + "';" }

func (s *site) run(keys, input string) error { return s.into("p", s.place()+keys, input) }

func (s *site) refuses(keys, input, message string) {
	s.Helper()
	if err := s.run(keys, input); err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(message)) {
		s.Fatalf("with %s: got the error %v, want %q", keys, err, message)
	}
}

// read gives the header of a source and its sorted rows, or "" if there is no table.
func (s *site) read(keys string) string {
	s.Helper()
	p, err := s.load("read", "[nodes.src]\ntype = 'source'\n"+strings.ReplaceAll(keys, ";", "\n"))
	s.check(err)
	var header string
	var got rowTexts
	_, err = p.Preview(s.Context(), host.Preview{Open: func(schema vec.Schema, _ expr.Settings) (format.Writer, error) {
		header = strings.Join(schema.Names(), ",")
		return &got, nil
	}})
	s.check(err)
	slices.Sort(got)
	return strings.Join(append([]string{header}, got...), "\n")
}

func (s *site) holds(want string) {
	if s.Helper(); s.read(s.place()) != want {
		s.Fatalf("got\n%s\nwant\n%s", s.read(s.place()), want)
	}
}

func (s *site) isTidy() {
	s.Helper()
	all, err := s.db.Tables(s.Context())
	s.check(err)
	for _, table := range all {
		if strings.HasPrefix(table.Name.Table, "weft_stage") {
			s.Fatalf("%s is left", table.Name)
		}
	}
}

type rowTexts []string

func (*rowTexts) ChunkRows() int { return 1000 }
func (*rowTexts) Close() error   { return nil }

func (r *rowTexts) Encode(batches []vec.Batch) (func() error, error) {
	return func() error {
		for _, batch := range batches {
			for row := range batch.Rows {
				var values []string
				for _, c := range batch.Columns {
					if c.Type.Kind == vec.TimestampNTZ {
						c = c.Retype(vec.Timestamp.Type()) // MySQL keeps an instant as its time in UTC
					}
					values = append(values, strings.Trim(c.Text(row), `"'`))
				}
				*r = append(*r, strings.Join(values, ","))
			}
		}
		return nil
	}, nil
}

type watchedDatabase struct {
	database.Database
	before func(string) error
}

func (d watchedDatabase) Begin(ctx context.Context) (database.Tx, error) {
	if err := d.before("BEGIN"); err != nil {
		return nil, err
	}
	tx, err := d.Database.Begin(ctx)
	return watchedTx{tx, d.before}, err
}

type watchedTx struct {
	database.Tx
	before func(string) error
}

var errDied = errors.New("the process is gone")

func (t watchedTx) Exec(ctx context.Context, statement string) (int64, error) {
	if err := t.before(statement); err != nil {
		return 0, err
	}
	return t.Tx.Exec(ctx, statement)
}

func (t watchedTx) Commit(ctx context.Context) error {
	if err := t.before("COMMIT"); err != nil {
		return err
	}
	return t.Tx.Commit(ctx)
}
