package csv

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// dressedNumber matches amounts as spreadsheets show them: grouped, with a currency or a percent sign, or negative in
// another way than by a leading hyphen.
var dressedNumber = regexp.MustCompile(`^(-?\d{1,3}((,\d{3})+(\.\d+)?|(\.\d{3})+,\d+|([ '\x{a0}\x{202f}]\d{3})+[.,]\d+)` +
	`|(-?\p{Sc} ?-?|−)\d[\d.,]*|-?\d[\d.,]*([ \x{a0}]?[\p{Sc}%]|-)|\(\p{Sc}?\d[\d.,]*\))$`)

// noteSpoilers finds, in the first rows, a value that keeps a column of numbers from being inferred as one.
func (d *dataset) noteSpoilers(text []byte) {
	if !slices.ContainsFunc(d.columns, func(c column) bool { return !c.declared && c.guess.IsText() }) {
		return
	}
	g := d.newGrid(format.Request{BatchRows: sampleRows})
	g.reset(&textfile.Chunk{Text: text})
	g.fill(func(textfile.Fault) {})
	for i := range d.columns {
		if c := &d.columns[i]; !c.declared && c.guess.IsText() {
			c.spoiler = spoilerOf(g.cellsOf(c.field), c.style.Mark)
		}
	}
}

func spoilerOf(cells textfile.Cells, mark byte) (spoiler string) {
	numbers, others := 0, 0
	for row := 0; row < cells.Rows && others*3 < cells.Rows; row++ {
		span := cells.Spans[row*cells.Stride]
		if span.IsNull() {
			continue
		}
		value := bytes.TrimSpace(span.Of(cells.Text))
		switch {
		case new(textfile.Guess).AddNumber(value, mark):
			numbers++
			continue
		case len(value) > 0 && len(bytes.Trim(value, "+0123456789")) == 0: // a column of codes
			return ""
		case dressedNumber.Match(value):
			numbers++
		default:
			others++
		}
		if spoiler == "" {
			spoiler = textfile.Quote(span.Of(cells.Text))
		}
	}
	if numbers <= 2*others {
		return ""
	}
	return spoiler
}

// hasEmptyRow looks for one that holds nothing but delimiters.
func (g *grid) hasEmptyRow() bool {
	return g.width > 1 && slices.ContainsFunc(g.records, func(record textfile.Span) bool {
		return int(record.End-record.Start) == (g.width-1)*len(g.delimiter)+1
	})
}

// warnOfDoubts names what is read as it stands, but may not be what the file's author meant.
func warnOfDoubts(datasets []*dataset) {
	named := map[string]bool{}
	for _, d := range datasets {
		if d.hasEmptyRows {
			d.warnf("some rows hold only delimiters, and are read as rows of NULLs; where can leave them out")
		}
		for _, c := range d.columns {
			if c.spoiler != "" && c.reading.Type.Kind == vec.String && !named[c.Name] {
				named[c.Name] = true
				d.warnf("column %q looks like numbers, but is read as string because of %s; types sets its type", c.Name, c.spoiler)
			}
		}
	}
}
