package iceberg_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/weft/weft/builtin/internal/tables/iceberg"
	"github.com/weft/weft/host/table"
)

// restServer keeps one table, and leaves requirements and updates to iceberg-go.
func restServer(t *testing.T) string {
	var mu sync.Mutex
	var current icetable.Metadata
	const self = "/v1/lake/namespaces/s/tables/t"
	reply := func(w http.ResponseWriter, status int, body any) {
		w.WriteHeader(status)
		check(json.NewEncoder(w).Encode(body))
	}
	type object = map[string]any
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch route := r.Method + " " + r.URL.Path; {
		case route == "POST /v1/oauth/tokens" && r.FormValue("client_secret") == "sesame":
			reply(w, http.StatusOK, object{"access_token": "granted"})
		case r.Header.Get("Authorization") != "Bearer granted":
			reply(w, http.StatusUnauthorized, object{"error": object{"message": "bad " + r.Header.Get("Authorization")}})
		case route == "GET /v1/config":
			reply(w, http.StatusOK, object{"overrides": object{"prefix": r.FormValue("warehouse")}})
		case route == "POST /v1/lake/namespaces", route == "POST /v1/lake/namespaces/s/tables":
			reply(w, http.StatusOK, object{})
		case route == "GET "+self && current != nil:
			reply(w, http.StatusOK, object{"metadata-location": current.Location() + "/metadata/00001-a.metadata.json", "metadata": current})
		case route == "DELETE "+self:
			current = nil
		case route == "POST "+self:
			next, status, err := applyCommit(current, r)
			if err != nil {
				reply(w, status, object{"error": object{"message": err.Error()}})
				return
			}
			current = next
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func applyCommit(current icetable.Metadata, r *http.Request) (icetable.Metadata, int, error) {
	var commit struct {
		Requirements icetable.Requirements
		Updates      icetable.Updates
	}
	if err := json.NewDecoder(r.Body).Decode(&commit); err != nil {
		return nil, http.StatusBadRequest, err
	}
	for _, requirement := range commit.Requirements {
		if err := requirement.Validate(current); err != nil {
			return nil, http.StatusConflict, err
		}
	}
	builder := must(icetable.NewMetadataBuilder(2))
	if current != nil {
		builder = must(icetable.MetadataBuilderFromBase(current, ""))
	}
	for _, update := range commit.Updates {
		if err := update.Apply(builder); err != nil {
			return nil, http.StatusBadRequest, err
		}
	}
	next, err := builder.Build()
	return next, http.StatusBadRequest, err
}

func TestLifeCycleOverREST(t *testing.T) {
	inCatalog(t, map[string]string{"iceberg_catalog": restServer(t), "iceberg_catalog_name": "lake", "iceberg_credential": "me:sesame"})
}

func TestARefusedTokenIsNotShown(t *testing.T) {
	f := open(t, iceberg.Format(), t.TempDir(), "s.t", map[string]string{"iceberg_catalog": restServer(t), "iceberg_token": "hush"})
	_, err := f.Snapshot(ctx, table.Latest)
	if f.refuses(err, "401"); strings.Contains(err.Error(), "hush") {
		t.Error(err)
	}
}
