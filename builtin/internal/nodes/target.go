package nodes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
)

func target() plan.Node {
	input := plan.Option{Name: "input", Summary: "The node whose rows are written.", Kind: plan.Input, Required: true}
	return plan.Node{
		Type:    "target",
		Summary: "Writes rows to a table, or to one file, in one atomic commit.",
		Target:  true,
		Options: slices.Concat([]plan.Option{input}, storageOptions(), syncOptions(), ownerOptions(), databaseTargetOptions()),
		Build:   buildTarget,
	}
}

// storageOptions are the keys of both a file and a table.
func storageOptions() []plan.Option {
	return []plan.Option{
		{Name: "path", Summary: "The file to write or, with table, the table's folder."},
		{Name: "format", Summary: "By default delta for a table, and for a file what its extension says."},
		{Name: "compression", Summary: "The codec, such as gzip or zstd."},
		{Name: "sort_by", Summary: `The order of rows in a file, such as ["day", "amount desc"].`, Kind: plan.Expression, List: true},
		csvOption("How to write delimited text.",
			plan.Option{Name: "record_separator", Summary: "What ends each row. By default a line feed."}),
	}
}

func buildTarget(b plan.Builder) (*plan.Op, error) {
	input, err := b.Input(b.Options().Get("input"))
	if err != nil {
		return nil, err
	}
	switch o := b.Options(); {
	case o.Get("table").IsSet() || o.Get("reference").IsSet():
		return writeTable(b, input)
	case o.Get("connection").IsSet():
		return nil, o.Errorf(`a target with "connection" needs "table" or "reference"`)
	case !o.Get("path").IsSet():
		return nil, o.Errorf(`a target needs "table", "reference" or "path"`)
	}
	problems := refuseKeys(b.Options(), slices.Concat(syncOptions(), ownerOptions(), databaseTargetOptions()), "needs table: a file is always replaced whole")
	if b.Options().Get("sync").String() == "overwrite" {
		problems = slices.DeleteFunc(problems, func(d *diag.Diagnostic) bool { return d.Span == b.Options().Get("sync").KeySpan })
	}
	keys, err := sortByKeys(b, input)
	if problems.Add(err); len(keys) > 0 {
		input = plan.NewSort(input, keys)
	}
	write, err := writeFile(b, input)
	problems.Add(err)
	return write, problems.Err()
}

var sortByTerm = regexp.MustCompile(`(?is)^(.*?)(\s+(?:asc|desc))?(\s+nulls\s+(?:first|last))?\s*$`)

func sortByKeys(b plan.Builder, input *plan.Op) ([]expr.SortKey, error) {
	var keys []expr.SortKey
	var problems diag.List
	scope := expr.ScopeOf(b.Options().Get("input").String(), input.Schema)
	for _, item := range b.Options().Get("sort_by").Items() {
		parts := sortByTerm.FindStringSubmatch(item.String())
		bound, err := b.Bind(item.Text().Slice(0, len(parts[1])), scope, plan.Scalars)
		if err != nil {
			problems.Add(err)
			continue
		}
		key := expr.SortKey{Expr: bound, Descending: strings.HasSuffix(strings.ToLower(parts[2]), "desc")}
		key.NullsFirst = strings.HasSuffix(strings.ToLower(parts[3]), "first") || (parts[3] == "" && !key.Descending)
		keys = append(keys, key)
	}
	return keys, problems.Err()
}
