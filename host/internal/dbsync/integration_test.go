//go:build integration

package dbsync_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/database/postgrestest"
)

func TestIntegrationPostgres(t *testing.T) {
	url := postgrestest.Start(t).URL
	scenarios(t, url)
	t.Run("no rights to DDL", func(t *testing.T) {
		admin := newSite(t, url)
		admin.sql("CREATE ROLE loader LOGIN PASSWORD '"+postgrestest.Password+"'", "CREATE SCHEMA app", "CREATE SCHEMA work AUTHORIZATION loader",
			"CREATE TABLE app.places (no serial PRIMARY KEY, id int UNIQUE, v text)", "GRANT USAGE ON SCHEMA app TO loader",
			"GRANT SELECT, INSERT, UPDATE, DELETE ON app.places TO loader", "GRANT USAGE ON app.places_no_seq TO loader")
		stagesElsewhere(newSite(t, strings.Replace(url, "//weft:", "//loader:", 1)))
	})
}

// stagesElsewhere writes app.places as a role that may create tables only in the schema "work".
func stagesElsewhere(s *site) {
	const keys = byID + "managed = 'user_without_data';"
	s.table = "app.places"
	s.refuses(keys, pairs+"1,a\n", "staging_schema")
	s.check(s.run(keys+"staging_schema = 'work'", pairs+"1,a\n"))
	s.check(s.run(keys+"staging_schema = 'work'", pairs+"1,b\n2,c\n"))
	s.refuses(keys, pairs+"1,a\n", `kept in work.weft_state`)
	s.holds("no,id,v\n1,1,b\n2,2,c")
}
