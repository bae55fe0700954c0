package failure

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/vec"
)

// ofValues words an error that a row's values caused, if it is a common one. The call is empty if it is not known.
func ofValues(f *step.Failure, call *expr.Expr) (message, hint string) {
	const tryCast = "try_cast gives NULL instead"
	p := f.Params
	switch class := classOf(f); {
	case class == "CAST_INVALID_INPUT":
		value, why := plainValue(p["expression"]), "it is malformed or out of range"
		if typeName(p["sourceType"]) != "string" {
			why = "it would overflow"
		}
		return fmt.Sprintf("cannot cast %s to %s: %s", value, typeName(p["targetType"]), why), tryCast
	case class == "CAST_OVERFLOW":
		return fmt.Sprintf("cannot cast %s to %s: it would overflow", plainValue(p["value"]), typeName(p["targetType"])), tryCast
	case class == "NUMERIC_VALUE_OUT_OF_RANGE" && call.Name == "cast":
		value := plainValue(cmp.Or(p["value"], p["originalValue"]))
		return fmt.Sprintf("cannot cast %s to decimal(%s,%s): it would overflow", value, p["precision"], p["scale"]), tryCast
	case strings.HasSuffix(class, "ARITHMETIC_OVERFLOW") || class == "NUMERIC_VALUE_OUT_OF_RANGE":
		if name := strings.TrimPrefix(call.Name, "pivot_"); name == "sum" || name == "avg" {
			hint = "on Spark a step to the total can overflow too"
		}
		return overflow(p, call), hint
	case class == "USER_RAISED_EXCEPTION":
		return cmp.Or(p["errorMessage"], "raise_error was called"), ""
	case strings.HasSuffix(class, "_BY_ZERO"):
		return "division by zero (try_divide and try_mod give NULL instead)", ""
	}
	return cmp.Or(ofCollections(f, call), ofTexts(f, call)), ""
}

func overflow(p map[string]string, call *expr.Expr) string {
	name, t := strings.TrimPrefix(call.Name, "pivot_"), call.Type
	if name != call.Name {
		t = t.Element()
	}
	switch {
	case name == "sum" || name == "avg":
		return fmt.Sprintf("%s: arithmetic overflow: the result does not fit %s; try_%[1]s gives NULL instead", name, t)
	case name == "":
		return "arithmetic overflow: a result does not fit its type"
	case t.IsInterval():
		return "the interval is out of range"
	case t.Kind == vec.Date:
		return "the date is out of range"
	case !t.IsNumeric() && t.Kind != vec.String:
		return "the timestamp is out of range"
	case p["symbol"] != "":
		return fmt.Sprintf("arithmetic overflow: %s %s %s does not fit %s", plainValue(p["value1"]), p["symbol"], plainValue(p["value2"]), t)
	}
	return fmt.Sprintf("arithmetic overflow: the result of %s does not fit %s", name, t) // Spark does not tell the operands.
}

func ofCollections(f *step.Failure, call *expr.Expr) string {
	const outside = "the index %s is out of bounds: "
	p, class := f.Params, classOf(f)
	switch {
	case class == "INVALID_ARRAY_INDEX" && call.Name == "elt":
		return fmt.Sprintf("elt: "+outside+"there are %s values", p["indexValue"], p["arraySize"])
	case class == "INVALID_ARRAY_INDEX":
		return fmt.Sprintf(outside+"the array has %s elements (get gives NULL instead)", p["indexValue"], p["arraySize"])
	case class == "INVALID_ARRAY_INDEX_IN_ELEMENT_AT":
		return fmt.Sprintf(outside+"the array has %s elements (try_element_at gives NULL instead)", p["indexValue"], p["arraySize"])
	case class == "INVALID_INDEX_OF_ZERO" && call.Name == "split_part":
		return "split_part: parts count from 1 or from -1, so 0 is not a valid index"
	case class == "INVALID_INDEX_OF_ZERO" || f.Class == "INVALID_PARAMETER_VALUE.START":
		return "the position 0 is invalid: an array's first element is at 1, and its last at -1"
	case f.Class == "INVALID_PARAMETER_VALUE.LENGTH":
		return within(call, "the length %s is negative", p["length"])
	case class == "NULL_MAP_KEY":
		return within(call, "a map's key cannot be NULL")
	case class == "DUPLICATED_MAP_KEY" && call.Type.Kind == vec.Map && call.Type.Key().Kind == vec.String:
		return within(call, "duplicate map key '%.200s'", p["key"])
	case class == "DUPLICATED_MAP_KEY":
		return within(call, "duplicate map key %.200s", p["key"])
	case class == "MAP_LENGTHS":
		return "map_from_arrays: there are not as many keys as values"
	case class == "SEQUENCE":
		if m := regexp.MustCompile(`boundaries: (\S+) to (\S+)`).FindStringSubmatch(f.Message); m == nil {
			return "sequence: the step between dates must be at least a day"
		} else if call.Name != "" && call.Type.Element().IsInteger() {
			return fmt.Sprintf("sequence: the step does not lead from %s to %s", m[1], m[2])
		}
		return "sequence: the step does not lead from the start to the stop"
	}
	return ""
}

