package csv

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
)

// detectedDelimiters are those that are tried, in order of preference.
const detectedDelimiters = ",;\t|\x01"

const headBytes = 64 << 10

// detect works out a file's dialect and columns from its head, which it reads until that holds a few rows.
func (d *dataset) detect(ctx context.Context, options format.ReadOptions) error {
	for size := headBytes; ; size *= 32 {
		head, err := textfile.ReadHead(ctx, d.source.File, options.CSV.Encoding, size)
		if err != nil {
			return err
		}
		skip := 0
		if options.CSV.SkipRows != nil {
			skip = linesEnd(head.Text, *options.CSV.SkipRows)
		}
		given := d.dialect
		if delimiter, length := delimiterLine(head.Text[skip:]); length > 0 {
			if skip += length; given.delimiter == "" {
				given.delimiter = delimiter
			}
		}
		s := d.bestSample(given, head.Text[skip:], head.Whole, options)
		if len(s.rows) >= 3 || head.Whole || (size >= textfile.MaxRecordBytes && len(s.rows) > 0) {
			return d.adopt(s, head, skip, options)
		}
		if size >= textfile.MaxRecordBytes {
			return fmt.Errorf("%s: no row ends within the limit of %d MiB; %s", d.source.File.Name, size>>20, d.source.Unended)
		}
	}
}

// linesEnd returns the length of the first lines of text.
func linesEnd(text []byte, lines int) (end int) {
	for range lines {
		length := bytes.IndexAny(text[end:], "\r\n")
		if length < 0 {
			return len(text)
		}
		if end += length + 1; bytes.HasPrefix(text[end-1:], []byte("\r\n")) {
			end++
		}
	}
	return end
}

// delimiterLine reads the line "sep=;" by which spreadsheets are told the delimiter.
func delimiterLine(text []byte) (delimiter string, length int) {
	if len(text) > 5 && string(text[:4]) == "sep=" && strings.IndexByte(detectedDelimiters+": ", text[4]) >= 0 &&
		(text[5] == '\n' || text[5] == '\r') {
		return string(text[4:5]), linesEnd(text, 1)
	}
	return "", 0
}

func (d *dataset) bestSample(given dialect, text []byte, whole bool, options format.ReadOptions) *sample {
	try := func(delimiter string) *sample {
		given.delimiter = delimiter
		s := takeSample(given, text, whole)
		if len(s.rows) > 0 && options.CSV.SkipRows == nil && (options.CSV.Header == nil || *options.CSV.Header) {
			s.top = s.findTop(options.Schema)
		}
		return s
	}
	if given.delimiter != "" {
		return try(given.delimiter)
	}
	extension, _ := textfile.Extension(d.source.File.Location)
	usual := textfile.DelimiterOf(extension)
	if usual == options.CSV.Decimal {
		usual = ";"
	}
	best := try(usual)
	bestFit := best.fit(options.Schema)
	for _, c := range []byte(detectedDelimiters) {
		if string(c) == usual || int(c) == given.quote || bytes.IndexByte(text, c) < 0 {
			continue
		}
		s := try(string(c))
		if fit := s.fit(options.Schema); fit > bestFit || (fit > 0 && fit == bestFit && s.winsTie(best, text)) {
			best, bestFit = s, fit
		}
	}
	return best
}

// winsTie chooses between two delimiters that both give an even table.
func (s *sample) winsTie(other *sample, text []byte) bool {
	switch {
	case s.delimiter == "\t" || other.delimiter == "\t":
		return s.delimiter == "\t"
	case other.delimiter == "," && splitsNumbers(text[other.rows[other.top].start:other.rows[len(other.rows)-1].end]):
		return s.delimiter == ";" || s.rows[s.top].width >= other.rows[other.top].width
	}
	return s.rows[s.top].width > other.rows[other.top].width
}

// adopt takes the file's dialect and columns from a sample of its head after skip bytes.
func (d *dataset) adopt(s *sample, head textfile.Head, skip int, options format.ReadOptions) error {
	d.dialect, d.source.Cut = s.dialect, d.lastRecordEnd
	name := d.source.File.Name
	if len(s.rows) == 0 {
		d.names, d.source.Skip = options.Schema.Names(), int64(len(head.Text))
		return nil
	}
	top, data := s.rows[s.top], s.rows[s.top:]
	line := textfile.CountLines(head.Text[:skip+top.start]) + 1
	if top.width > textfile.MaxColumns {
		return fmt.Errorf("%s: line %d: the row has %d fields, more than the limit of %d", name, line, top.width, textfile.MaxColumns)
	}
	if s.top > 0 {
		title := bytes.TrimSpace(head.Text[skip+s.rows[0].start : skip+s.rows[0].end])
		d.warnf("skipped the title rows before line %d, starting with %s; csv.skip_rows sets how many", line, textfile.Quote(title))
	}
	header, doubt := s.hasHeader(options.Schema)
	switch {
	case options.CSV.Header != nil:
		header = *options.CSV.Header
	case doubt && header:
		d.warnf("line %d is taken for the header, though it could be data; csv.header says which", line)
	case doubt:
		d.warnf("line %d looks like data, so the columns are named _c0, _c1 and so on; csv.header = true makes it the header", line)
	}
	switch {
	case header:
		if err := checkHeader(top); err != nil {
			return fmt.Errorf("%s: line %d: %w", name, line, err)
		}
		if len(data) > 3 && options.CSV.SkipRows == nil {
			if names, values := s.votes(s.top + 1); names > 1 && values == 0 {
				d.warnf("the row after the header in line %d looks like a header too; csv.skip_rows skips lines", line)
			}
		}
		d.names, skip, data = columnNames(top.cells), skip+top.end, data[1:]
	case len(options.Schema) > 0:
		d.names = options.Schema.Names()
	default:
		d.names = columnNames(make([]string, top.width))
	}
	d.source.Skip, d.source.SkipLines = int64(skip), textfile.CountLines(head.Text[:skip])
	d.rows = head.Estimate(textfile.CountLines(head.Text[skip:]))
	d.quotesAll = len(data) > 0 && !slices.ContainsFunc(data, func(r row) bool { return !r.allQuoted })
	d.firstRow, d.hasHeader = strings.Join(top.cells, "\x00"), header
	d.quotesNull = d.quotesAll && header && top.allQuoted
	d.head, d.headIsWhole = head.Text[skip:], head.Whole
	return nil
}

func checkHeader(header row) error {
	text := strings.Join(header.cells, "")
	switch {
	case strings.Contains(text, "\x00") || !utf8.ValidString(text):
		return fmt.Errorf("the header is not text: %s; is this a CSV file, and is csv.encoding right?", textfile.Quote([]byte(text)))
	case header.malformed:
		return fmt.Errorf("the header has a quote that is not closed, or text after a closing one: %s", textfile.Quote([]byte(text)))
	}
	return nil
}

func (d *dataset) warnf(message string, args ...any) {
	d.warnings = append(d.warnings, d.source.File.Name+": "+fmt.Sprintf(message, args...))
}
