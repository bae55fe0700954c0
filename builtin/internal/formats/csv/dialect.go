package csv

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/format"
)

// none is the quote or the escape of a dialect without one. No byte equals it.
const none = -1

// dialect is how a file separates and quotes its fields.
type dialect struct {
	delimiter     string
	quote, escape int
	null          string
}

func optionError(key string, err error) error {
	return &format.OptionError{Key: key, Err: fmt.Errorf("csv.%s: %w", key, err)}
}

// unescaped lets '\t' in a literal TOML string mean what it seems to.
func unescaped(text string) string {
	if plain, ok := map[string]string{`\t`: "\t", `\n`: "\n", `\r`: "\r", `\r\n`: "\r\n", `\u0001`: "\x01"}[text]; ok {
		return plain
	}
	return text
}

// dialectOf checks the options. The delimiter stays "" if it is not given.
func dialectOf(options format.CSV) (d dialect, err error) {
	d.delimiter = unescaped(options.Delimiter)
	if d.quote, err = character("quote", options.Quote, '"'); err != nil {
		return d, err
	}
	if d.escape, err = character("escape", options.Escape, none); err != nil {
		return d, err
	}
	if d.escape == d.quote {
		d.escape = none
	}
	if options.Null != nil {
		d.null = *options.Null
	}
	switch {
	case d.quote == none && d.escape != none:
		return d, optionError("escape", errors.New(`it works within quotes, and quote is ""`))
	case strings.ContainsAny(d.delimiter, "\r\n") || strings.ContainsRune(d.delimiter, rune(d.quote)):
		return d, optionError("delimiter", errors.New("it cannot hold a line end or the quote"))
	case strings.ContainsAny(d.null, "\r\n") || strings.ContainsRune(d.null, rune(d.quote)) ||
		(d.delimiter != "" && strings.Contains(d.null, d.delimiter)):
		return d, optionError("null", errors.New("it cannot hold a line end, the quote or the delimiter"))
	case options.Decimal != "" && options.Decimal != "." && options.Decimal != ",":
		return d, optionError("decimal", errors.New(`it must be "." or ","`))
	case options.SkipRows != nil && *options.SkipRows < 0:
		return d, optionError("skip_rows", errors.New("it cannot be negative"))
	}
	if _, err := textfile.EncodingNamed(options.Encoding); err != nil {
		return d, optionError("encoding", err)
	}
	return d, nil
}

func character(key string, option *string, otherwise int) (int, error) {
	switch {
	case option == nil:
		return otherwise, nil
	case *option == "":
		return none, nil
	case len(*option) > 1 || (*option)[0] >= utf8.RuneSelf || strings.ContainsAny(*option, "\r\n "):
		return none, optionError(key, errors.New(`it must be one visible ASCII character, or "" for none`))
	}
	return int((*option)[0]), nil
}

// styleOf says how the options spell values.
func styleOf(options format.ReadOptions) (textfile.Style, error) {
	zone := textual.NewZone(options.Settings.Zone)
	style := textfile.Style{Zone: zone}
	style.OrderAs(options.CSV.DateFormat, options.CSV.TimestampFormat)
	if options.CSV.Decimal != "" {
		style.Mark = options.CSV.Decimal[0]
	}
	if options.CSV.DateFormat != "" {
		parser, err := datepattern.NewParser(options.CSV.DateFormat)
		if err != nil {
			return style, optionError("date_format", err)
		}
		style.Date = func(text string) (int64, bool) {
			days, ok := parser.ParseDate(text)
			return int64(days), ok
		}
	}
	if options.CSV.TimestampFormat != "" {
		parser, err := datepattern.NewParser(options.CSV.TimestampFormat)
		if err != nil {
			return style, optionError("timestamp_format", err)
		}
		style.Timestamp = func(text string) (int64, bool) { return parser.Parse(text, zone) }
		style.Local = parser.ParseLocal
	}
	return style, nil
}
