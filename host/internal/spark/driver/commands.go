package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql"
	"github.com/weft/weft/host/vec"
)

// command is a line of JSON for driver.py. Do names the method that is given the rest.
type command struct {
	Do   string `json:"do"`
	With fields `json:"with"`
}

type fields map[string]any

// reply is a line of JSON from driver.py.
type reply struct {
	Slots    int
	Values   [][]byte
	Observed map[string]int64
	Failure  *step.Failure
	// Trace is for the log.
	Trace string
	// These answer no command. Fatal says why the session cannot go on, and Lost that the JVM has gone.
	Tasks *[2]int
	Fatal string
	Lost  bool
}

func (s *Session) do(ctx context.Context, name string, with fields) error {
	_, err := s.call(ctx, command{name, with})
	return err
}

func (s *Session) opening() command {
	cluster := s.options.Cluster
	with := fields{"name": s.name(), "remote": cluster.Remote, "patience": cluster.StartTimeout.Seconds()}
	if with["settings"] = merged(s.options.Session); cluster.Remote != "" {
		with["settings"] = merged(cluster.Settings, s.options.Session)
	}
	return command{"open", with}
}

// Slots is about how many tasks run at once.
func (s *Session) Slots(ctx context.Context) (int, error) {
	r, err := s.call(ctx, command{"slots", fields{}})
	return max(r.Slots, 1), err
}

// Ship sends a file to the executors. The caller may then remove it.
func (s *Session) Ship(ctx context.Context, name, path string) error {
	if name != filepath.Base(name) || !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a name for a file", name)
	}
	if _, known := s.shipped.LoadOrStore(name, true); known {
		return nil
	}
	// Spark names a file after its path, and reads it whenever an executor asks.
	own := filepath.Join(s.folder, "files", name)
	if err := copyFile(path, own); err != nil {
		s.shipped.Delete(name)
		return fmt.Errorf("sending %s to the executors: %w", name, err)
	}
	return s.do(ctx, "ship", fields{"path": own})
}

// copyFile makes no link, since Spark changes the permissions of what it is given.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// Prepare takes the Python source of the function that Map calls.
func (s *Session) Prepare(ctx context.Context, source string, common []byte) error {
	return s.do(ctx, "prepare", fields{"source": source, "common": common})
}

// Query names the result of a SELECT.
func (s *Session) Query(ctx context.Context, view, sql string, schema vec.Schema) error {
	return s.do(ctx, "query", fields{"view": view, "sql": sql, "names": sparksql.Names(schema)})
}

// Parquet reads the schema's columns, by their own names, from exactly these local files, whose paths are plain to Hadoop.
func (s *Session) Parquet(ctx context.Context, view string, locations []string, schema vec.Schema) error {
	paths := make([]string, len(locations))
	for i, location := range locations {
		paths[i] = "file://" + location // without a scheme, Hadoop would look in the cluster's default file system
	}
	return s.do(ctx, "parquet", fields{
		"view": view, "paths": paths, "schema": declare(schema, func(i int) string { return schema[i].Name }), "names": sparksql.Names(schema),
	})
}

// Map names what the prepared function makes of another view's rows.
func (s *Session) Map(ctx context.Context, view, from string, task []byte, schema vec.Schema) error {
	names := sparksql.Names(schema)
	return s.do(ctx, "map", fields{
		"view": view, "source": from, "task": task, "schema": declare(schema, func(i int) string { return names[i] }),
	})
}

// Observe names the rows of another view, and has Collect count them as they pass.
func (s *Session) Observe(ctx context.Context, view, from string) error {
	return s.do(ctx, "observe", fields{"view": view, "source": from})
}

// ObserveSum is Observe for rows that each count as many times as a column says.
func (s *Session) ObserveSum(ctx context.Context, view, from, column string) error {
	return s.do(ctx, "observe", fields{"view": view, "source": from, "count": "coalesce(sum(" + column + "), 0)"})
}

// Collect computes a view of one binary column.
func (s *Session) Collect(ctx context.Context, view string) (step.Collected, error) {
	r, err := s.call(ctx, command{"collect", fields{"view": view}})
	s.tasks.endQuery()
	return step.Collected{Values: r.Values, Observed: r.Observed}, err
}

// declare prints a schema as a list of columns.
func declare(schema vec.Schema, name func(int) string) string {
	columns := make([]string, len(schema))
	for i, field := range schema {
		columns[i] = sparksql.Quote(name(i)) + " " + sparksql.Type(field.Type)
	}
	return strings.Join(columns, ", ")
}
