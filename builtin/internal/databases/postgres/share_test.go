//go:build integration

package postgres_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/databases/dbscan"
	"github.com/weft/weft/builtin/internal/parts/partstest"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/database/postgrestest"
	"github.com/weft/weft/host/format"
)

func TestIntegrationPartsShareOneSnapshot(t *testing.T) {
	url := postgrestest.Start(t, "idle_in_transaction_session_timeout=500ms").URL
	client, executor := connect(t, url), connect(t, url)
	client.exec("CREATE TABLE t AS SELECT nullif(i, 50) AS id, 'old' AS state FROM generate_series(1, 100) i")
	columns := must(client.db.Describe(t.Context(), database.Name{Table: "t"})).Columns
	of := func(f fixture) *dbscan.Dataset {
		return &dbscan.Dataset{Database: f.db, Label: "t", From: "t", Columns: columns, Split: &dbscan.Split{Column: columns[0], Parts: 4, Function: "range"}}
	}
	held, release := context.WithCancel(t.Context())
	defer release()
	request := format.Request{Columns: []int{1}}
	keys := must(of(client).Divide(held, request, nil))
	client.exec("UPDATE t SET id = 101 - id, state = 'new'", "INSERT INTO t VALUES (7, 'new')")
	time.Sleep(600 * time.Millisecond) // past the server's timeout
	read := func(key []byte) string {
		rows, _ := partstest.Lines(t.Context(), must(of(executor).Part(t.Context(), key)), request, false)
		return strings.Join(rows, "")
	}
	var all string
	for _, key := range keys {
		all += read(key)
	}
	if len(keys) != 4 || strings.Count(all, "old") != 100 || strings.Contains(all, "new") {
		t.Errorf("%d parts gave %s", len(keys), all)
	}
	release()
	for deadline := time.Now().Add(10 * time.Second); !strings.Contains(read(keys[0]), "joining the snapshot"); {
		if time.Now().After(deadline) {
			t.Fatal("the snapshot outlives its context")
		}
	}
}
