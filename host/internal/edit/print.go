package edit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// lineWidth is the length from which a new list gets a line for each item.
const lineWidth = 100

// printValue writes a value on one line, but for the lines of its strings.
func printValue(v any) string {
	var parts []string
	switch v := v.(type) {
	case string:
		return printString(v, "")
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	case []any:
		for _, item := range v {
			parts = append(parts, printValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for _, member := range v {
			parts = append(parts, printKey(member.Key, "")+" = "+printValue(member.Value))
		}
		if len(parts) == 0 {
			return "{}"
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return fmt.Sprint(v)
}

// printLong writes the value of a key that has a line of its own.
func printLong(v any, indent string) string {
	text := printValue(v)
	if list, _ := v.([]any); len(list) > 1 && len(text) > lineWidth {
		var out strings.Builder
		for _, item := range list {
			out.WriteString(indent + "  " + printValue(item) + ",\n")
		}
		return "[\n" + out.String() + indent + "]"
	}
	return text
}

// printSection writes a header and its keys, without a last line break.
func printSection(path Path, table Object) string {
	var keys []string
	for _, step := range path {
		if name, isKey := step.(string); isKey {
			keys = append(keys, printKey(name, ""))
		}
	}
	lines := []string{"[" + strings.Join(keys, ".") + "]"}
	if _, isItem := path[len(path)-1].(int); isItem {
		lines[0] = "[" + lines[0] + "]"
	}
	for _, member := range table {
		lines = append(lines, printKey(member.Key, "")+" = "+printLong(member.Value, ""))
	}
	return strings.Join(lines, "\n")
}

// printKey writes a key in the quotes of the one that it replaces, if it can.
func printKey(name, old string) string {
	isBare := name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || (r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r))
	})
	switch quote := quoteOf(old); {
	case quote == "" && isBare:
		return name
	case quote == "'" && fitsLiteral(name, quote):
		return quote + name + quote
	}
	return `"` + escaped(name, false) + `"`
}

// printString writes a string in the quotes of the value that it replaces, if it can.
func printString(text, old string) string {
	quote := quoteOf(old)
	if quote == "" {
		if quote = `"`; strings.ContainsAny(text, `"\`) {
			quote = "'"
		}
	}
	opening := ""
	if hasLines := strings.Contains(text, "\n"); hasLines && len(quote) == 1 {
		quote, opening = strings.Repeat(quote, 3), "\n"
	} else if len(quote) > 1 && (strings.HasPrefix(text, "\n") || strings.IndexAny(old, breaks) == len(quote)) {
		opening = "\n"
	}
	if quote[0] == '\'' && fitsLiteral(text, quote) {
		return quote + opening + text + quote
	}
	quote = strings.Repeat(`"`, len(quote))
	return quote + opening + escaped(text, len(quote) > 1) + quote
}

func fitsLiteral(text, quote string) bool {
	return !strings.Contains(text, quote) && !strings.HasSuffix(text, "'") && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && (r != '\n' || len(quote) == 1)
	})
}

func escaped(text string, multiline bool) string {
	var out strings.Builder
	for at, r := range text {
		short := slices.Index([]rune("\"\\\n\r\t"), r)
		switch {
		case multiline && (r == '\n' || r == '\t' || r == '"' && at+1 < len(text) && text[at+1] != '"'):
			out.WriteRune(r)
		case short >= 0:
			out.WriteString(`\` + `"\nrt`[short:short+1])
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
