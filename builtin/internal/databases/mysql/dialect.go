package mysql

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

const (
	maxScale = 30
	// exactText compares by bytes, trailing spaces included. Each server takes the other's collation for a comment.
	exactText = " CHARACTER SET utf8mb4 /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */"
	// firstDay and lastDay are 0001-01-01 and 9999-12-31.
	firstDay, lastDay = -719162, 2932896
)

type dialect struct{}

func (dialect) Name() string             { return "mysql" }
func (dialect) Fold(name string) string  { return name }
func (dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (dialect) DatePart(part, expression string) string {
	return "EXTRACT(" + strings.ToUpper(part) + " FROM " + expression + ")"
}

func (dialect) ColumnType(t vec.Type, key bool) (string, error) {
	switch {
	case t.Kind == vec.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale), nil
	case key && t.Kind == vec.Binary:
		return "VARBINARY(255)", nil
	case key && (t.Kind == vec.String || t.Kind == vec.Void):
		return "VARCHAR(255)" + exactText, nil
	}
	name, ok := map[vec.Kind]string{
		vec.Bool: "BIT(1)", vec.Int8: "TINYINT", vec.Int16: "SMALLINT", vec.Int32: "INT", vec.Int64: "BIGINT",
		vec.Float32: "FLOAT", vec.Float64: "DOUBLE", vec.Void: "LONGTEXT" + exactText, vec.String: "LONGTEXT" + exactText,
		vec.Binary: "LONGBLOB", vec.Date: "DATE", vec.TimestampNTZ: "DATETIME(6)",
		vec.Timestamp: "DATETIME(6)" + utcSuffix, // a TIMESTAMP holds only the years 1970 to 2038
	}[t.Kind]
	if !ok {
		return "", noTypeError(t)
	}
	return name, nil
}

func noTypeError(t vec.Type) error {
	return fmt.Errorf("MySQL has no type for %s: make it a string, with to_json or cast", t)
}

func (dialect) Literal(value *vec.Column) (string, error) {
	if value.IsNull(0) {
		return "NULL", nil
	}
	text, ok := spellerOf(value)(nil, 0)
	if !ok {
		return "", fmt.Errorf("MySQL cannot hold the %s %s", value.Type, value.Text(0))
	}
	return string(text), nil
}

// speller appends the literal of a row that is not NULL, and reports whether there is one.
type speller func(dst []byte, row int) ([]byte, bool)

func spellerOf(c *vec.Column) speller {
	switch c.Type.Kind {
	case vec.Bool:
		return spellEach(c, func(dst []byte, v bool) ([]byte, bool) {
			if v {
				return append(dst, '1'), true
			}
			return append(dst, '0'), true
		})
	case vec.Int8:
		return spellEach(c, spellInteger[int8])
	case vec.Int16:
		return spellEach(c, spellInteger[int16])
	case vec.Int32:
		return spellEach(c, spellInteger[int32])
	case vec.Int64:
		return spellEach(c, spellInteger[int64])
	case vec.Float32:
		return spellEach(c, spellFloat[float32])
	case vec.Float64:
		return spellEach(c, spellFloat[float64])
	case vec.Decimal:
		if c.Type.IsWide() {
			return spellEach(c, func(dst []byte, v vec.Int128) ([]byte, bool) { return v.AppendDecimal(dst, c.Type.Scale), true })
		}
		return spellEach(c, func(dst []byte, v int64) ([]byte, bool) { return vec.Widen(v).AppendDecimal(dst, c.Type.Scale), true })
	case vec.Date:
		return spellEach(c, func(dst []byte, days int32) ([]byte, bool) {
			return append(textual.AppendDate(append(dst, '\''), days), '\''), days >= firstDay && days <= lastDay
		})
	case vec.Timestamp, vec.TimestampNTZ:
		return spellEach(c, func(dst []byte, micros int64) ([]byte, bool) {
			days, _ := textual.FloorDiv(micros, textual.MicrosPerDay)
			return time.UnixMicro(micros).UTC().AppendFormat(dst, "'2006-01-02 15:04:05.999999'"), days >= firstDay && days <= lastDay
		})
	case vec.String:
		values := c.Strings()
		return func(dst []byte, row int) ([]byte, bool) { return spellString(dst, values.Bytes(row)) }
	case vec.Binary:
		values := c.Strings()
		return func(dst []byte, row int) ([]byte, bool) {
			return append(hex.AppendEncode(append(dst, "x'"...), values.Bytes(row)), '\''), true
		}
	}
	return func(dst []byte, _ int) ([]byte, bool) { return dst, false }
}

func spellEach[T vec.Fixed](c *vec.Column, spell func([]byte, T) ([]byte, bool)) speller {
	values := vec.Values[T](c)
	return func(dst []byte, row int) ([]byte, bool) { return spell(dst, values[row]) }
}

func spellInteger[T int8 | int16 | int32 | int64](dst []byte, v T) ([]byte, bool) {
	return strconv.AppendInt(dst, int64(v), 10), true
}

// spellFloat widens a float, as the server does to compare one.
func spellFloat[T float32 | float64](dst []byte, v T) ([]byte, bool) {
	return strconv.AppendFloat(dst, float64(v), 'e', -1, 64), math.Abs(float64(v)) <= math.MaxFloat64
}

// spellString doubles quotes, so that the text cannot end early whatever the mode.
func spellString(dst, text []byte) ([]byte, bool) {
	dst = append(dst, '\'')
	for _, c := range text {
		switch c {
		case '\'', '\\':
			dst = append(dst, c, c)
		case 0:
			dst = append(dst, '\\', '0')
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '\''), utf8.Valid(text)
}
