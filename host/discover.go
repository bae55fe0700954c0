package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/discover"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/pipeline"
)

// Discovery asks for a pipeline for each table of a database, or each file of a folder.
type Discovery struct {
	// From is the name of a connection, or else a local path.
	From string
	// Folder takes the pipelines. By default it is the workspace's "pipelines".
	Folder string
	// Schema is that of the target tables. By default it is the connection's name, or "raw" for files.
	Schema, Domain string
	// Patterns, such as "order*", choose among tables or files, in any letter case.
	Patterns []string
	// Views takes a database's views too, and Replace writes over pipeline files that exist.
	Views, Replace bool
}

// Discovered is the pipeline for one table or file.
type Discovered struct {
	Source, File string
	// Kept says that the file was there, and is unchanged. The fields after it are then empty.
	Kept                   bool
	Table, Sync, Watermark string
}

// Discover writes pipelines that pass Check, and a weft.toml if there is none. A source for which it cannot does not
// stop the others: beside an error it returns those that it did.
func (w *Workspace) Discover(ctx context.Context, request Discovery) (found []Discovered, err error) {
	d := &discovery{Workspace: w, Discovery: request, databases: &pipeline.Databases{Workspace: w.config, Drivers: w.registry.Databases}}
	defer d.databases.Close()
	sources, err := d.list(ctx)
	if err != nil {
		return nil, invalid(w.config.Secrets.Diagnostics(diag.At(diag.Span{}, err)))
	}
	var problems diag.List
	for _, source := range sources {
		one, err := d.write(ctx, source)
		if err == nil {
			found = append(found, one)
		}
		for _, cause := range diag.At(diag.Span{}, err) {
			problems.Add(diag.Errorf(diag.Span{}, "no pipeline for %q: %s", source.Origin, cause.Message).WithHint(cause.Hint))
		}
		if err != nil && ctx.Err() != nil {
			break
		}
	}
	if len(problems) > 0 {
		return found, &Error{Diagnostics: w.config.Secrets.Diagnostics(problems)}
	}
	return found, nil
}

type discovery struct {
	*Workspace
	Discovery
	databases *pipeline.Databases
}

// list fills in the request's defaults, and returns the sources that it chooses.
func (d *discovery) list(ctx context.Context) (sources []discover.Source, err error) {
	if d.Folder, err = filepath.Abs(cmp.Or(d.Folder, d.config.Path("pipelines"))); err != nil {
		return nil, err
	}
	if inside, _ := filepath.Rel(d.Root(), d.Folder); !filepath.IsLocal(inside) {
		return nil, fmt.Errorf("%s is outside the workspace %s, so pipelines there would not find their sources", d.Folder, d.Root())
	}
	if slices.Contains(d.config.Connections(), d.From) {
		d.Schema = cmp.Or(d.Schema, discover.Plain(d.From), "raw")
		sources, err = d.tables(ctx)
	} else {
		d.Schema = cmp.Or(d.Schema, "raw")
		sources, err = d.files()
	}
	if err != nil {
		return nil, err
	}
	if _, err := lake.Name(d.Schema + ".t"); err != nil {
		return nil, fmt.Errorf("%q is not a schema's name: write a short one of letters, digits and underscores", d.Schema)
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s holds no table or data file", d.From)
	}
	return matching(sources, d.Patterns)
}

func (d *discovery) tables(ctx context.Context) ([]discover.Source, error) {
	db, err := d.databases.Open(d.From)
	if err != nil {
		return nil, err
	}
	return discover.Tables(ctx, db, d.From, d.Views)
}

func (d *discovery) files() ([]discover.Source, error) {
	start, err := filepath.Abs(d.From)
	if err != nil {
		return nil, err
	}
	warehouse, _ := d.config.Warehouse() // the check of each pipeline reports it
	sources, err := discover.Files(start, d.Root(), warehouse, d.registry.Formats)
	switch {
	case !errors.Is(err, os.ErrNotExist):
		return sources, err
	case strings.Contains(d.From, ":"): // not quoted, since it may hold a password
		return nil, diag.Errorf(diag.Span{}, "discover takes a connection's name or a local path, not a URL").
			WithHint(`declare it in weft.toml, as [connections.NAME] with url = "..."`)
	}
	return nil, diag.Errorf(diag.Span{}, "%q is neither a connection nor a path", d.From).WithHint(diag.Suggest(d.From, d.config.Connections()))
}

// matching keeps the sources whose origin, last part or plain name fits a pattern.
func matching(sources []discover.Source, patterns []string) ([]discover.Source, error) {
	fits := func(s discover.Source, pattern string) bool {
		last := path.Base(s.Origin)
		if s.Connection != "" {
			last = s.Origin[strings.IndexByte(s.Origin, '.')+1:]
		}
		return slices.ContainsFunc([]string{s.Origin, last, s.Name}, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
			return matched
		})
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(sources, func(s discover.Source) bool { return fits(s, pattern) }) {
			return nil, diag.Errorf(diag.Span{}, "nothing matches %q", pattern).WithHint("a pattern may have *, ? and [a-z]")
		}
	}
	return slices.DeleteFunc(sources, func(s discover.Source) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return fits(s, pattern) })
	}), nil
}

func (d *discovery) write(ctx context.Context, source discover.Source) (Discovered, error) {
	file := filepath.Join(d.Folder, d.Schema+"_"+source.Name+".toml")
	found := Discovered{Source: source.Origin, File: config.ShortPath(file)}
	if _, err := os.Lstat(file); err == nil && !d.Replace {
		found.Kept = true
		return found, nil
	}
	if err := d.describe(ctx, file, &source); err != nil {
		return found, err
	}
	text := source.Pipeline(d.Schema, d.Domain)
	draft, err := d.draft(file, text)
	if err == nil {
		err = draft.Check(ctx)
	}
	if err != nil {
		return found, err
	}
	found.Table, found.Sync, found.Watermark = d.Schema+"."+source.Name, string(source.Sync()), source.Watermark
	// Without the marker, paths would start at the pipeline's own folder.
	err = writeNew(d.config.Path(config.WorkspaceFile), "# This file marks a workspace: relative paths in its pipelines start here.\n")
	if err != nil && !errors.Is(err, os.ErrExist) {
		return found, err
	}
	if d.Replace {
		_ = os.Remove(file) // if it stays, writing fails
	}
	return found, writeNew(file, text)
}

func (d *discovery) describe(ctx context.Context, file string, source *discover.Source) error {
	if source.Connection != "" {
		db, err := d.databases.Open(source.Connection)
		if err != nil {
			return err
		}
		return source.Describe(ctx, db)
	}
	draft, err := d.draft(file, source.Pipeline(d.Schema, d.Domain))
	if err != nil {
		return err
	}
	s := draft.begin(ctx)
	defer s.end()
	rows, err := s.rows("source")
	if err == nil {
		source.Schema = rows.Schema
	}
	return err
}

// draft loads a pipeline before its file is written.
func (d *discovery) draft(file, text string) (*Pipeline, error) {
	document, err := config.Parse(file, []byte(text))
	if err != nil {
		return nil, err
	}
	graph := pipeline.NewGraph(d.config.Decode(file, document, nil), d.registry)
	return &Pipeline{workspace: d.Workspace, file: file, graph: graph, options: Options{}.complete()}, nil
}

func writeNew(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.WriteString(text)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(file) // half a pipeline would be kept by the next try
	}
	return err
}
