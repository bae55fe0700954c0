// Package postgres reads and writes PostgreSQL by COPY.
package postgres

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgvalue"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const (
	connectTimeout = 30 * time.Second
	closeTimeout   = 5 * time.Second
	receiveBytes   = 128 << 10
)

// Driver opens postgres:// URLs.
func Driver() database.Driver {
	return database.Driver{Schemes: []string{"postgres", "postgresql"}, Open: open}
}

type server struct {
	config *pgconn.Config
	// spare is the connection of the last transaction that only read, for the next one.
	spare atomic.Pointer[pgconn.PgConn]
}

func open(given database.Config) (database.Database, error) {
	config, err := pgconn.ParseConfig(normalURL(given))
	if err != nil {
		return nil, withoutURL(err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "weft"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, receiveBytes), w)
	}
	return &server{config: config}, nil
}

// normalURL puts the scheme in lower case, and starts the paths of files at the root.
func normalURL(config database.Config) string {
	_, rest, _ := strings.Cut(config.URL, ":")
	address, query, hasQuery := strings.Cut("postgres://"+strings.TrimPrefix(rest, "//"), "?")
	if !hasQuery {
		return address
	}
	settings := strings.Split(query, "&")
	for i, setting := range settings {
		key, escaped, _ := strings.Cut(setting, "=")
		path, err := url.PathUnescape(escaped)
		isFile := key == "sslrootcert" && path != "system" || key == "sslcert" || key == "sslkey" || key == "passfile"
		if isFile && err == nil && path != "" && !filepath.IsAbs(path) {
			settings[i] = key + "=" + strings.ReplaceAll(url.QueryEscape(filepath.Join(config.Root, path)), "+", "%20")
		}
	}
	return address + "?" + strings.Join(settings, "&")
}

// withoutURL keeps a cause only if it cannot quote a piece of a password that was taken for something else.
func withoutURL(err error) error {
	var parse *pgconn.ParseConfigError
	if errors.As(err, &parse) && strings.Contains(err.Error(), "failed to configure TLS") {
		return fmt.Errorf("the URL's TLS settings are not valid: %w", parse.Unwrap())
	}
	return errors.New("the URL is not valid: write postgres://user:password@host:port/database?setting=value, " +
		"with %40 for @, %2F for /, %3F for ? and %25 for % in a password")
}

func (*server) Name() string { return "postgres" }

func (*server) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Fold leaves letters outside ASCII alone, as the server does.
func (*server) Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

func (*server) Literal(value *vec.Column) (string, error) { return pgvalue.Literal(value) }

func (*server) ColumnType(t vec.Type, _ bool) (string, error) { return pgvalue.ColumnType(t) }

func (*server) DatePart(part, expression string) string {
	return fmt.Sprintf("CASE WHEN isfinite(%[2]s) THEN CAST(EXTRACT(%[1]s FROM %[2]s) AS integer) END", part, expression)
}
