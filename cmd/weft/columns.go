package main

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// layout lines text up in columns.
type layout struct {
	widths []int
	right  []bool
}

// fit returns the narrowest layout that holds the rows. Right marks the columns that align to the right.
func fit(rows [][]string, right []bool) layout {
	l := layout{make([]int, len(right)), right}
	for _, row := range rows {
		for i, cell := range row {
			l.widths[i] = max(l.widths[i], cells(cell))
		}
	}
	return l
}

func (l layout) line(row []string) string {
	var out strings.Builder
	for i, cell := range row {
		padding := strings.Repeat(" ", max(l.widths[i]-cells(cell), 0))
		if l.right[i] {
			out.WriteString(padding + cell + "  ")
		} else {
			out.WriteString(cell + padding + "  ")
		}
	}
	return strings.TrimRight(out.String(), " ")
}

// cells is the width of text on a terminal.
func cells(text string) (total int) {
	for _, r := range text {
		total += runeCells(r)
	}
	return total
}

func runeCells(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// cut shortens text to a width, with an ellipsis if anything was lost.
func cut(text string, most int) string {
	if cells(text) <= most {
		return text
	}
	used := 1
	for at, r := range text {
		if used += runeCells(r); used > most {
			return text[:at] + "…"
		}
	}
	return text
}

// printable writes as escapes whatever could command a terminal, break a line or turn its direction.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsControl(r) || (r == utf8.RuneError && size == 1) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
