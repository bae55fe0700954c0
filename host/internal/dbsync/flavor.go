package dbsync

import (
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/host/database"
)

// flavor is where the statements of a target differ between databases.
type flavor struct {
	// ownSchema is the expression for the connection's schema, or "" where there are no schemas.
	ownSchema string
	// tables lists the schemas and names of tables, among which are all of weft's own.
	tables string
	// exact formats a text column so that it compares byte by byte.
	exact string
	// analyze, if set, formats the statement that lets the planner know a staging table.
	analyze string
	// nameBytes and nameLetters bound a name, unless they are 0.
	nameBytes, nameLetters int
	// looseTypes says that booleans and instants may lie in columns that are read as integers and wall times.
	looseTypes bool
	// spellsFreely says that one date or number may be stored in several ways, which do not compare as equal.
	spellsFreely bool
	// mysql commits at each statement of DDL, and joins in its own syntax.
	mysql bool
}

func flavorOf(d database.Dialect) flavor {
	const tables = "SELECT CONCAT(table_schema), CONCAT(table_name) FROM information_schema.tables WHERE table_name LIKE 'weft%'"
	switch d.Name() {
	case "sqlite":
		return flavor{
			tables: "SELECT '', name FROM sqlite_master WHERE type = 'table'", exact: "%s COLLATE BINARY", looseTypes: true, spellsFreely: true,
		}
	case "mysql":
		return flavor{
			ownSchema: "DATABASE()", tables: tables, exact: "CAST(CONVERT(%s USING utf8mb4) AS BINARY)", nameLetters: 64, looseTypes: true, mysql: true,
		}
	case "postgres":
		return flavor{
			ownSchema: "CAST(current_schema AS text)", tables: tables, exact: `CAST(%s AS text) COLLATE "C"`, analyze: "ANALYZE %s", nameBytes: 63,
		}
	}
	return flavor{ownSchema: "CURRENT_SCHEMA", tables: tables, exact: "%s"}
}

// checkName refuses a name that the database would cut.
func (f flavor) checkName(name string) error {
	switch {
	case f.nameBytes > 0 && len(name) > f.nameBytes:
		return fmt.Errorf("the name %q is longer than the database's %d bytes", name, f.nameBytes)
	case f.nameLetters > 0 && utf8.RuneCountInString(name) > f.nameLetters:
		return fmt.Errorf("the name %q is longer than the database's %d characters", name, f.nameLetters)
	}
	return nil
}
