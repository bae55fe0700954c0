package diag

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// excerptMargin is how many bytes of a long line are shown on each side of the place.
const excerptMargin = 100

// Render returns the diagnostic as a compiler prints one: place and message, the source line, a caret and the hint.
// With colour it uses ANSI escapes.
func (d *Diagnostic) Render(colour bool) string {
	paint := func(code, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	tone := "1;31"
	if d.Severity == Warning {
		tone = "1;33"
	}
	var out strings.Builder
	if d.Span.Known() {
		out.WriteString(paint("1", d.Span.String()+":") + " ")
	}
	fmt.Fprintf(&out, "%s %s\n", paint(tone, d.Severity.String()+":"), printable(d.subject()))
	if d.Span.Known() {
		line, _ := d.Span.Position()
		number := strconv.Itoa(line)
		before, marked, after := excerpt(d.Span)
		fmt.Fprintf(&out, "  %s | %s%s%s\n", number, before, marked, after)
		caret := "^" + strings.Repeat("~", max(cells(marked)-1, 0))
		fmt.Fprintf(&out, "  %*s | %*s%s\n", len(number), "", cells(before), "", paint(tone, caret))
	}
	if d.Hint != "" {
		fmt.Fprintf(&out, "  %s %s\n", paint("1;36", "hint:"), printable(d.Hint))
	}
	return out.String()
}

// excerpt cuts the span's first line in three, around the span.
func excerpt(span Span) (before, marked, after string) {
	text := span.Source.Text
	start := min(span.Start, len(text))
	before = text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	rest, _, _ := strings.Cut(text[start:], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	line := withoutPasswords(before + rest)
	before, rest = line[:len(before)], line[len(before):]
	length := min(max(span.End-start, 0), len(rest))
	marked, after = rest[:length], rest[length:]
	if len(before) > excerptMargin {
		before = "..." + before[runeStart(before, len(before)-excerptMargin):]
	}
	if len(marked) > excerptMargin {
		marked, after = marked[:runeStart(marked, excerptMargin)], "..."
	} else if len(after) > excerptMargin {
		after = after[:runeStart(after, excerptMargin)] + "..."
	}
	show := func(part string) string { return printable(strings.ReplaceAll(part, "\t", "    ")) }
	return show(before), show(marked), show(after)
}

var (
	urlPassword   = regexp.MustCompile(`(?i)://(?:\$\{[^}\n]*\}|[^:/\s{])*:(\S+)@|[?&]\w*password=([^&\s"']+)`)
	onlyReference = regexp.MustCompile(`^\$\{[^}]*\}$`)
)

// withoutPasswords stars out those that are written in URLs, and moves no other byte.
func withoutPasswords(text string) string {
	return urlPassword.ReplaceAllStringFunc(text, func(match string) string {
		at := urlPassword.FindStringSubmatchIndex(match)
		from, to := max(at[2], at[4]), max(at[3], at[5])
		if onlyReference.MatchString(match[from:to]) {
			return match
		}
		return match[:from] + strings.Repeat("*", to-from) + match[to:]
	})
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// printable keeps users' text from acting as terminal commands.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, text)
}

// cells is the width of text on a terminal.
func cells(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}
