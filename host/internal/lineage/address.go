package lineage

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"strings"
)

// Address returns the server and the database of a connection's URL, without its user, password or options. A file
// database has only the first. Path makes a local path absolute.
func Address(connection string, path func(string) string) (server, database string) {
	scheme, rest, _ := strings.Cut(connection, ":")
	if scheme = strings.ToLower(scheme); scheme == "sqlite" {
		file, _, _ := strings.Cut(rest, "?")
		return "sqlite:" + filepath.ToSlash(path(file)), ""
	}
	if scheme == "postgresql" {
		scheme = "postgres"
	}
	parsed, err := url.Parse(connection)
	if err != nil {
		return scheme + "://", ""
	}
	host := strings.ToLower(cmp.Or(parsed.Hostname(), parsed.Query().Get("host"), "localhost"))
	usual := map[string]string{"postgres": "5432", "mysql": "3306", "mariadb": "3306"}[scheme]
	if port := cmp.Or(parsed.Port(), parsed.Query().Get("port"), usual); port != "" {
		host = net.JoinHostPort(host, port)
	}
	return scheme + "://" + host, cmp.Or(strings.TrimPrefix(parsed.Path, "/"), parsed.Query().Get("dbname"))
}
