package catalog

import (
	"database/sql"
	"os"
	"strings"
	"testing"
)

func TestReleasedCatalogOpens(t *testing.T) {
	c := opened(t, t.TempDir(), "")
	db, err := openSQLite(t.Context(), c.file())
	must(t, err)
	testReleasedCatalog(t, c, db)
}

// testReleasedCatalog fills and closes db, which is the catalog's empty database.
func testReleasedCatalog(t *testing.T, c *Catalog, db *sql.DB) {
	dump, err := os.ReadFile("testdata/schema1.sql")
	must(t, err)
	_, err = db.ExecContext(t.Context(), string(dump))
	must(t, err)
	must(t, db.Close())

	table, err := c.Table(t.Context(), "sales.paid_orders")
	if table == nil || table.Pipeline != "orders" || !strings.HasSuffix(table.Location, "/warehouse/sales/paid_orders") {
		t.Errorf("got %v, %v", table, err)
	}
	runs, err := c.Runs(t.Context(), RunFilter{})
	if len(runs) != 2 || !strings.Contains(runs[0].Error, "division by zero") || len(runs[1].Nodes) != 5 || runs[1].Tables[0].Inserted != 4 {
		t.Fatalf("got %v, %v", runs, err)
	}
	runs, err = c.Runs(t.Context(), RunFilter{File: "pipelines/orders.toml", Limit: 1})
	if len(runs) != 1 || runs[0].Status != "succeeded" || runs[0].Engine != "native" || runs[0].Attempt != 1 {
		t.Errorf("got %v, %v", runs, err)
	}
	for _, test := range []func(*testing.T, *Catalog){testClaims, testTokens, testLineage, testAudit} {
		test(t, c)
	}
}
