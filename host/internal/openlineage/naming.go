package openlineage

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/store"
)

// Name identifies a job or a dataset.
type Name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Namer names places as OpenLineage's conventions do, so that other tools' events meet weft's.
type Namer struct {
	lineage.Site
	// TableLocation returns where the catalog has a table, or "".
	TableLocation func(name string) string
	// Address returns the server and the database of a connection, as lineage.Address does.
	Address func(connection string) (server, database string)
}

func (n Namer) name(p lineage.Place, job Name) Name {
	location := cmp.Or(p.Location, p.Name)
	switch p.Kind {
	case lineage.Database:
		return n.inDatabase(p, job)
	case lineage.Table:
		location = cmp.Or(n.Short(n.TableLocation(p.Name)), location)
	}
	if scheme := store.Scheme(location); scheme != "" {
		bucket, key, _ := strings.Cut(location[len(scheme)+len("://"):], "/")
		return Name{strings.Replace(scheme, "s3a", "s3", 1) + "://" + bucket, cmp.Or(key, "/")}
	}
	if !filepath.IsAbs(location) {
		location = path.Join(n.Hide(n.Root), location)
	}
	return Name{"file", location}
}

func (n Namer) inDatabase(p lineage.Place, job Name) Name {
	server, database := n.Address(p.Connection)
	// Where the whole URL is a secret, the connection's name stands for it.
	if scheme, host, _ := strings.Cut(server, ":"); host == "" || n.Hide(strings.TrimPrefix(host, "//")) != strings.TrimPrefix(host, "//") ||
		n.Hide(database) != database {
		server, database = cmp.Or(scheme, lineage.Database)+"://"+p.Connection, ""
	}
	parts := []string{cmp.Or(p.Schema, database), p.Table}
	if strings.HasPrefix(server, "postgres:") {
		parts = []string{database, cmp.Or(p.Schema, "public"), p.Table}
	}
	if p.Table == "" {
		parts = []string{database, "query", job.Name, p.Node}
	}
	return Name{server, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")}
}
