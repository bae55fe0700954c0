package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// study finds a file's columns, and looks at as many of their values as their types need.
func (d *dataset) study(ctx context.Context, options format.ReadOptions, style textfile.Style) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := d.detect(ctx, options); err != nil {
		return err
	}
	if err := d.chooseColumns(options, style); err != nil {
		return err
	}
	head := d.head
	if d.head = nil; !d.headIsWhole {
		head = head[:d.lastRecordEnd(head)]
	}
	head = append(head, '\n')
	sampleRows := d.observer()(&textfile.Chunk{Text: head})()
	d.noteSpoilers(head)
	if d.headIsWhole || len(d.columns) == 0 {
		d.rows = sampleRows
		return nil
	}
	if !slices.ContainsFunc(d.columns, func(c column) bool {
		return !c.declared || c.guess.Unsettled(c.Type, c.style, d.delimiter != ",")
	}) {
		return nil
	}
	d.rows = 0
	return d.source.Survey(ctx, options.Workers, func() func(*textfile.Chunk) func() error {
		observe := d.observer()
		return func(chunk *textfile.Chunk) func() error {
			merge := observe(chunk)
			return func() error {
				d.rows += merge()
				return nil
			}
		}
	})
}

func (d *dataset) chooseColumns(options format.ReadOptions, declared textfile.Style) error {
	declared.QuotesAll = d.quotesAll || len(d.names) == 1 // alone in its row, a NULL is written as ""
	if d.quotesNull {
		declared.QuotedNull = d.null
	}
	inferred := declared
	if inferred.Mark == 0 && d.delimiter == "," {
		inferred.Mark = '.' // here a quoted "1,5" is as likely a list
	}
	positions := map[string]int{}
	for i, name := range d.names {
		positions[strings.ToLower(name)] = i
		if options.Schema == nil {
			d.columns = append(d.columns, column{Field: vec.Field{Name: name}, field: i, style: &inferred})
		}
	}
	for _, field := range slices.Concat(options.Schema, options.Types) {
		i, found := positions[strings.ToLower(field.Name)]
		switch {
		case field.Type.IsNested():
			return fmt.Errorf("column %q: CSV cannot hold %s; read it as a string, and use from_json", field.Name, field.Type)
		case options.Schema != nil && !found:
			return d.missingColumn(field.Name, options.Schema)
		case options.Schema != nil:
			d.columns = append(d.columns, column{Field: field, field: i, declared: true, style: &declared})
		case found:
			d.columns[i].Type, d.columns[i].declared, d.columns[i].style = field.Type, true, &declared
		}
	}
	return nil
}

func (d *dataset) missingColumn(name string, schema vec.Schema) error {
	hint := diag.Suggest(name, d.names)
	if (row{cells: d.names}).matches(schema) == 0 && !strings.HasPrefix(hint, "did you mean") {
		hint = "it starts with " + textfile.Quote([]byte(strings.Join(d.names, d.delimiter))) +
			"; if that is data, set csv.header = false, and if it is not split, csv.delimiter"
	}
	return diag.Errorf(diag.Span{}, "the header of %s has no column %q", d.source.File.Name, name).WithHint(hint)
}

// observer returns a function, for one goroutine, that looks at a chunk's values. The merge that it returns adds what
// was seen to the columns, and gives the number of rows. Rows that cannot be split are left for the scan to report.
func (d *dataset) observer() func(*textfile.Chunk) (merge func() int64) {
	g := d.newGrid(format.Request{BatchRows: 256})
	guesses := make([]textfile.Guess, len(d.columns))
	return func(chunk *textfile.Chunk) func() int64 {
		var rows int64
		anyEmpty := false
		for g.reset(chunk); g.fill(func(textfile.Fault) {}); rows += int64(len(g.records)) {
			anyEmpty = anyEmpty || g.hasEmptyRow()
			for i := range d.columns {
				switch c := &d.columns[i]; {
				case !c.declared && guesses[i].CanChange(c.style):
					guesses[i].Observe(g.cellsOf(c.field), c.style)
				case c.declared && textfile.Guess{}.Unsettled(c.Type, c.style, true):
					guesses[i].ObserveAll(g.cellsOf(c.field), c.style)
				}
			}
		}
		seen := slices.Clone(guesses)
		return func() int64 {
			for i, guess := range seen {
				d.columns[i].guess.Merge(guess)
			}
			d.hasEmptyRows = d.hasEmptyRows || anyEmpty
			return rows
		}
	}
}

// settle gives the columns their types, each one type in all the files.
func settle(datasets []*dataset) {
	all := map[string]textfile.Guess{}
	commas := false
	for _, d := range datasets {
		for _, c := range d.columns {
			c.guess.Merge(all[strings.ToLower(c.Name)])
			all[strings.ToLower(c.Name)] = c.guess
		}
	}
	for _, guess := range all {
		commas = commas || guess.HasDecimalCommas()
	}
	for _, d := range datasets {
		for i := range d.columns {
			c := &d.columns[i]
			switch together := all[strings.ToLower(c.Name)]; {
			case !c.declared:
				c.reading = together.Infer(c.style, commas)
			case together.IsMixed():
				c.reading = c.guess.As(c.Type, c.style, false) // the files differ, and each must speak for itself
			default:
				c.reading = together.As(c.Type, c.style, commas)
			}
			d.schema = append(d.schema, vec.Field{Name: c.Name, Type: c.reading.Type})
		}
	}
}
