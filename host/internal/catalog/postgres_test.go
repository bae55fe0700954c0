//go:build integration && unix

package catalog

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/database/postgrestest"
)

func TestIntegrationPostgres(t *testing.T) {
	server := postgrestest.Start(t)
	testCatalog(t, t.TempDir(), server.URL)

	db, err := openPostgres(server.URL)
	must(t, err)
	_, err = db.ExecContext(t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	must(t, err)
	testReleasedCatalog(t, opened(t, t.TempDir(), server.URL), db)

	wrong := strings.Replace(server.URL, postgrestest.Password, "not-the-one", 1)
	for _, url := range []string{wrong, wrong + "&connect_timeout=soon"} {
		if _, err := opened(t, t.TempDir(), url).Tables(t.Context()); err == nil || strings.Contains(err.Error(), "not-the-one") {
			t.Errorf("got %v", err)
		}
	}
}
