package mysql

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

// utcComment marks a DATETIME that holds instants.
const (
	utcComment = "weft: UTC"
	utcSuffix  = " COMMENT '" + utcComment + "'"
)

var nativeForm = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:, ?(\d+))?\))?`)

// native is a column's type, taken apart.
type native struct {
	text, name string
	// size and scale are the numbers in brackets, or -1.
	size, scale int
	unsigned    bool
}

func parseNative(text string) native {
	parts := nativeForm.FindStringSubmatch(text)
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return -1
	}
	return native{text, strings.ToLower(parts[1]), number(parts[2]), number(parts[3]), strings.Contains(strings.ToLower(text), "unsigned")}
}

// weftType returns the type that holds every value, and how far the server compares them as Spark does.
func (n native) weftType() (vec.Type, database.Comparisons) {
	switch n.name {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		return n.integerType(), database.Ordering
	case "bit":
		if n.size == 1 {
			return vec.Bool.Type(), database.Ordering
		} else if n.size > 1 && n.size < 64 {
			return vec.Int64.Type(), database.Nullness
		}
		return vec.DecimalOf(20, 0), database.Nullness
	case "year": // the server takes 24 for 2024
		return vec.Int16.Type(), database.Nullness
	case "decimal":
		if digits := max(n.size, n.scale, 1); digits <= vec.MaxPrecision {
			return vec.DecimalOf(digits, max(n.scale, 0)), database.Ordering
		}
	case "float", "double":
		t := map[string]vec.Kind{"float": vec.Float32, "double": vec.Float64}[n.name].Type()
		if n.scale >= 0 { // the server compares these to so many places
			return t, database.Nullness
		}
		return t, database.Ordering
	case "date":
		return vec.Date.Type(), database.Ordering
	case "datetime", "timestamp":
		if n.name == "timestamp" || strings.HasSuffix(n.text, utcSuffix) {
			return vec.Timestamp.Type(), database.Ordering
		}
		return vec.TimestampNTZ.Type(), database.Ordering
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext":
		if strings.Contains(n.text, "utf8mb4") { // another character set refuses a literal that it cannot hold
			return vec.String.Type(), database.Equality
		}
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return vec.Binary.Type(), database.Ordering
	case "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection",
		"geomcollection", "vector":
		return vec.Binary.Type(), database.Nullness
	}
	return vec.String.Type(), database.Nullness
}

func (n native) integerType() vec.Type {
	kind := map[string]vec.Kind{"tinyint": vec.Int8, "smallint": vec.Int16, "mediumint": vec.Int32, "int": vec.Int32, "bigint": vec.Int64}[n.name]
	switch {
	case !n.unsigned || n.name == "mediumint":
		return kind.Type()
	case kind == vec.Int64:
		return vec.DecimalOf(20, 0)
	}
	return (kind + 1).Type()
}

func (d *server) column(name, nativeType string) database.Column {
	n, column := parseNative(nativeType), database.Column{Field: vec.Field{Name: name}, Native: nativeType}
	column.Type, column.Comparisons = n.weftType()
	column.Loose = isMoment(column.Type.Kind) || column.Type.Kind == vec.String // a date may be no date, and text no UTF-8
	switch n.name {
	case "bit": // it comes as bytes or as digits, by the query's plan
		column.Select = "CAST(" + d.Quote(name) + " AS UNSIGNED)"
	case "date", "datetime", "timestamp":
		if d.zeroIsNull {
			column.Odd = d.Quote(name) + " = '0000-00-00'"
		}
	}
	return column
}
