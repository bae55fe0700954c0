package pgvalue

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/host/vec"
)

// The server rounds numbers and times to their column, and cuts trailing spaces, without a word. These checks come first.

// fractionDigits returns how many digits a column keeps after the point, if it rounds.
func (t Type) fractionDigits() (digits int, rounds bool) {
	const microsecondDigits = 6
	switch t.OID {
	case pgtype.NumericOID:
		_, scale := numericDigits(t.modifier)
		return scale, t.modifier >= modifierHeader
	case moneyOID:
		return t.Weft.Scale, true
	case pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimeOID, pgtype.TimetzOID, pgtype.IntervalOID:
		digits = int(uint16(t.modifier))
		return digits, digits < microsecondDigits
	}
	return 0, false
}

func (t Type) keepsScale(scale int) bool {
	digits, rounds := t.fractionDigits()
	return !rounds || scale <= digits
}

// neededDigits returns how far after the point the last digit that is not 0 stands, in a number or a time's seconds.
func neededDigits(text []byte, isNumber bool) int {
	exponent := 0
	if at := bytes.IndexAny(text, "eE"); isNumber && at >= 0 {
		exponent, _ = strconv.Atoi(string(bytes.TrimSpace(text[at+1:]))) // the server refuses a bad one
		text = text[:at]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	fraction = fraction[:len(fraction)-len(bytes.TrimLeft(fraction, "0123456789"))]
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) > 0 || !isNumber {
		return len(fraction) - exponent
	}
	if last := bytes.LastIndexAny(whole, "123456789"); last >= 0 {
		return -bytes.Count(whole[last:], []byte("0")) - exponent
	}
	return -1 << 20 // zero fits any scale
}

// checked adds the column's limits to an encoder of text.
func (t Type) checked(encode encoder) encoder {
	digits, rounds := t.fractionDigits()
	isNumber := t.OID == pgtype.NumericOID || t.OID == moneyOID
	cuts := t.OID == pgtype.NameOID || (t.OID == pgtype.VarcharOID || t.OID == pgtype.BPCharOID) && t.modifier >= modifierHeader
	if !rounds && !cuts {
		return encode
	}
	return func(dst []byte, row int) (_ []byte, err error) {
		start := len(dst)
		if dst, err = encode(dst, row); err != nil {
			return nil, err
		}
		switch text := dst[start:]; {
		case rounds && neededDigits(text, isNumber) > digits:
			return nil, fmt.Errorf("%s would round %.60s", t.Native, text)
		case cuts && t.isTooLong(text):
			return nil, fmt.Errorf("%.60q is too long for %s", text, t.Native)
		case t.decimalComma && bytes.IndexByte(text, '.') >= 0:
			text[bytes.IndexByte(text, '.')] = ','
		}
		return dst, nil
	}
}

func (t Type) isTooLong(text []byte) bool {
	const maxNameBytes = 63
	if t.OID == pgtype.NameOID {
		return len(text) > maxNameBytes
	}
	return utf8.RuneCount(text) > int(t.modifier-modifierHeader)
}

// takes reports whether the server either keeps the text of a weft type's values exactly, or refuses it.
func (t Type) takes(from vec.Type) bool {
	to := t.Weft
	switch {
	case from.Kind == vec.Array:
		return t.element != nil && t.element.takes(from.Element())
	case from.Kind == to.Kind || from.Kind == vec.Void || from.Kind == vec.String:
		return true
	case from.IsNumeric():
		return to.IsInteger() || to.Kind == vec.Decimal || to.Kind == vec.String || to.IsFloat() && from.IsInteger() && from.Width() < to.Width()
	case from.Kind == vec.Date:
		return to.Kind == vec.TimestampNTZ || to.Kind == vec.String
	}
	return from.Kind != vec.Binary && to.Kind == vec.String
}
