package database

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/host/vec"
)

// Name is a table's name, as the database stores it. A Schema of "" is the connection's own.
type Name struct{ Schema, Table string }

const namePart = "(\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|[^.\"`]+)"

var (
	qualifiedName = regexp.MustCompile(`^(?:` + namePart + `\.)?` + namePart + `$`)
	plainPart     = regexp.MustCompile("^[^.\"`]+$")
)

// ParseName reads "table" or "schema.table". A part that holds a dot or a quote stands in double quotes or backticks.
func ParseName(text string) (Name, error) {
	parts := qualifiedName.FindStringSubmatch(text)
	if parts == nil || strings.ContainsRune(text, 0) {
		return Name{}, fmt.Errorf(`%q is not a table's name: write table or schema.table, with "quotes" around a part that holds a dot`, text)
	}
	return Name{unquote(parts[1]), unquote(parts[2])}, nil
}

func unquote(part string) string {
	if part == "" || plainPart.MatchString(part) {
		return part
	}
	return strings.ReplaceAll(part[1:len(part)-1], part[:1]+part[:1], part[:1])
}

// String spells the name as ParseName reads it.
func (n Name) String() string {
	return n.join(func(part string) string {
		if plainPart.MatchString(part) {
			return part
		}
		return `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	})
}

// SQL spells the name for a statement.
func (n Name) SQL(d Dialect) string { return n.join(d.Quote) }

func (n Name) join(quote func(string) string) string {
	if n.Schema == "" {
		return quote(n.Table)
	}
	return quote(n.Schema) + "." + quote(n.Table)
}

// Table is a table or a view.
type Table struct {
	Name       Name
	View       bool
	PrimaryKey []string
	Columns    []Column
	// Rows is an estimate, or -1.
	Rows int64
}

// Column is a column of a table or a query.
type Column struct {
	vec.Field
	// Native is the database's own name for the type, as DDL spells it.
	Native string
	// Select, if set, is what stands for the column in a select list, such as its quoted name with a cast.
	Select string
	// NotNull and Serial, which marks a column that a counter fills, are known only of tables.
	NotNull, Serial bool
	// Loose marks a column that may hold values of any type. Read then takes whichever plain Type it is given.
	Loose bool
	// Comparisons says which conditions on the column the database may be left to apply.
	Comparisons Comparisons
	// Odd, if set, is a condition for the rows whose value is not compared as it is read, such as a zero date that is
	// read as NULL. Comparisons does not cover them, so they are always fetched.
	Odd string
	// Detail is the driver's own.
	Detail any
}

// Comparisons says how far the database agrees with Spark when a column is compared with a Literal of its type.
type Comparisons uint8

// Each allows what those before it do.
const (
	NoComparisons Comparisons = iota
	// Nullness is IS NULL and IS NOT NULL.
	Nullness
	// Equality is = and IN, which may also be true where Spark's are not, as under a collation that ignores case.
	Equality
	// Ordering is all comparisons, with Spark's very answers.
	Ordering
)

// SchemaOf returns the names and types of columns.
func SchemaOf(columns []Column) vec.Schema {
	schema := make(vec.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Field
	}
	return schema
}

// SelectList spells columns for a SELECT that Read is given.
func SelectList(d Dialect, columns []Column) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		if list[i] = column.Select; column.Select == "" {
			list[i] = d.Quote(column.Name)
		}
	}
	return strings.Join(list, ", ")
}
