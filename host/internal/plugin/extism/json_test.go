package extism

import (
	"strings"
	"testing"

	"github.com/weft/weft/host/vec"
)

// rewritten reads an output, and writes its rows again.
func rewritten(t *testing.T, columns, output string) (string, error) {
	schema, err := vec.ParseSchema(columns)
	must(t, err)
	reader := newRowReader(schema, roomy)
	if err := reader.read(t.Context(), []byte(output)); err != nil {
		return "", err
	}
	var rows []string
	for batch, row := reader.finish(), 0; row < batch.Rows; row++ {
		var values []any
		for _, column := range batch.Columns {
			values = append(values, column.Value(row))
		}
		text, err := new(jsonWriter).row(schema, values)
		must(t, err)
		rows = append(rows, string(text))
	}
	return strings.Join(rows, " "), nil
}

func TestValues(t *testing.T) {
	const same = ""
	for _, c := range [][3]string{
		{"boolean", "false", same}, {"tinyint", "-128", same}, {"smallint", "1e2", "100"}, {"int", `"7"`, "7"},
		{"bigint", "9223372036854775807", same}, {"bigint", "9007199254740993.0", "9007199254740993"},
		{"float", "0.1", same}, {"double", "-0", same}, {"double", "1e+300", same}, {"double", `"NaN"`, same}, {"float", `"-Infinity"`, same},
		{"decimal(4,2)", "-1.005", "-1.01"}, {"decimal(2,2)", "0.99", same}, {"decimal(38,1)", strings.Repeat("9", 37) + ".9", same},
		{"string", `"a\"\\\u000aé<"`, same}, {"string", `"\ud83d\ude00\\ud800"`, `"😀\\ud800"`}, {"string", `{"a": 1}`, `"{\"a\": 1}"`},
		{"binary", `"/wA="`, same}, {"date", `"1969-12-31"`, same}, {"timestamp_ntz", `"0001-01-01T00:00:00.000001"`, same},
		{"timestamp", `"1970-01-01T00:59:59.5+01:00"`, `"1969-12-31T23:59:59.5Z"`},
		{"array<array<int>>", "[[1,null],null,[]]", same}, {"map<int,string>", `{"2":"b","1":null}`, same},
		{"map<string,int>", `{"null":1,"1":2}`, same}, {"map<array<int>,date>", `{"[1]":"2024-02-29"}`, same},
		{"struct<a:int,b:struct<c:int>>", `{"A":1,"z":[2]}`, `{"a":1,"b":null}`},
	} {
		want := c[2]
		if want == same {
			want = c[1]
		}
		if got, err := rewritten(t, "v "+c[0], `{"v":`+c[1]+"}"); err != nil || got != `{"v":`+want+"}" {
			t.Errorf("%s %s: got %s, %v", c[0], c[1], got, err)
		}
	}
	for _, c := range [][2]string{
		{"boolean", "1"}, {"tinyint", "128"}, {"int", "1.5"}, {"bigint", "1e999999999"}, {"float", "1e39"}, {"decimal(4,2)", "99.995"},
		{"binary", `"?"`}, {"date", `"2023-02-29"`}, {"timestamp", `"2024-01-01T00:00:00"`}, {"array<int>", "{}"}, {"int", "[1]"},
	} {
		_, err := rewritten(t, "v "+c[0], `{"v":`+c[1]+"}")
		wantError(t, err, `field "v": `+sortOf([]byte(c[1]))+" does not fit the type "+c[0])
	}
}

func TestRows(t *testing.T) {
	for output, want := range map[string]string{
		"": "", " null\n": "", "[]": "", "{}": `{"m":null}`, ` [ {"m":{}} , {"m":null} ] `: `{"m":{}} {"m":null}`,
	} {
		if got, err := rewritten(t, "m map<int,int>", output); err != nil || got != want {
			t.Errorf("%q: got %s, %v", output, got, err)
		}
	}
	for output, want := range map[string]string{
		"{": "not valid JSON", "{}{}": "not valid JSON", "{\"a\":\"\xff\"}": "not valid UTF-8", `{"a":"\ud800"}`: "surrogate",
		`{"a":"\uDC00"}`: "surrogate", "1": "must be a JSON object", "[null]": "must be a JSON object", `{"m":{},"M":{}}`: "given twice",
		`{"m":{"1":1,"1.0":2}}`: "a key twice", `{"m":{"null":1}}`: "null key", strings.Repeat("[", 100_000): "not valid JSON",
		"[" + strings.Repeat("{},", 100_000) + "{}]": "over its limit of 1MiB",
	} {
		_, err := rewritten(t, "m map<int,int>", output)
		wantError(t, err, want)
	}
}
