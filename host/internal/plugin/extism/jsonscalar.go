package extism

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/vec"
)

// exactNumber is bounded, so that exact arithmetic on it is quick.
var exactNumber = lazy.Regexp(`^-?\d{1,400}(\.\d{1,400})?([eE][-+]?\d{1,3})?$`)

// scalarOf converts a JSON value other than null to the form that vec.Builder.AppendValue takes.
func scalarOf(t vec.Type, raw []byte) (any, error) {
	text, isString := string(raw), raw[0] == '"'
	if isString {
		if err := json.Unmarshal(raw, &text); err != nil {
			return nil, err
		}
	}
	var value any
	var fits bool
	switch {
	case t.Kind == vec.String:
		return text, nil
	case t.Kind == vec.Bool:
		value, fits = text == "true", !isString && (text == "true" || text == "false")
	case t.IsInteger():
		value, fits = integerOf(t, text)
	case t.IsFloat():
		value, fits = floatOf(t, text)
	case t.Kind == vec.Decimal:
		value, fits = decimalOf(t, text)
	case t.Kind == vec.Binary:
		decoded, err := base64.StdEncoding.DecodeString(text)
		value, fits = decoded, isString && err == nil
	default:
		value, fits = timeOf(t, text)
	}
	if !fits {
		return nil, misfit(t, raw)
	}
	return value, nil
}

func rationalOf(text string) (*big.Rat, bool) {
	if !exactNumber().MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

func integerOf(t vec.Type, text string) (any, bool) {
	if strings.ContainsAny(text, ".eE") {
		if number, ok := rationalOf(text); ok && number.IsInt() {
			text = number.Num().String()
		}
	}
	value, err := strconv.ParseInt(text, 10, 8*t.Width())
	switch t.Kind {
	case vec.Int8:
		return int8(value), err == nil
	case vec.Int16:
		return int16(value), err == nil
	case vec.Int32:
		return int32(value), err == nil
	}
	return value, err == nil
}

func floatOf(t vec.Type, text string) (any, bool) {
	value, err := strconv.ParseFloat(text, 8*t.Width())
	if t.Kind == vec.Float32 {
		return float32(value), err == nil
	}
	return value, err == nil
}

// decimalOf rounds half away from zero, as a cast does.
func decimalOf(t vec.Type, text string) (any, bool) {
	number, ok := rationalOf(text)
	if !ok {
		return nil, false
	}
	digits := strings.Replace(number.FloatString(t.Scale), ".", "", 1)
	if len(strings.TrimLeft(digits, "-0")) > t.Precision {
		return nil, false
	}
	unscaled, _ := new(big.Int).SetString(digits, 10)
	if t.IsWide() {
		return vec.Int128FromBig(unscaled)
	}
	return unscaled.Int64(), true
}

func timeOf(t vec.Type, text string) (any, bool) {
	switch t.Kind {
	case vec.Date:
		day, err := time.Parse(time.DateOnly, text)
		return int32(day.Unix() / secondsPerDay), err == nil
	case vec.Timestamp:
		instant, err := time.Parse(time.RFC3339Nano, text)
		return instant.UnixMicro(), err == nil
	case vec.TimestampNTZ:
		local, err := time.Parse(localLayout, text)
		return local.UnixMicro(), err == nil
	}
	return nil, false
}

// misfit does not quote the value, of which a piece could be a secret that is no longer known for one.
func misfit(t vec.Type, text []byte) error {
	form := map[vec.Kind]string{
		vec.Binary: ", which is written in base64", vec.Date: `, which is written as "2024-01-31"`,
		vec.Timestamp: `, which is written as "2024-01-31T12:00:00Z"`, vec.TimestampNTZ: `, which is written as "2024-01-31T12:00:00"`,
	}[t.Kind]
	return fmt.Errorf("%s does not fit the type %s%s", sortOf(text), t, form)
}

func sortOf(text []byte) string {
	switch text[0] {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f', 'n':
		return string(text)
	}
	return "a number"
}
