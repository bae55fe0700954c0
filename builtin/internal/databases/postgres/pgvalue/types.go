// Package pgvalue maps PostgreSQL's types to weft's, and converts values and COPY streams between the two.
package pgvalue

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/host/vec"
)

const moneyOID = 790

// Decoder adds one value, not NULL and in PostgreSQL's binary form, to a builder. After an error the builder is spoilt.
type Decoder func(to *vec.Builder, value []byte) error

// Type is a PostgreSQL type as weft sees it.
type Type struct {
	// OID is that of the type, or of the type under a domain.
	OID uint32
	// Native is the name that the server gives the type, modifier included.
	Native string
	Weft   vec.Type
	// Cast is "text" or "text[]" if weft does not know the type's binary form. The server must then cast each value to
	// that, and Decode takes the result.
	Cast   string
	Decode Decoder

	modifier int32
	// decimalComma is set for money that the server writes with one.
	decimalComma bool
	element      *Type
	// elementOID is the element's own, which may be a domain's.
	elementOID uint32
	// plainText is set if the binary form is the text.
	plainText bool
}

// Ref names a column's type as the server does in a row description or a replicated relation.
type Ref struct {
	OID      uint32
	Modifier int32
}

// Settings returns the session settings on which the text of values depends.
func Settings() map[string]string {
	return map[string]string{
		"client_encoding": "UTF8", "DateStyle": "ISO", "IntervalStyle": "postgres", "extra_float_digits": "3",
		"bytea_output": "hex", "standard_conforming_strings": "on",
	}
}

// Resolve looks types up in the server's catalog. The connection must not be one for replication.
func Resolve(ctx context.Context, conn *pgconn.PgConn, refs []Ref) ([]Type, error) {
	types, known := make([]Type, len(refs)), map[Ref]Type{}
	for i, ref := range refs {
		t, isKnown := known[ref]
		if !isKnown {
			var err error
			if t, err = resolve(ctx, conn, ref); err != nil {
				return nil, err
			}
		}
		types[i], known[ref] = t, t
	}
	return types, nil
}

const typeQuery = `select pg_catalog.format_type(oid, $2), typtype, typbasetype, typtypmod,
	case when typoutput = 'pg_catalog.array_out'::regproc then typelem else 0 end,
	pg_catalog.scale(0::money::numeric), 0::money::text like '%0,0%'
from pg_catalog.pg_type where oid = $1`

func resolve(ctx context.Context, conn *pgconn.PgConn, ref Ref) (Type, error) {
	args := [][]byte{strconv.AppendUint(nil, uint64(ref.OID), 10), strconv.AppendInt(nil, int64(ref.Modifier), 10)}
	result := conn.ExecParams(ctx, typeQuery, args, nil, nil, nil).Read()
	if result.Err != nil {
		return Type{}, result.Err
	} else if len(result.Rows) == 0 {
		return Type{}, fmt.Errorf("the type with OID %d no longer exists", ref.OID)
	}
	row := result.Rows[0]
	number := func(column int) int64 {
		n, _ := strconv.ParseInt(string(row[column]), 10, 64) // the catalog's columns are integers
		return n
	}
	var t Type
	var err error
	switch class, element := string(row[1]), uint32(number(4)); {
	case class == "d":
		t, err = resolve(ctx, conn, Ref{uint32(number(2)), int32(number(3))})
	case class == "e":
		t = Type{OID: ref.OID, Weft: vec.String.Type(), Decode: decodeBytes, plainText: true}
	case element != 0:
		t, err = resolve(ctx, conn, Ref{element, ref.Modifier})
		t = arrayOf(ref.OID, element, t)
	case ref.OID == moneyOID:
		t = Type{OID: ref.OID, Weft: vec.DecimalOf(moneyDigits, int(number(5))), Decode: decodeMoney, decimalComma: string(row[6]) == "t"}
	default:
		t = scalar(ref)
		t.modifier = ref.Modifier
	}
	t.Native = string(row[0])
	return t, err
}

func asText(oid uint32) Type {
	return Type{OID: oid, Weft: vec.String.Type(), Cast: "text", Decode: decodeBytes}
}

func arrayOf(oid, elementOID uint32, element Type) Type {
	if element.element != nil { // of a domain over an array
		return asText(oid)
	}
	t := Type{OID: oid, Weft: vec.ArrayOf(element.Weft), Decode: arrayDecoder(element.Decode), element: &element, elementOID: elementOID}
	if element.Cast != "" {
		t.Cast = "text[]"
	}
	return t
}

