// Package csv reads and writes delimited text: RFC 4180, and the dialects that people's programs save.
package csv

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// maxWarnings keeps a glob of many files that are alike from repeating itself.
const maxWarnings = 5

// Format returns the CSV format.
func Format() format.Format { return newFormat(textfile.DefaultChunkBytes) }

func newFormat(chunkBytes int) format.Format {
	return textfile.Format(format.Format{
		Name: "csv", Extensions: []string{".csv", ".tsv", ".psv", ".tab", ".txt"}, Create: create,
		OpenTogether: func(ctx context.Context, files []format.File, options format.ReadOptions) ([]format.Dataset, error) {
			return open(ctx, files, options, chunkBytes)
		},
	})
}

type dataset struct {
	dialect
	source textfile.Source
	// names are those of all the file's fields, and columns the ones that are read.
	names   []string
	columns []column
	schema  vec.Schema
	rows    int64

	firstRow  string // after any titles, with its fields trimmed
	hasHeader bool
	// hasEmptyRows is known of the rows that inference looks at.
	hasEmptyRows bool

	quotesAll, headIsWhole bool
	quotesNull             bool   // the header is quoted too, so quotes do not set a value apart from the null text
	head                   []byte // the first records, until the columns are known
	warnings               []string
}

type column struct {
	vec.Field
	field    int
	declared bool
	style    *textfile.Style
	guess    textfile.Guess
	reading  textfile.Reading
	spoiler  string // a quoted value that keeps the others from being numbers
}

func open(ctx context.Context, files []format.File, options format.ReadOptions, chunkBytes int) ([]format.Dataset, error) {
	given, err := dialectOf(options.CSV)
	if err != nil {
		return nil, err
	}
	if strings.Trim(unescaped(options.CSV.RecordSeparator), "\r\n") != "" {
		return nil, optionError("record_separator", errors.New("only rows that end in LF, CRLF or CR can be read"))
	}
	style, err := styleOf(options)
	if err != nil {
		return nil, err
	}
	datasets := make([]*dataset, len(files))
	studyRest := func(options format.ReadOptions) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(max(options.Workers, 1))
		for i, file := range files {
			if datasets[i] == nil {
				datasets[i] = &dataset{dialect: given, source: sourceOf(file, options, chunkBytes)}
				group.Go(func() error { return datasets[i].study(ctx, options, style) })
			}
		}
		return group.Wait()
	}
	if err := studyRest(options); err != nil {
		return nil, err
	}
	forgetMissedHeaders(datasets)
	options.CSV.Header = new(true)
	if err := studyRest(options); err != nil {
		return nil, err
	}
	settle(datasets)
	warnOfDoubts(datasets)
	opened, warned := make([]format.Dataset, len(files)), 0
	for i, d := range datasets {
		for _, warning := range d.warnings {
			if warned++; options.Warn != nil && warned <= maxWarnings {
				options.Warn(warning)
			}
		}
		opened[i] = d
	}
	if options.Warn != nil && warned > maxWarnings {
		options.Warn("there are more such warnings about the files")
	}
	return opened, nil
}

func sourceOf(file format.File, options format.ReadOptions, chunkBytes int) textfile.Source {
	return textfile.Source{File: file, Encoding: options.CSV.Encoding, ChunkBytes: chunkBytes, Unended: "is a quote left open?"}
}

// forgetMissedHeaders sets to nil the files whose first row was taken for data, though it is another file's header.
func forgetMissedHeaders(datasets []*dataset) {
	headers := map[string]bool{}
	for _, d := range datasets {
		headers[d.firstRow] = headers[d.firstRow] || d.hasHeader
	}
	for i, d := range datasets {
		if !d.hasHeader && d.firstRow != "" && headers[d.firstRow] {
			datasets[i] = nil
		}
	}
}

func (d *dataset) Schema() vec.Schema  { return d.schema }
func (d *dataset) EstimateRows() int64 { return d.rows }
