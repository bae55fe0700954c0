package sqlite

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/host/vec"
)

const (
	// realDigits is how many decimal digits a REAL always keeps.
	realDigits            = 15
	maxExactInteger int64 = 1 << 53
)

type dialect struct{}

func (dialect) Name() string             { return "sqlite" }
func (dialect) Fold(name string) string  { return name }
func (dialect) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (dialect) DatePart(part, expression string) string {
	return fmt.Sprintf("CAST(strftime('%s', %s) AS INTEGER)", map[string]string{"year": "%Y", "month": "%m", "day": "%d"}[part], expression)
}

func (dialect) ColumnType(t vec.Type, _ bool) (string, error) {
	switch {
	case t.IsInteger():
		return "BIGINT", nil // an INTEGER that is the primary key would replace NULL with a number
	case t.IsFloat():
		return "REAL", nil
	case t.Kind == vec.Decimal && t.Precision > realDigits:
		return fmt.Sprintf("DECIMAL_TEXT(%d,%d)", t.Precision, t.Scale), nil
	case t.Kind == vec.String || t.Kind == vec.Void:
		return "TEXT", nil
	case t.Kind == vec.Binary:
		return "BLOB", nil
	case t.IsNested() || t.IsInterval():
		return "", fmt.Errorf("SQLite has no type for %s: make it a string, with to_json or cast", t)
	}
	return strings.ToUpper(t.String()), nil
}

func (d dialect) Literal(value *vec.Column) (string, error) {
	native, err := d.ColumnType(value.Type, false)
	if err != nil {
		return "", err
	}
	stored, err := encode(value, 0, affinityOf(native))
	switch v := stored.(type) {
	case int64:
		return strconv.FormatInt(v, 10), err
	case float64:
		if math.IsInf(v, 0) {
			return fmt.Sprintf("%.0fe999", math.Copysign(9, v)), err
		}
		return strconv.FormatFloat(v, 'e', -1, 64), err
	case string:
		quoted := "'" + strings.ReplaceAll(v, "'", "''") + "'"
		if strings.ContainsRune(v, 0) {
			return "(" + strings.ReplaceAll(quoted, "\x00", "' || char(0) || '") + ")", err
		}
		return quoted, err
	case []byte:
		return "x'" + hex.EncodeToString(v) + "'", err
	}
	return "NULL", err
}

// affinity is what SQLite converts a column's values to, where it can.
type affinity uint8

const (
	noAffinity affinity = iota
	textAffinity
	realAffinity
	integerAffinity
	numericAffinity
)

// affinityOf follows SQLite's rules, in their order.
func affinityOf(declared string) affinity {
	switch has := func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) }; {
	case has("INT"):
		return integerAffinity
	case has("CHAR") || has("CLOB") || has("TEXT"):
		return textAffinity
	case has("BLOB") || declared == "":
		return noAffinity
	case has("REAL") || has("FLOA") || has("DOUB"): //nolint:misspell // as SQLite spells it
		return realAffinity
	}
	return numericAffinity
}

var decimalType = regexp.MustCompile(`^(?:DECIMAL|DECIMAL_TEXT|NUMERIC|NUMBER) *\( *(\d+) *(?:, *(\d+) *)?\)$`)

// declaredType is Void if only the values can tell.
func declaredType(declared string) vec.Type {
	declared = strings.ToUpper(declared)
	if match := decimalType.FindStringSubmatch(declared); match != nil {
		precision, _ := strconv.Atoi(match[1])
		if scale, _ := strconv.Atoi(match[2]); precision >= max(scale, 1) && precision <= vec.MaxPrecision {
			return vec.DecimalOf(precision, scale)
		}
	}
	switch word, _, _ := strings.Cut(declared, "("); strings.TrimSpace(word) {
	case "BOOL", "BOOLEAN":
		return vec.Bool.Type()
	case "DATE":
		return vec.Date.Type()
	case "DATETIME", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE":
		return vec.Timestamp.Type()
	case "TIMESTAMP_NTZ", "TIMESTAMP WITHOUT TIME ZONE":
		return vec.TimestampNTZ.Type()
	case "JSON", "TIME", "STRING":
		return vec.String.Type()
	case "BLOB":
		return vec.Binary.Type()
	case "POINT", "INTERVAL": // their affinity is an accident of spelling
		return vec.Void.Type()
	}
	return map[affinity]vec.Kind{integerAffinity: vec.Int64, textAffinity: vec.String, realAffinity: vec.Float64}[affinityOf(declared)].Type()
}
