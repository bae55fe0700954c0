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

	wrong := strings.Replace(server.URL, postgrestest.Password, "not-the-one", 1)
	for _, url := range []string{wrong, wrong + "&connect_timeout=soon"} {
		if _, err := opened(t, t.TempDir(), url).Tables(t.Context()); err == nil || strings.Contains(err.Error(), "not-the-one") {
			t.Errorf("got %v", err)
		}
	}
}
