package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
)

func TestMarksEqualTheirPortableTwins(t *testing.T) {
	const blocks = 64
	r := rand.New(rand.NewPCG(1, 0))
	for delimiter := range 256 {
		text := make([]byte, 64*blocks)
		for i := range text {
			if text[i] = byte(r.IntN(256)); r.IntN(255) < delimiter {
				text[i] = byte(delimiter)
			}
		}
		got, want := make([]marks, blocks), make([]marks, blocks)
		markBlocks(got, text, byte(delimiter), '"')
		if markBlocksPortable(want, text, byte(delimiter), '"'); !slices.Equal(got, want) {
			t.Fatalf("the marks differ for %#x", delimiter)
		}
		count, _ := dropBlankLines(got)
		fields, wantFields := make([]textfile.Span, count+spareFields), make([]textfile.Span, count)
		splitFields(fields, got)
		if splitFieldsPortable(wantFields, got); !slices.Equal(fields[:count], wantFields) {
			t.Fatalf("the fields differ for %#x", delimiter)
		}
	}
}

func randomRows(r *rand.Rand, width int) []byte {
	values := []string{"", "", "a", "NA", " ", `""`, `"NA"`, `"a,b"`, `""""`, "\"x\r\n\"\"y\"", "é", strings.Repeat("z", 61), `"` + strings.Repeat(",", 130) + `"`}
	var text []byte
	for range 1 + r.IntN(20)<<(r.IntN(50)/49*6) {
		for i := range width {
			text = append(append(text, ","[:min(i, 1)]...), values[r.IntN(len(values))]...)
		}
		text = append(text, []string{"\n", "\r\n", "\r", "\n\n\r\n"}[r.IntN(4)]...)
	}
	for range r.IntN(3) {
		text[r.IntN(len(text))] = "\",\n x\\"[r.IntN(6)]
	}
	return append(text, '\n')
}

func (g *grid) describe() (rows []string) {
	for g.fill(func(fault textfile.Fault) { rows = append(rows, fault.Reason) }) {
		rows = append(rows, fmt.Sprint(g.records))
		for field := range g.width {
			for cells, row := g.cellsOf(field), 0; row < cells.Rows; row++ {
				if span := cells.Spans[row*cells.Stride]; span.IsNull() {
					rows = append(rows, "NULL")
				} else {
					rows = append(rows, "="+string(span.Of(cells.Text)))
				}
			}
		}
	}
	return rows
}

func TestRegularTextEqualsTheTokenizer(t *testing.T) {
	r, regulars := rand.New(rand.NewPCG(2, 0)), 0
	for range 4000 {
		d := dataset{names: make([]string, 1+r.IntN(4)), dialect: dialect{
			delimiter: ",", quote: []int{'"', '"', '"', none}[r.IntN(4)], escape: []int{none, '\\'}[r.IntN(2)], null: "NA"[:2*r.IntN(2)],
		}}
		text := slices.Clip(randomRows(r, len(d.names)))
		if lines := text[:textfile.LastLineEnd(text[:r.IntN(len(text))])]; d.quote != none {
			if end, ok := d.lastRegularEnd(lines); ok && (!d.eachQuoted(lines[:end], nil) || d.eachQuoted(lines, nil) != (end == len(lines))) {
				t.Fatalf("%q is cut at %d", lines, end)
			}
		}
		quick, slow := d.newGrid(format.Request{BatchRows: 7}), d.newGrid(format.Request{BatchRows: 7})
		if quick.reset(&textfile.Chunk{Text: text}); !quick.isRegular {
			continue
		}
		regulars++
		slow.allUTF8 = true
		slow.tokenize(text)
		if got, want := quick.describe(), slow.describe(); !slices.Equal(got, want) {
			t.Fatalf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
	if regulars < 1000 {
		t.Errorf("only %d texts were regular", regulars)
	}
}