func ofTexts(f *step.Failure, call *expr.Expr) string {
	switch p := f.Params; classOf(f) {
	case "CANNOT_PARSE_TIMESTAMP":
		m := regexp.MustCompile(`(?s)^Text '(.*)' could not be parsed`).FindStringSubmatch(p["message"])
		if m == nil {
			return within(call, "cannot read a text by its pattern: %s", p["message"])
		} else if len(call.Args) == 2 && call.Args[1].Op == expr.Literal {
			return within(call, "cannot read %.80q by the pattern %.80q", m[1], call.Args[1].Value.Value(0))
		}
		return within(call, "cannot read %.80q by its pattern", m[1])
	case "INCONSISTENT_BEHAVIOR_CROSS_VERSION", "INVALID_DATETIME_PATTERN":
		if call.Name != "" {
			return within(call, "the datetime pattern is invalid or not supported")
		}
	case "DATETIME_FIELD_OUT_OF_BOUNDS":
		return within(call, "there is no such date or time: %s", p["rangeMessage"])
	case "FINER_THAN_MICROSECONDS":
		return "timestamp_seconds: a value is finer than a microsecond"
	case "DATETIME_OVERFLOW":
		return "the timestamp is out of range"
	case "INVALID_TIMEZONE":
		return fmt.Sprintf("unknown time zone %.80q: write a region such as Europe/Paris or an offset such as +01:00", p["timeZone"])
	case "ILLEGAL_DAY_OF_WEEK":
		return fmt.Sprintf("next_day: %.40q is not a day of the week", p["string"])
	case "INVALID_FORMAT":
		if f.Class == "INVALID_FORMAT.MISMATCH_INPUT" {
			return fmt.Sprintf("to_number: %.80q does not match the format %.80q: try_to_number gives NULL instead", p["input"], p["format"])
		}
	case "MALFORMED_RECORD_IN_PARSING":
		return within(call, "FAILFAST: a text does not fit the schema")
	case "INVALID_URL":
		return fmt.Sprintf("%.60q is not valid as a URL; try_parse_url gives NULL instead", p["url"])
	case "CANNOT_DECODE_URL":
		return fmt.Sprintf("%.60q is not valid URL encoding", p["url"])
	}
	return ""
}

// within starts a message with the function's name, if that is known.
func within(call *expr.Expr, format string, args ...any) string {
	if call.Name != "" {
		return call.Name + ": " + fmt.Sprintf(format, args...)
	}
	return fmt.Sprintf(format, args...)
}

// plainValue shows one of Spark's literals as weft shows a value.
func plainValue(literal string) string {
	const longest = 200
	if strings.HasPrefix(literal, "'") {
		literal = strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace(literal)
	} else if m := regexp.MustCompile(`^(-?[\d.]+(?:E-?\d+)?)(?:[YSLD]|BD)$`).FindStringSubmatch(literal); m != nil {
		literal = m[1]
	}
	if len(literal) > longest {
		return strings.ToValidUTF8(literal[:longest], "") + "..."
	}
	return literal
}
