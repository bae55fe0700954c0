package failure

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/vec"
)

// classOf returns a failure's class without its subclass. It names some for which Spark has no lasting name.
func classOf(f *step.Failure) string {
	switch {
	case strings.Contains(f.Message, "Illegal sequence boundaries"), strings.HasPrefix(f.Message, "sequence step must be"):
		return "SEQUENCE"
	case strings.Contains(f.Message, "key array and value array of MapData"):
		return "MAP_LENGTHS"
	case f.Class == "" && strings.HasSuffix(f.Message, "Rounding necessary"):
		return "FINER_THAN_MICROSECONDS"
	case f.Class == "" && (strings.HasSuffix(f.Message, "long overflow") || strings.HasSuffix(f.Message, "integer overflow")):
		return "ARITHMETIC_OVERFLOW"
	}
	class, _, _ := strings.Cut(f.Class, ".")
	return class
}

// raisers lists the functions that can raise an error of a class.
func raisers(class string) string {
	switch class {
	case "CAST_INVALID_INPUT", "CAST_OVERFLOW":
		return "cast"
	case "DIVIDE_BY_ZERO", "REMAINDER_BY_ZERO", "INTERVAL_DIVIDED_BY_ZERO":
		return "/ % div pmod"
	case "ARITHMETIC_OVERFLOW", "BINARY_ARITHMETIC_OVERFLOW", "INTERVAL_ARITHMETIC_OVERFLOW", "NUMERIC_VALUE_OUT_OF_RANGE":
		return "+ - * / div negative abs round bround ceil floor conv cast sum avg pivot_sum pivot_avg " +
			"make_interval make_dt_interval make_ym_interval timestamp_seconds timestamp_millis"
	case "INVALID_ARRAY_INDEX", "INVALID_ARRAY_INDEX_IN_ELEMENT_AT":
		return "[] element_at elt"
	case "INVALID_INDEX_OF_ZERO":
		return "element_at try_element_at array_insert split_part"
	case "DUPLICATED_MAP_KEY", "NULL_MAP_KEY":
		return "map map_concat map_from_arrays map_from_entries transform_keys str_to_map"
	case "CANNOT_PARSE_TIMESTAMP":
		return "to_date to_timestamp to_timestamp_ntz unix_timestamp to_unix_timestamp"
	case "INVALID_DATETIME_PATTERN", "INCONSISTENT_BEHAVIOR_CROSS_VERSION":
		return raisers("CANNOT_PARSE_TIMESTAMP") + " try_to_date try_to_timestamp date_format from_unixtime"
	case "DATETIME_FIELD_OUT_OF_BOUNDS", "INVALID_FRACTION_OF_SECOND":
		return "make_date make_timestamp make_timestamp_ltz make_timestamp_ntz"
	case "INVALID_TIMEZONE":
		return "from_utc_timestamp to_utc_timestamp convert_timezone make_timestamp make_timestamp_ltz try_make_timestamp try_make_timestamp_ltz"
	}
	return map[string]string{
		"USER_RAISED_EXCEPTION": "raise_error", "SEQUENCE": "sequence", "MAP_LENGTHS": "map_from_arrays",
		"ILLEGAL_DAY_OF_WEEK": "next_day", "DATETIME_OVERFLOW": "timestampadd", "INVALID_FORMAT": "to_number",
		"MALFORMED_RECORD_IN_PARSING": "from_json from_csv", "INVALID_REGEXP_REPLACE": "regexp_replace",
		"MALFORMED_CHARACTER_CODING": "encode decode", "INVALID_URL": "parse_url", "CANNOT_DECODE_URL": "url_decode",
		"CONVERSION_INVALID_INPUT": "to_binary unbase64", "INVALID_UTF8_STRING": "validate_utf8",
		"FINER_THAN_MICROSECONDS": "timestamp_seconds",
	}[class]
}

// canRaise reports whether all that Spark says of a failure fits a call.
func canRaise(call *expr.Expr, f *step.Failure) bool {
	class := classOf(f)
	names := strings.Fields(raisers(class))
	if len(names) == 0 {
		return call.Name != "" && call.Name == strings.Trim(f.Params["functionName"], "`")
	}
	if call.Total || !slices.Contains(names, call.Name) {
		return false
	}
	t := call.Type
	for t.Kind == vec.Array || (t.Kind == vec.Struct && strings.HasPrefix(call.Name, "pivot_")) {
		t = t.Element()
	}
	switch class {
	case "CAST_INVALID_INPUT", "CAST_OVERFLOW":
		from := call.Args[0].Type
		return from.IsNested() || (from.String() == typeName(f.Params["sourceType"]) && t.String() == typeName(f.Params["targetType"]))
	case "NUMERIC_VALUE_OUT_OF_RANGE":
		return t.Contains(vec.Decimal)
	case "BINARY_ARITHMETIC_OVERFLOW":
		return call.Name == f.Params["symbol"] && (t.Kind == vec.Int8 || t.Kind == vec.Int16)
	case "ARITHMETIC_OVERFLOW":
		return call.Name != "cast" && !t.IsFloat() && !isOtherWidth(t, f.Params["message"])
	case "USER_RAISED_EXCEPTION":
		start, whole := startOf(call.Args[0])
		message := f.Params["errorMessage"]
		if whole {
			return message == start
		}
		return strings.HasPrefix(message, start) || message == "" || message == "null" // a NULL part leaves no text
	}
	return true
}

// startOf returns what a text is known to start with, and whether that is all of it.
func startOf(text *expr.Expr) (start string, whole bool) {
	switch {
	case text.Op == expr.Literal:
		start, whole = text.Value.Value(0).(string)
	case text.Op == expr.Call && text.Name == "concat" && len(text.Args) > 0:
		start, _ = startOf(text.Args[0])
	}
	return start, whole
}

func isOtherWidth(t vec.Type, message string) bool {
	switch message {
	case "integer overflow":
		return t.Kind == vec.Int64 || t.Kind == vec.Decimal
	case "long overflow":
		return t.Kind == vec.Int32 || t.Kind == vec.Decimal
	}
	return false
}

// typeName spells a type in Spark's messages as weft does.
func typeName(quoted string) string { return strings.ToLower(strings.Trim(quoted, `"`)) }
