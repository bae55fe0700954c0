package pgvalue

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// PostgreSQL counts from 2000-01-01.
const (
	epochDays   = 10957
	epochMicros = epochDays * textual.MicrosPerDay
	moneyDigits = 19
	jsonbFormat = 1
)

var errMalformed = errors.New("the server sent a value that is not in its type's binary form")

func u16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }
func u32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }
func u64(b []byte) uint64 { return binary.BigEndian.Uint64(b) }

// unfit is the error for a value that the column's weft type does not have.
func unfit(what string, t vec.Type) error {
	return fmt.Errorf("%s does not fit %s: leave the row out with where, or use a query that replaces the value or casts the column to text", what, t)
}

func decodeBytes(to *vec.Builder, value []byte) error {
	to.AppendBytes(value)
	return nil
}

func decodeBool(to *vec.Builder, value []byte) error {
	if len(value) != 1 {
		return errMalformed
	}
	vec.Append(to, value[0] != 0)
	return nil
}

func decodeInt16(to *vec.Builder, value []byte) error {
	if len(value) != 2 {
		return errMalformed
	}
	vec.Append(to, int16(u16(value)))
	return nil
}

func decodeInt32(to *vec.Builder, value []byte) error {
	if len(value) != 4 {
		return errMalformed
	}
	vec.Append(to, int32(u32(value)))
	return nil
}

func decodeUint32(to *vec.Builder, value []byte) error {
	if len(value) != 4 {
		return errMalformed
	}
	vec.Append(to, int64(u32(value)))
	return nil
}

func decodeInt64(to *vec.Builder, value []byte) error {
	if len(value) != 8 {
		return errMalformed
	}
	vec.Append(to, int64(u64(value)))
	return nil
}

func decodeFloat32(to *vec.Builder, value []byte) error {
	if len(value) != 4 {
		return errMalformed
	}
	vec.Append(to, math.Float32frombits(u32(value)))
	return nil
}

func decodeFloat64(to *vec.Builder, value []byte) error {
	if len(value) != 8 {
		return errMalformed
	}
	vec.Append(to, math.Float64frombits(u64(value)))
	return nil
}

func decodeMoney(to *vec.Builder, value []byte) error {
	if len(value) != 8 {
		return errMalformed
	}
	vec.Append(to, vec.Widen(int64(u64(value))))
	return nil
}

func decodeJSONB(to *vec.Builder, value []byte) error {
	if len(value) == 0 || value[0] != jsonbFormat {
		return errMalformed
	}
	to.AppendBytes(value[1:])
	return nil
}

func decodeUUID(to *vec.Builder, value []byte) error {
	if len(value) != 16 {
		return errMalformed
	}
	text := [36]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	hex.Encode(text[0:], value[0:4])
	hex.Encode(text[9:], value[4:6])
	hex.Encode(text[14:], value[6:8])
	hex.Encode(text[19:], value[8:10])
	hex.Encode(text[24:], value[10:])
	to.AppendBytes(text[:])
	return nil
}

func infinity(negative bool) string {
	if negative {
		return "-infinity"
	}
	return "infinity"
}

func decodeDate(to *vec.Builder, value []byte) error {
	if len(value) != 4 {
		return errMalformed
	}
	days := int32(u32(value))
	if days == math.MaxInt32 || days == math.MinInt32 {
		return unfit(infinity(days < 0), to.Type())
	}
	vec.Append(to, days+epochDays)
	return nil
}

func decodeTimestamp(to *vec.Builder, value []byte) error {
	if len(value) != 8 {
		return errMalformed
	}
	switch micros := int64(u64(value)); {
	case micros == math.MaxInt64 || micros == math.MinInt64:
		return unfit(infinity(micros < 0), to.Type())
	case micros > math.MaxInt64-epochMicros:
		return unfit("a time after 294247-01-10", to.Type())
	default:
		vec.Append(to, micros+epochMicros)
		return nil
	}
}

func decodeTime(to *vec.Builder, value []byte) error {
	if len(value) != 8 || u64(value) > textual.MicrosPerDay {
		return errMalformed
	}
	if u64(value) == textual.MicrosPerDay {
		to.AppendString("24:00:00")
		return nil
	}
	var room [32]byte
	to.AppendBytes(appendClock(room[:0], int64(u64(value))))
	return nil
}

func decodeInterval(to *vec.Builder, value []byte) error {
	if len(value) != 16 {
		return errMalformed
	}
	switch span := (vec.Interval{Micros: int64(u64(value)), Days: int32(u32(value[8:])), Months: int32(u32(value[12:]))}); span {
	case vec.Interval{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64},
		vec.Interval{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}:
		to.AppendString(infinity(span.Days < 0))
	default:
		var room [128]byte
		to.AppendBytes(textual.AppendCalendar(room[:0], span))
	}
	return nil
}

// decodeField adds the value that data starts with, after its length, and returns the rest.
func decodeField(to *vec.Builder, decode Decoder, data []byte) ([]byte, error) {
	if len(data) < 4 {
		return nil, errMalformed
	}
	size, data := int(int32(u32(data))), data[4:]
	if size < 0 {
		to.AppendNull()
		return data, nil
	} else if size > len(data) {
		return nil, errMalformed
	}
	return data[size:], decode(to, data[:size])
}

func arrayDecoder(element Decoder) Decoder {
	const header, dimension = 12, 8
	return func(to *vec.Builder, value []byte) (err error) {
		if len(value) < header {
			return errMalformed
		}
		switch dimensions := u32(value); {
		case dimensions == 0:
			to.EndRow()
			return nil
		case dimensions > 1:
			return unfit(fmt.Sprintf("an array of %d dimensions", dimensions), to.Type())
		case len(value) < header+dimension:
			return errMalformed
		}
		count, first := u32(value[header:]), int32(u32(value[header+4:]))
		if first != 1 {
			return unfit(fmt.Sprintf("an array whose first index is %d", first), to.Type())
		}
		for value = value[header+dimension:]; count > 0; count-- {
			if value, err = decodeField(to.Child(0), element, value); err != nil {
				return err
			}
		}
		to.EndRow()
		return nil
	}
}