func scalar(ref Ref) Type {
	of := func(kind vec.Kind, decode Decoder) Type { return Type{OID: ref.OID, Weft: kind.Type(), Decode: decode} }
	switch ref.OID {
	case pgtype.BoolOID:
		return of(vec.Bool, decodeBool)
	case pgtype.Int2OID:
		return of(vec.Int16, decodeInt16)
	case pgtype.Int4OID:
		return of(vec.Int32, decodeInt32)
	case pgtype.Int8OID:
		return of(vec.Int64, decodeInt64)
	case pgtype.OIDOID:
		return of(vec.Int64, decodeUint32)
	case pgtype.Float4OID:
		return of(vec.Float32, decodeFloat32)
	case pgtype.Float8OID:
		return of(vec.Float64, decodeFloat64)
	case pgtype.NumericOID:
		if t, fits := decimalFor(ref.Modifier); fits {
			return Type{OID: ref.OID, Weft: t, Decode: decimalDecoder(t)}
		}
		return of(vec.String, decodeNumericText)
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID, pgtype.JSONOID:
		return Type{OID: ref.OID, Weft: vec.String.Type(), Decode: decodeBytes, plainText: true}
	case pgtype.JSONBOID:
		return of(vec.String, decodeJSONB)
	case pgtype.UUIDOID:
		return of(vec.String, decodeUUID)
	case pgtype.ByteaOID:
		return of(vec.Binary, decodeBytes)
	case pgtype.DateOID:
		return of(vec.Date, decodeDate)
	case pgtype.TimestampOID:
		return of(vec.TimestampNTZ, decodeTimestamp)
	case pgtype.TimestamptzOID:
		return of(vec.Timestamp, decodeTimestamp)
	case pgtype.TimeOID:
		return of(vec.String, decodeTime)
	case pgtype.IntervalOID:
		return of(vec.String, decodeInterval)
	}
	return asText(ref.OID)
}

// modifierHeader is added to the length of text and the digits of a numeric, to make their modifiers.
const modifierHeader = 4

// numericDigits reads a numeric's modifier. The scale may be negative, or above the precision.
func numericDigits(modifier int32) (precision, scale int) {
	const scaleSign = 1 << 10
	modifier -= modifierHeader
	return int(modifier >> 16), int(modifier&(2*scaleSign-1) ^ scaleSign - scaleSign)
}

// decimalFor returns the decimal that holds every number of a numeric column.
func decimalFor(modifier int32) (t vec.Type, fits bool) {
	if modifier < modifierHeader {
		return t, false
	}
	precision, scale := numericDigits(modifier)
	if scale < 0 {
		precision, scale = precision-scale, 0
	}
	if precision = max(precision, scale); precision > vec.MaxPrecision {
		return t, false
	}
	return vec.DecimalOf(precision, scale), true
}

// ColumnType returns the type of a column that holds every value of t.
func ColumnType(t vec.Type) (string, error) {
	switch t.Kind {
	case vec.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale), nil
	case vec.Array:
		if !t.Element().IsNested() {
			element, err := ColumnType(t.Element())
			return element + "[]", err
		}
	}
	name, ok := map[vec.Kind]string{
		vec.Void: "text", vec.Bool: "boolean", vec.Int8: "smallint", vec.Int16: "smallint", vec.Int32: "integer", vec.Int64: "bigint",
		vec.Float32: "real", vec.Float64: "double precision", vec.String: "text", vec.Binary: "bytea", vec.Date: "date",
		vec.Timestamp: "timestamp with time zone", vec.TimestampNTZ: "timestamp without time zone",
		vec.YearMonth: "interval", vec.DayTime: "interval", vec.Calendar: "interval",
	}[t.Kind]
	if !ok {
		return "", fmt.Errorf("PostgreSQL has no type for %s: make it text with to_json", t)
	}
	return name, nil
}

// As returns a type that reads t's values as another weft type, if that changes none. A value that does not fit is an error.
func (t Type) As(want vec.Type) (_ Type, ok bool) {
	switch {
	case t.Weft.Equal(want):
	case want.Kind == vec.String:
		return asText(t.OID), true
	case want.Kind == vec.Decimal && (t.OID == pgtype.NumericOID || t.OID == moneyOID || t.Weft.IsInteger()):
		t.Weft, t.Cast, t.Decode = want, "numeric", decimalDecoder(want)
	case want.IsInteger() && (t.OID == pgtype.NumericOID || t.Weft.IsInteger()):
		t.Weft, t.Cast, t.Decode = want, "numeric", integerDecoder(want)
	case want.Kind == vec.Float64 && t.Weft.Kind == vec.Float32:
		t.Weft, t.Cast, t.Decode = want, "double precision", decodeFloat64
	default:
		return t, false
	}
	return t, true
}
