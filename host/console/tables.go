package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/table"
)

func tableRoutes() []route {
	return []route{
		{pattern: "GET /tables", role: viewer, handle: listTables},
		{pattern: "GET /tables/{name}", role: viewer, handle: onTable(getTable)},
		{pattern: "GET /tables/{name}/rows", role: viewer, heavy: true, handle: onTable(getTableRows)},
		{pattern: "GET /tables/{name}/versions", role: viewer, handle: onTable(getTableVersions)},
		{pattern: "GET /tables/{name}/stats", role: viewer, heavy: true, handle: onTable(getTableStats)},
	}
}

type tableJSON struct {
	Name     string     `json:"name"`
	Format   string     `json:"format"`
	Location string     `json:"location"`
	Domain   string     `json:"domain"`
	Pipeline string     `json:"pipeline"`
	Updated  *time.Time `json:"updated"`
	Managed  string     `json:"managed"`
	Version  int64      `json:"version"`
	Problem  string     `json:"problem"`
}

func tableOf(t host.TableInfo) tableJSON {
	shown := tableJSON{t.Name, t.Format, t.Location, t.Domain, t.Pipeline, nil, t.Managed, t.Version, t.Problem}
	if !t.Updated.IsZero() {
		shown.Updated = &t.Updated
	}
	return shown
}

func listTables(r *request) (any, error) {
	tables, err := r.workspace.Tables(r.ctx)
	if err != nil {
		return nil, err
	}
	domain, tag := r.query("domain"), r.query("tag")
	var owners []host.Info
	if tag != "" {
		if owners, err = r.seenInfos(); err != nil {
			return nil, err
		}
	}
	shown := []tableJSON{}
	for _, t := range tables {
		tagged := tag == "" || slices.ContainsFunc(owners, func(p host.Info) bool {
			return p.Domain == t.Domain && p.Name == t.Pipeline && slices.Contains(p.Tags, tag)
		})
		if r.sees(t.Domain) && (domain == "" || domain == t.Domain) && tagged {
			shown = append(shown, tableOf(t))
		}
	}
	return map[string]any{"tables": shown}, nil
}

// onTable finds the table that the path names, if the caller may see it.
func onTable(handle func(*request, host.TableInfo) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		what := fmt.Sprintf("table %q", r.PathValue("name"))
		name, err := lake.Name(r.PathValue("name"))
		if err != nil {
			return nil, notFound(what)
		}
		found, err := r.workspace.Table(r.ctx, name)
		if err != nil {
			return nil, err
		} else if found == nil || !r.sees(found.Domain) {
			return nil, notFound(what)
		}
		return handle(r, *found)
	}
}

func getTable(r *request, t host.TableInfo) (any, error) {
	shown := struct {
		tableJSON
		Columns []columnJSON `json:"columns"`
	}{tableOf(t), []columnJSON{}}
	if t.Problem != "" {
		return shown, nil
	}
	schema, err := r.workspace.TableSchema(r.ctx, t.Name, t.Version)
	shown.Columns = columnsOf(schema)
	return shown, err
}

func getTableRows(r *request, t host.TableInfo) (any, error) {
	limit, err := r.limit()
	if err != nil {
		return nil, err
	}
	version, err := r.integer("version", table.Latest)
	if err != nil {
		return nil, err
	} else if t.Problem == "" && version > t.Version {
		return nil, notFound(fmt.Sprintf("version %d of %s: its latest is %d", version, t.Name, t.Version))
	}
	rows := newRows(limit)
	_, err = r.workspace.ReadTable(r.ctx, host.TableRead{Name: t.Name, Version: version, Limit: rows.wanted(), Open: rows.open})
	return rows, err
}

type tableVersionJSON struct {
	Version   int64             `json:"version"`
	Time      time.Time         `json:"time"`
	Operation string            `json:"operation"`
	Summary   map[string]string `json:"summary"`
}

func getTableVersions(r *request, t host.TableInfo) (any, error) {
	history, err := r.workspace.TableHistory(r.ctx, t.Name)
	versions := []tableVersionJSON{}
	for _, v := range slices.Backward(history[max(0, len(history)-mostRows):]) {
		summary := map[string]string{}
		for key, value := range v.Summary {
			summary[key] = r.config.Secrets.Text(value)
		}
		versions = append(versions, tableVersionJSON{v.Number, v.Time.UTC(), v.Operation, summary})
	}
	return map[string]any{"versions": versions}, err
}
