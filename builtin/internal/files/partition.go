package files

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
)

const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// partitions returns, for each file, the columns that its name=value folders give.
func partitions(files []File, options format.ReadOptions) ([][]constant, error) {
	names, _ := partitionOf(files[0])
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
			return nil, fmt.Errorf("%s: two of its folders give the partition column %q", files[0].Name, name)
		}
	}
	var text []byte
	spans := make([][]textfile.Span, len(names))
	for _, file := range files {
		own, values := partitionOf(file)
		if !slices.EqualFunc(own, names, strings.EqualFold) {
			return nil, fmt.Errorf("%s and %s are not partitioned by the same columns", files[0].Name, file.Name)
		}
		for i, value := range values {
			span := textfile.Null()
			if value != nullPartition {
				span = textfile.Span{Start: int32(len(text)), End: int32(len(text) + len(value))}
				text = append(text, value...)
			}
			spans[i] = append(spans[i], span)
		}
	}
	constants := make([][]constant, len(files))
	style := &textfile.Style{Zone: textual.NewZone(options.Settings.Zone), Plain: true, Mark: '.'}
	declared := slices.Concat(options.Schema, options.Types)
	for i, name := range names {
		cells := textfile.Cells{Text: text, Spans: spans[i], Stride: 1, Rows: len(files)}
		var guess textfile.Guess
		guess.Observe(cells, style)
		reading := guess.Infer(style, false)
		if j := declared.Index(name); j >= 0 {
			reading = guess.As(declared[j].Type, style, false)
		}
		if reading.Type.IsNested() {
			return nil, fmt.Errorf("the partition column %q cannot be %s", name, reading.Type)
		}
		var failure error
		column := reading.Parse(cells, func(row int, reason string) {
			failure = fmt.Errorf("%s: partition column %q: %s", files[row].Name, name, reason)
		})
		if failure != nil {
			return nil, failure
		}
		for row := range files {
			constants[row] = append(constants[row], constant{name, expr.LitOf(column.Repeat(row, 1))})
		}
	}
	return constants, nil
}

func partitionOf(file File) (names, values []string) {
	for folder := range strings.SplitSeq(path.Dir(file.Below), "/") {
		if name, value, ok := strings.Cut(folder, "="); ok && name != "" {
			names, values = append(names, unescape(name)), append(values, unescape(value))
		}
	}
	return names, values
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}
