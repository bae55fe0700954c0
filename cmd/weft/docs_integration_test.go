//go:build integration && unix

package main

import (
	"slices"
	"testing"

	"github.com/weft/weft/host/database/postgrestest"
)

// TestIntegrationDocs follows the pages that have a block which needs another program.
func TestIntegrationDocs(t *testing.T) {
	for _, page := range readDocPages(t) {
		steps := slices.DeleteFunc(slices.Clone(page.blocks), func(b docBlock) bool { return !b.runs() })
		if !slices.ContainsFunc(steps, func(b docBlock) bool { return b.has("needs") }) {
			continue
		}
		t.Run(page.path, func(t *testing.T) {
			r := newReader(t, page, "WEFT_CACHE_DIR="+t.TempDir(), "SPARK_LOCAL_IP=127.0.0.1")
			if slices.ContainsFunc(steps, func(b docBlock) bool { return b.markers["needs"] == "PostgreSQL" }) {
				url := postgrestest.Start(t, "wal_level=logical").URL
				r.variables = append(r.variables, "POSTGRES_URL="+url)
				r.load("pgx", url, "postgres.sql")
			}
			r.follow(steps)
		})
	}
}
