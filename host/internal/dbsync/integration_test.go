//go:build integration

package dbsync_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/database/mariadbtest"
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

func TestIntegrationMariaDB(t *testing.T) {
	url := mariadbtest.Start(t).URL
	scenarios(t, url)
	t.Run("no rights to DDL", func(t *testing.T) {
		const loader = "loader@'127.0.0.1'"
		admin := newSite(t, url)
		for _, statement := range []string{
			"CREATE USER " + loader + " IDENTIFIED BY '" + mariadbtest.Password + "'", "CREATE DATABASE app", "CREATE DATABASE work",
			"CREATE TABLE app.places (no int AUTO_INCREMENT PRIMARY KEY, id int UNIQUE, v text)", "GRANT ALL ON work.* TO " + loader,
			"GRANT SELECT, INSERT, UPDATE, DELETE ON app.places TO " + loader, "GRANT SELECT ON weft.* TO " + loader,
		} {
			admin.sql(statement)
		}
		stagesElsewhere(newSite(t, strings.Replace(url, "//weft:", "//loader:", 1)))
	})
	t.Run("no transactions", func(t *testing.T) {
		s := newSite(t, url)
		s.sql("CREATE TABLE # (id int, v text) ENGINE = MyISAM")
		s.refuses("sync = 'append';managed = 'user_with_data'", pairs, "InnoDB")
	})
}

// stagesElsewhere writes app.places as a role that may create tables only in the schema "work".
func stagesElsewhere(s *site) {
	const keys = byID + "managed = 'user_without_data';"
	s.table = "app.places"
	s.refuses(keys, pairs+"1,a\n", "staging_schema")
	s.check(s.run(keys+"staging_schema = 'work'", pairs+"1,a\n"))
	s.check(s.run(keys+"staging_schema = 'work'", pairs+"1,b\n2,c\n"))
	s.refuses(keys, pairs+"1,a\n", map[string]string{"postgres": "kept in work.weft_state", "mysql": "staging_schema"}[s.db.Name()])
	s.holds("no,id,v\n1,1,b\n2,2,c")
}
