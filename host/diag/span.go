// Package diag holds places in users' files and the messages that point at them.
package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Source is the text of one file, under the name that messages show.
type Source struct {
	Name string
	Text string
}

// Span is the byte range [Start, End) of a source. The zero Span is no place.
type Span struct {
	Source     *Source
	Start, End int
}

// Known reports whether the span names a place.
func (s Span) Known() bool { return s.Source != nil }

// Position returns the line and the column, in characters, of the span's start. Both count from 1.
func (s Span) Position() (line, column int) {
	if !s.Known() {
		return 0, 0
	}
	before := s.Source.Text[:min(s.Start, len(s.Source.Text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// String returns "file:line:column", or "" for no place.
func (s Span) String() string {
	if !s.Known() {
		return ""
	}
	line, column := s.Position()
	return fmt.Sprintf("%s:%d:%d", s.Source.Name, line, column)
}

// Text is a string read from a file, with the way back from each of its bytes to that file.
type Text struct {
	Value string
	// Span covers the value as it was written.
	Span Span
	// Offsets gives the source offset of each byte of Value, then of its end. Escapes and parameters make them
	// uneven. When it is nil, every part of the text points at the whole of Span.
	Offsets []int
}

// NewText returns a text that is its own source, such as an expression typed on a command line.
func NewText(name, value string) Text {
	offsets := make([]int, len(value)+1)
	for i := range offsets {
		offsets[i] = i
	}
	return Text{Value: value, Span: Span{Source: &Source{Name: name, Text: value}, End: len(value)}, Offsets: offsets}
}

// SpanOf returns the place in the file of Value[start:end].
func (t Text) SpanOf(start, end int) Span {
	if start < 0 || start > end || end >= len(t.Offsets) {
		return t.Span
	}
	return Span{Source: t.Span.Source, Start: t.Offsets[start], End: t.Offsets[end]}
}

// Slice returns Value[start:end] as a text of its own.
func (t Text) Slice(start, end int) Text {
	part := Text{Value: t.Value[start:end], Span: t.SpanOf(start, end)}
	if end < len(t.Offsets) {
		part.Offsets = t.Offsets[start : end+1]
	}
	return part
}
