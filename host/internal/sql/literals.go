package sql

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/weft/weft/host/vec"
)

// strings reads string literals that stand side by side, as one.
func (p *parser) strings() string {
	if p.token.kind != stringToken {
		p.expected("a string")
	}
	var text strings.Builder
	for p.token.kind == stringToken {
		text.WriteString(p.next().text)
	}
	return text.String()
}

func (p *parser) typedLiteral() *node {
	keyword := p.next()
	text := p.strings()
	switch {
	case keyword.is("time"):
		p.failAt(keyword, "the TIME type is not supported")
	case keyword.is("x"):
		data, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
		if err != nil {
			p.fail(keyword.start, p.last, "a binary literal holds only hexadecimal digits")
		}
		return p.literal(keyword.start, vec.Binary.Type(), data)
	}
	n := p.node(typedNode, keyword.start)
	n.name, n.target = text, vec.Timestamp.Type()
	if keyword.is("date") {
		n.target = vec.Date.Type()
	} else if keyword.is("timestamp_ntz") {
		n.target = vec.TimestampNTZ.Type()
	}
	return n
}

// number reads a number. The sign is part of it, so that the least int is an int.
func (p *parser) number(start int, sign string) *node {
	t := p.next()
	kind, value, err := numberValue(sign + strings.ToLower(t.text))
	if err != nil {
		p.fail(start, t.end, "the number %.50s %w", sign+t.text, err)
		return p.null(start)
	}
	return p.literal(start, kind, value)
}

var errMalformed = errors.New("is malformed")

func numberValue(text string) (vec.Type, any, error) {
	digits := strings.TrimRight(text, "bdflsy")
	switch suffix := text[len(digits):]; {
	case suffix == "y":
		return integerValue(digits, vec.Int8)
	case suffix == "s":
		return integerValue(digits, vec.Int16)
	case suffix == "l":
		return integerValue(digits, vec.Int64)
	case suffix == "f":
		value, err := strconv.ParseFloat(digits, 32)
		return vec.Float32.Type(), float32(value), numberError(err, vec.Float32)
	case suffix == "d" || suffix == "" && strings.Contains(digits, "e"):
		value, err := strconv.ParseFloat(digits, 64)
		return vec.Float64.Type(), value, numberError(err, vec.Float64)
	case suffix == "bd":
		return decimalValue(digits)
	case suffix != "":
		return vec.Type{}, nil, errMalformed
	}
	for _, kind := range []vec.Kind{vec.Int32, vec.Int64} {
		if t, value, err := integerValue(digits, kind); err == nil {
			return t, value, nil
		}
	}
	return decimalValue(digits)
}

func numberError(err error, kind vec.Kind) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("is outside the range of %s", kind)
	}
	return errMalformed
}

func integerValue(digits string, kind vec.Kind) (vec.Type, any, error) {
	value, err := strconv.ParseInt(digits, 10, 8*kind.Type().Width())
	return kind.Type(), int(value), numberError(err, kind)
}

func decimalValue(text string) (vec.Type, any, error) {
	text, negative := strings.CutPrefix(text, "-")
	mantissa, exponent, hasExponent := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, scale := strings.TrimLeft(whole+fraction, "0"), len(fraction)
	if digitsLength(digits) != len(digits) {
		return vec.Type{}, nil, errMalformed
	}
	if hasExponent {
		shift, err := strconv.ParseInt(exponent, 10, 16)
		if err != nil {
			return vec.Type{}, nil, numberError(err, vec.Decimal)
		}
		scale -= int(shift)
	}
	if scale < 0 {
		digits, scale = digits+strings.Repeat("0", -scale), 0
	}
	t := vec.DecimalOf(max(len(digits), scale, 1), scale)
	if t.Precision > vec.MaxPrecision {
		return t, nil, fmt.Errorf("has more than %d digits", vec.MaxPrecision)
	}
	unscaled, _ := new(big.Int).SetString("0"+digits, 10)
	if negative {
		unscaled.Neg(unscaled)
	}
	if !t.IsWide() {
		return t, unscaled.Int64(), nil
	}
	wide, _ := vec.Int128FromBig(unscaled)
	return t, wide, nil
}
