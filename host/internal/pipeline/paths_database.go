package pipeline

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
)

// fileDatabase starts the URL of a database that is one file, and so has one lock.
const fileDatabase = "sqlite:"

func (g *Graph) databaseAccess(n *node, options, table plan.Value, shared bool) []Access {
	connection, query := options.Get("connection").String(), options.Get("query")
	address, _ := g.File.Workspace.Connection(connection) // the node reports what is wrong with it
	if file, isFile := strings.CutPrefix(address, fileDatabase); isFile {
		file, _, _ = strings.Cut(file, "?")
		address = fileDatabase + config.WithoutLinks(g.File.Workspace.Path(file))
	}
	access := Access{Node: n.name, Path: table.Text(), Database: cmp.Or(address, connection), Connection: connection, Query: query.String()}
	if name, err := database.ParseName(table.String()); err == nil {
		// No table of the catalog has a colon in its name.
		access.Relation, access.Table, access.Shared = name, connection+":"+strings.ToLower(name.String()), shared
	} else if query.IsSet() {
		access.Path.Value, access.Path.Span = "the query", query.Span
	}
	return []Access{access}
}

// names reports whether the access may be to a database's table. Any word of a query may be a table's name.
func (a Access) names(table database.Name) bool {
	if table.Table == "" {
		return false
	}
	if strings.EqualFold(a.Relation.Table, table.Table) {
		return a.Relation.Schema == "" || table.Schema == "" || strings.EqualFold(a.Relation.Schema, table.Schema)
	}
	if a.Query == "" {
		return false
	}
	found, _ := regexp.MatchString(`(?i)(^|[^\pL\pN_])`+regexp.QuoteMeta(table.Table)+`($|[^\pL\pN_])`, a.Query)
	return found
}

// Locks reports whether a write keeps another access waiting, whichever tables they use.
func (a Access) Locks(other Access) bool {
	return a.Database == other.Database && strings.HasPrefix(a.Database, fileDatabase)
}
