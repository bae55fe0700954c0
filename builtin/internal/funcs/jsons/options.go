package jsons

import (
	"fmt"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// options are those of from_json, to_json, from_csv and to_csv.
type options struct {
	syntax
	csv                   *dialect // nil for JSON
	failFast, ignoreNulls bool
	pretty                bool
	corruptField          string
	zone                  *textual.Zone
	now                   int64
	patterns              map[vec.Kind]string
}

// readOptions reads the constant map at argument i, if there is one.
func readOptions(b *expr.Binding, i int) (*options, error) {
	o := &options{
		syntax: syntax{singleQuotes: true, nonNumbers: true}, ignoreNulls: true, corruptField: "_corrupt_record",
		zone: textual.NewZone(b.Env.Zone), now: b.Env.Now.UnixMicro(), patterns: map[vec.Kind]string{},
	}
	if writing := b.Name == "to_csv"; isCSV(b) {
		o.csv = &dialect{separator: ",", quote: `"`, escape: `\`, trimLeft: writing, trimRight: writing}
	}
	if i >= len(b.Args) {
		return o, nil
	}
	if b.Args[i].Type.Kind != vec.Map {
		return nil, coerce.Mismatch(b, i, "a map of options")
	}
	value, err := b.Constant(i)
	if err != nil {
		return nil, err
	}
	entries, _ := value.([]vec.Entry)
	for _, entry := range entries {
		name, _ := entry.Key.(string)
		setting, ok := entry.Value.(string)
		if !ok {
			return nil, b.Errorf(i, "the option %q must be a string", name)
		}
		if err := o.set(strings.ToLower(name), setting); err != nil {
			return nil, b.Errorf(i, "the option %q: %w", name, err)
		}
	}
	return o, nil
}

func (o *options) set(name, value string) (err error) {
	flags := map[string]*bool{
		"allowsinglequotes": &o.singleQuotes, "allowunquotedcontrolchars": &o.controls, "allownonnumericnumbers": &o.nonNumbers,
		"allownumericleadingzeros": &o.leadingZeros, "allowunquotedfieldnames": &o.bareNames, "allowcomments": &o.comments,
		"allowbackslashescapinganycharacter": &o.anyEscape, "ignorenullfields": &o.ignoreNulls, "pretty": &o.pretty,
	}
	if o.csv != nil {
		if known, err := o.csv.setText(name, value); known {
			return err
		}
		flags = map[string]*bool{"ignoreleadingwhitespace": &o.csv.trimLeft, "ignoretrailingwhitespace": &o.csv.trimRight}
	}
	kinds := map[string]vec.Kind{"dateformat": vec.Date, "timestampformat": vec.Timestamp, "timestampntzformat": vec.TimestampNTZ}
	switch {
	case flags[name] != nil:
		*flags[name], err = either(value, "true", "false")
	case kinds[name] != vec.Void:
		o.patterns[kinds[name]] = value
	case name == "mode":
		o.failFast, err = either(value, "FAILFAST", "PERMISSIVE")
	case name == "timezone":
		o.zone, err = textual.ParseZone(value)
	case name == "columnnameofcorruptrecord":
		o.corruptField = value
	default:
		err = fmt.Errorf("it is unknown or unsupported, so it cannot be %q", value)
	}
	return err
}

func either(value, yes, no string) (bool, error) {
	if !strings.EqualFold(value, yes) && !strings.EqualFold(value, no) {
		return false, fmt.Errorf("it must be %s or %s, not %q", yes, no, value)
	}
	return strings.EqualFold(value, yes), nil
}

func compileAll[T datepattern.Parser | datepattern.Formatter](patterns map[vec.Kind]string, compile func(string) (*T, error)) (_ map[vec.Kind]*T, err error) {
	out := map[vec.Kind]*T{}
	for kind, pattern := range patterns {
		if out[kind], err = compile(pattern); err != nil {
			return nil, err
		}
	}
	return out, nil
}
