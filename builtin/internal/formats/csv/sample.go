package csv

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/vec"
)

const (
	sampleRows   = 200
	maxTitleRows = 50
)

// row is a record from the head of a file.
type row struct {
	start, end int
	cells      []string
	width      int
	malformed  bool
	allQuoted  bool
	// spaced says that a space follows a delimiter, as in prose.
	spaced bool
}

// sample is the head of a file, as one dialect reads it.
type sample struct {
	dialect
	rows []row
	// top is the row of the header, or the first of data. Those before it are titles.
	top int
}

func takeSample(d dialect, text []byte, whole bool) *sample {
	if !whole {
		text = text[:d.lastRecordEnd(text)]
	}
	t := tokenizer{dialect: d}
	t.reset(append(slices.Clip(text), '\n'))
	s := &sample{dialect: d}
	fields := make([]textfile.Span, min(len(text)+1, textfile.MaxColumns))
	for len(s.rows) < sampleRows && t.advance(true) {
		r := row{start: t.pos, allQuoted: true}
		count, problem := t.record(fields)
		r.end, r.width, r.malformed = min(t.pos, len(text)), count, problem != ""
		if r.end < len(text) && text[r.end-1] == '\r' && text[r.end] == '\n' {
			r.end++
		}
		r.spaced = bytes.Contains(text[r.start:r.end], []byte(d.delimiter+" "))
		for _, field := range fields[:min(count, len(fields))] {
			cell := ""
			if !field.IsNull() {
				cell = strings.TrimSpace(string(field.Of(t.cells)))
			}
			isQuoted := field.Start > 0 && (int(field.Start) >= len(t.text) || int(t.text[field.Start-1]) == d.quote)
			r.cells, r.allQuoted = append(r.cells, cell), r.allQuoted && isQuoted
		}
		s.rows = append(s.rows, r)
	}
	return s
}

// isValue reports whether a cell looks like a number, a date, a time or a boolean, and so not like a name.
func isValue(cell string) bool {
	if strings.Trim(cell, "0123456789+-.,:/ ") == "" {
		return strings.ContainsAny(cell, "0123456789")
	}
	var guess textfile.Guess
	guess.Add([]byte(cell), &textfile.Style{})
	return !guess.IsText() && !strings.EqualFold(cell, "nan") && !strings.EqualFold(cell, "inf")
}

// votes counts the columns that say that a row is a header, having a name over values, and those that say it is data.
func (s *sample) votes(at int) (header, data int) {
	top := s.rows[at]
	for i, cell := range top.cells {
		values, others := 0, 0
		for _, r := range s.rows[at+1 : min(at+21, len(s.rows))] {
			switch {
			case r.width != top.width || r.cells[i] == "":
			case isValue(r.cells[i]):
				values++
			default:
				others++
			}
		}
		switch {
		case cell == "":
		case !isValue(cell) && values > others:
			header++
		case isValue(cell) && values >= others && !isYearHeading(top.cells, i):
			data++
		}
	}
	return header, data
}

// isYearHeading reports whether a cell is one of a run of years after a name, as over a table of figures.
func isYearHeading(cells []string, i int) bool {
	year, err := strconv.Atoi(cells[i])
	follows := func(j, step int) bool { return j >= 0 && j < len(cells) && cells[j] == strconv.Itoa(year+step) }
	return err == nil && year >= 1800 && year <= 2200 && !isValue(cells[0]) &&
		(follows(i+1, 1) || follows(i-1, -1) || follows(i+1, -1) || follows(i-1, 1))
}

// matches counts the columns of a schema that a row names.
func (r row) matches(schema vec.Schema) (count int) {
	if len(schema) == 0 {
		return 0
	}
	names := map[string]bool{}
	for _, name := range columnNames(r.cells) {
		names[strings.ToLower(name)] = true
	}
	for _, field := range schema {
		if names[strings.ToLower(field.Name)] {
			count++
		}
	}
	return count
}

func (r row) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// isCaption reports whether a row has at most a first cell.
func (r row) isCaption() bool { return r.filled() == 0 || (r.filled() == 1 && r.cells[0] != "") }

// usualWidth returns the most common number of fields. Of equally common ones, it is that of the later rows.
func (s *sample) usualWidth() (width int) {
	counts := map[int]int{}
	for _, r := range s.rows {
		if counts[r.width]++; counts[r.width] >= counts[width] {
			width = r.width
		}
	}
	return width
}

// findTop looks for a header under title rows. Rows are left out only if what follows them is plainly a table.
func (s *sample) findTop(schema vec.Schema) int {
	candidates := s.rows[:min(len(s.rows), maxTitleRows+1)]
	if len(schema) > 0 {
		if at := slices.IndexFunc(candidates, func(r row) bool { return r.matches(schema) == len(schema) }); at >= 0 {
			return at
		}
	}
	width := s.usualWidth()
	at := slices.IndexFunc(candidates, func(r row) bool { return r.width == width && !r.isCaption() })
	if at <= 0 {
		return 0
	}
	titles := s.rows[:at]
	header, data := s.votes(at)
	switch {
	case data > 0:
		return 0
	case header > 0:
		return at
	case slices.ContainsFunc(titles, func(r row) bool { return !r.isCaption() }), at == len(s.rows)-1:
		return 0
	case s.rows[at].spaced && s.rows[at+1].spaced: // more likely one column of phrases, such as "Lee; Bo"
		return 0
	case width > 2 || at > 1 || strings.Contains(titles[0].cells[0], " "):
		return at
	}
	return 0
}

// fit says how well the delimiter explains the sample: the share of its rows that are as wide as the table.
func (s *sample) fit(schema vec.Schema) float64 {
	if len(s.rows) == 0 || s.rows[s.top].width == 1 {
		return 0
	}
	top, even := s.rows[s.top], 0
	for _, r := range s.rows[s.top:] {
		if r.width == top.width && !r.malformed {
			even++
		}
	}
	return float64(even)/float64(len(s.rows)) + float64(top.matches(schema))
}

// hasHeader also says whether there is doubt.
func (s *sample) hasHeader(schema vec.Schema) (header, doubt bool) {
	top := s.rows[s.top]
	if top.matches(schema) > 0 {
		return true, false
	}
	forHeader, forData := s.votes(s.top)
	if len(schema) > 0 {
		return forData == 0 || (top.width != len(schema) && forHeader > 0), false
	}
	return forHeader >= forData, forData > 0
}

// splitsNumbers reports whether every comma in text stands between digits, as decimal commas do.
func splitsNumbers(text []byte) bool {
	for i, c := range text {
		if c == ',' && (i == 0 || i+1 == len(text) || text[i-1]-'0' > 9 || text[i+1]-'0' > 9) {
			return false
		}
	}
	return true
}

// columnNames makes a header's names unique as Spark does, by their positions.
func columnNames(cells []string) []string {
	counts := map[string]int{}
	for _, cell := range cells {
		counts[strings.ToLower(cell)]++
	}
	names := slices.Clone(cells)
	for i, name := range cells {
		if name != "" && counts[strings.ToLower(name)] == 1 {
			continue
		}
		if name == "" {
			name = "_c"
		}
		for name += strconv.Itoa(i); counts[strings.ToLower(name)] > 0; {
			name += "_"
		}
		names[i], counts[strings.ToLower(name)] = name, 1
	}
	return names
}
