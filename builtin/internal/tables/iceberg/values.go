package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/weft/weft/host/vec"
)

// integerOf returns a whole number as a value of a type, if it fits.
func integerOf(t vec.Type, n int64) (any, bool) {
	switch t.Kind {
	case vec.Int8:
		return int8(n), n == int64(int8(n))
	case vec.Int16:
		return int16(n), n == int64(int16(n))
	case vec.Int32, vec.Date:
		return int32(n), n == int64(int32(n))
	}
	return n, t.Kind == vec.Int64 || t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ
}

func floatOf(t vec.Type, f float64) (any, bool) {
	if t.Kind == vec.Float32 {
		return float32(f), true
	}
	return f, t.Kind == vec.Float64
}

// decodeBound reads Iceberg's binary form of one value, perhaps written before its column was widened.
func decodeBound(t vec.Type, data []byte) (any, bool) {
	switch {
	case t.Kind == vec.String:
		return string(data), true
	case t.Kind == vec.Binary:
		return data, true
	case t.Kind == vec.Bool:
		return len(data) == 1 && data[0] != 0, len(data) == 1
	case t.Kind == vec.Decimal:
		return decodeDecimal(t, data)
	case t.IsFloat() && len(data) == 4:
		return floatOf(t, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
	case t.IsFloat() && len(data) == 8:
		return floatOf(t, math.Float64frombits(binary.LittleEndian.Uint64(data)))
	case len(data) == 4 && t.Kind != vec.Timestamp && t.Kind != vec.TimestampNTZ:
		return integerOf(t, int64(int32(binary.LittleEndian.Uint32(data))))
	case len(data) == 8:
		return integerOf(t, int64(binary.LittleEndian.Uint64(data)))
	}
	return nil, false
}

func decodeDecimal(t vec.Type, data []byte) (any, bool) {
	if len(data) == 0 {
		return nil, false
	}
	n := new(big.Int).SetBytes(data)
	if data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	if t.IsWide() {
		return vec.Int128FromBig(n)
	}
	return n.Int64(), n.IsInt64()
}

// encodeDecimal returns the shortest big-endian two's complement of an unscaled value.
func encodeDecimal(value any) []byte {
	wide, ok := value.(vec.Int128)
	if !ok {
		wide = vec.Widen(value.(int64))
	}
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(wide.Hi)), wide.Lo)
	for len(data) > 1 && (data[0] == 0 && data[1] < 0x80 || data[0] == 0xff && data[1] >= 0x80) {
		data = data[1:]
	}
	return data
}

// encodeBound returns the binary form of a bound, or nil if there is none to write.
func encodeBound(bound *vec.Column) []byte {
	if bound == nil || bound.IsNull(0) {
		return nil
	}
	value := bound.Value(0)
	switch bound.Type.Kind {
	case vec.Decimal:
		return encodeDecimal(value)
	case vec.String:
		if !utf8.ValidString(value.(string)) {
			return nil
		}
		return append([]byte{}, value.(string)...)
	case vec.Binary:
		return value.([]byte)
	}
	data, err := binary.Append(nil, binary.LittleEndian, widened(value))
	if err != nil {
		return nil
	}
	return data
}

// withZero gives a float bound of zero a sign. weft's two zeros are equal, but Iceberg puts -0 before +0.
func withZero(bound *vec.Column, sign float64) *vec.Column {
	if bound == nil || !bound.Type.IsFloat() || bound.Value(0) != float32(0) && bound.Value(0) != float64(0) {
		return bound
	}
	zero, _ := floatOf(bound.Type, math.Copysign(0, sign))
	return vec.Of(bound.Type, zero)
}

func widened(value any) any {
	switch v := value.(type) {
	case int8:
		return int32(v)
	case int16:
		return int32(v)
	}
	return value
}

// toPartition returns a value as manifests take it.
func toPartition(t vec.Type, value any) (any, error) {
	if value == nil {
		return nil, nil
	}
	switch t.Kind {
	case vec.Date:
		return ice.Date(value.(int32)), nil
	case vec.Timestamp, vec.TimestampNTZ:
		return ice.Timestamp(value.(int64)), nil
	case vec.Decimal:
		literal, err := ice.LiteralFromBytes(ice.DecimalTypeOf(t.Precision, t.Scale), encodeDecimal(value))
		if err != nil {
			return nil, err
		}
		return literal.Any(), nil
	}
	return widened(value), nil
}

// fromPartition returns a manifest's partition value as a value of a column's type.
func fromPartition(t vec.Type, value any) (any, error) {
	var result any
	var ok bool
	switch v := value.(type) {
	case nil:
		return nil, nil
	case bool:
		result, ok = v, t.Kind == vec.Bool
	case string:
		result, ok = v, t.Kind == vec.String
	case uuid.UUID:
		result, ok = v.String(), t.Kind == vec.String
	case []byte:
		result, ok = decodeBound(t, v)
	case int:
		result, ok = integerOf(t, int64(v))
	case int32:
		result, ok = integerOf(t, int64(v))
	case int64:
		result, ok = integerOf(t, v)
	case ice.Date:
		result, ok = int32(v), t.Kind == vec.Date
	case ice.Timestamp:
		result, ok = integerOf(t, int64(v))
	case float32:
		result, ok = floatOf(t, float64(v))
	case float64:
		result, ok = floatOf(t, v)
	case ice.Decimal:
		return fromPartition(t, ice.DecimalLiteral(v))
	case ice.DecimalLiteral:
		result, ok = decodeDecimal(t, encodeDecimal(vec.Int128{Lo: v.Val.LowBits(), Hi: v.Val.HighBits()}))
		ok = ok && t.Kind == vec.Decimal
	}
	if !ok {
		return nil, fmt.Errorf("the partition value %v is no %s", value, t)
	}
	return result, nil
}

func isNaN(value any) bool {
	switch f := value.(type) {
	case float32:
		return math.IsNaN(float64(f))
	case float64:
		return math.IsNaN(f)
	}
	return false
}
