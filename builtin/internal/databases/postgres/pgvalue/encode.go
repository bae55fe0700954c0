package pgvalue

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// binaryForm returns what writes columns of one type in the binary form of another. It is nil if the server must convert
// the values, or might round them.
func binaryForm(from vec.Type, to Type) func(*vec.Column) encoder {
	_, rounds := to.fractionDigits()
	switch {
	case from.Kind == vec.Void:
		return func(*vec.Column) encoder { return nil }
	case from.Kind == vec.Array && to.element != nil:
		if element := binaryForm(from.Element(), *to.element); element != nil {
			return func(c *vec.Column) encoder { return arrayBinary(c, to.elementOID, element(c.Child(0))) }
		}
	case from.IsInteger() && to.Weft.IsInteger() && to.OID != pgtype.OIDOID && from.Width() <= to.Weft.Width():
		return func(c *vec.Column) encoder { return integerBinary(c, to.Weft.Width()) }
	case from.Kind == vec.Decimal && to.OID == pgtype.NumericOID && to.keepsScale(from.Scale):
		return numericBinary
	case from.Kind != to.Weft.Kind || rounds:
	case to.plainText || from.Kind == vec.Binary || to.OID == pgtype.JSONBOID:
		return func(c *vec.Column) encoder { return to.checked(bytesBinary(c, to.OID == pgtype.JSONBOID)) }
	case to.OID == pgtype.UUIDOID:
		return uuidBinary
	case from.Kind == vec.Date || from.Kind == vec.Timestamp || from.Kind == vec.TimestampNTZ:
		return timeBinary
	case from.Kind == vec.Bool || from.IsFloat():
		return plainBinary
	}
	return nil
}

func integerBinary(c *vec.Column, width int) encoder {
	at := integers(c)
	return func(dst []byte, row int) ([]byte, error) {
		return binary.BigEndian.AppendUint64(dst, uint64(at(row))<<(64-8*width))[:len(dst)+width], nil
	}
}

func numericBinary(c *vec.Column) encoder {
	at := decimals(c)
	return func(dst []byte, row int) ([]byte, error) { return appendNumeric(dst, at(row), c.Type.Scale), nil }
}

func plainBinary(c *vec.Column) encoder {
	switch c.Type.Kind {
	case vec.Float32:
		return encodeEach(vec.Values[float32](c), func(dst []byte, f float32) []byte { return binary.BigEndian.AppendUint32(dst, math.Float32bits(f)) })
	case vec.Float64:
		return encodeEach(vec.Values[float64](c), func(dst []byte, f float64) []byte { return binary.BigEndian.AppendUint64(dst, math.Float64bits(f)) })
	}
	return encodeEach(c.Raw(), func(dst []byte, b byte) []byte { return append(dst, b) })
}

func bytesBinary(c *vec.Column, isJSONB bool) encoder {
	values := c.Strings()
	return func(dst []byte, row int) ([]byte, error) {
		if isJSONB {
			dst = append(dst, jsonbFormat)
		}
		return append(dst, values.Bytes(row)...), nil
	}
}

func uuidBinary(c *vec.Column) encoder {
	values := c.Strings()
	return func(dst []byte, row int) ([]byte, error) {
		text := values.Bytes(row)
		if last := len(text) - 1; last > 0 && text[0] == '{' && text[last] == '}' {
			text = text[1:last]
		}
		digits := make([]byte, 0, 32)
		for _, b := range text {
			if b != '-' {
				digits = append(digits, b)
			}
		}
		dst, err := hex.AppendDecode(dst, digits)
		if err != nil || len(digits) != 32 {
			return nil, fmt.Errorf("%s is not a UUID", c.Text(row))
		}
		return dst, nil
	}
}

func timeBinary(c *vec.Column) encoder {
	at, isDate := integers(c), c.Type.Kind == vec.Date
	return func(dst []byte, row int) ([]byte, error) {
		switch value := at(row); {
		case isDate && value >= firstDay && value <= lastDay:
			return binary.BigEndian.AppendUint32(dst, uint32(value-epochDays)), nil
		case !isDate && value >= firstDay*textual.MicrosPerDay:
			return binary.BigEndian.AppendUint64(dst, uint64(value-epochMicros)), nil
		}
		return nil, errOutOfRange
	}
}

func arrayBinary(c *vec.Column, elementOID uint32, element encoder) encoder {
	const dimensions, flags, firstIndex = 1, 0, 1
	offsets, elements := c.Offsets(), c.Child(0)
	return func(dst []byte, row int) (_ []byte, err error) {
		for _, word := range [...]uint32{dimensions, flags, elementOID, uint32(offsets[row+1] - offsets[row]), firstIndex} {
			dst = binary.BigEndian.AppendUint32(dst, word)
		}
		for i := offsets[row]; i < offsets[row+1] && err == nil; i++ {
			dst, err = appendField(dst, element, i, elements.IsNull(i))
		}
		return dst, err
	}
}

// appendField writes a value after its length, which is -1 for NULL.
func appendField(dst []byte, encode encoder, row int, isNull bool) (_ []byte, err error) {
	if dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32); isNull {
		return dst, nil
	}
	start := len(dst)
	if dst, err = encode(dst, row); err == nil {
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, err
}
