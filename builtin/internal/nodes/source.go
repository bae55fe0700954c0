package nodes

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func source() plan.Node {
	return plan.Node{
		Type:    "source",
		Summary: "Reads rows from files, a table or a database.",
		Options: []plan.Option{
			{Name: "path", Summary: "A file, a folder, a glob, or the folder of a table."},
			{Name: "table", Summary: "A table, as schema.table, in place of path."},
			{Name: "connection", Summary: "A database, by its name in weft.toml. It goes with table or query."},
			{Name: "query", Summary: "A SELECT in the database's own SQL. ${columnList} stands for the columns to read."},
			splitByOption(),
			{Name: "version", Summary: "The version of a table to read. By default the latest.", Kind: plan.Integer},
			{Name: "format", Summary: "The files' format. By default it is recognised."},
			{Name: "schema", Summary: "Exactly these columns, in this order.", Kind: plan.FieldSpec, List: true},
			{Name: "types", Summary: "Types for some columns; the rest are inferred.", Kind: plan.TypeName, Keyed: true},
			csvOption("How to read delimited text. What is left out is detected.",
				plan.Option{Name: "skip_rows", Summary: "How many lines stand before the header.", Kind: plan.Integer}),
			{Name: "file_column", Summary: "The name of a last column, which holds the path of each row's file."},
			{Name: "new_files", Summary: "Gives each target only the files that it has not been given.", Kind: plan.Flag},
			{Name: "on_changed_file", Summary: "What new_files does with a file that has changed since it was read. By default fail.", Choices: []string{"fail", "read", "skip"}},
			{Name: "flatten", Summary: "Arrays, such as items or items.tags, each of whose elements gives a row.", List: true},
			{Name: "where", Summary: "A condition that rows must meet.", Kind: plan.Expression},
			watermarkOption(),
			captureOption(),
			onBadRowOption("a row that cannot be read"),
		},
		Build: buildSource,
	}
}

func buildSource(b plan.Builder) (*plan.Op, error) {
	columns, err := declaredColumnsOf(b.Options())
	if err != nil {
		return nil, err
	}
	if err := checkFileKeys(b.Options(), b.Options().Get("path").IsSet()); err != nil {
		return nil, err
	}
	if err := checkDatabaseKeys(b.Options()); err != nil {
		return nil, err
	}
	if b.Options().Get("capture").IsSet() {
		return buildCapture(b, columns)
	}
	if b.Options().Get("connection").IsSet() {
		return buildDatabaseSource(b, columns)
	}
	op, err := scanSource(b, columns)
	if err != nil {
		return nil, err
	}
	return refineSource(b, op)
}

// refineSource applies to a scan the keys that all sources have.
func refineSource(b plan.Builder, op *plan.Op) (_ *plan.Op, err error) {
	if err := checkTypedColumns(b.Options().Get("types"), op.Schema); err != nil {
		return nil, err
	}
	scan := op.Spec.(*plan.Scan)
	scan.SetAside = setAsideOf(b)
	if err := quarantine(b, op, b.Options().Get("on_bad_row")); err != nil {
		return nil, err
	}
	read := op.Schema
	if op, err = flattened(b, rowsOf(op)); err != nil {
		return nil, err
	}
	if where := b.Options().Get("where"); where.IsSet() {
		condition, err := b.BindCondition(where.Text(), expr.ScopeOf(b.Name(), op.Schema))
		if err != nil {
			return nil, err
		}
		if scan.SetAside != nil { // the optimiser moves no filter into such a scan
			scan.Filters = slices.DeleteFunc(condition.Conjuncts(), func(e *expr.Expr) bool {
				return e.IsVolatile() || slices.ContainsFunc(e.Columns(), func(i int) bool { return !read[i].Type.Equal(op.Schema[i].Type) })
			})
		}
		op = plan.NewFilter(op, condition)
	}
	return watermarked(b, op)
}

// checkTypedQuarantine refuses a quarantine that would not catch the only faults that typed rows can have.
func checkTypedQuarantine(b plan.Builder, columns declaredColumns) error {
	if option := b.Options().Get("on_bad_row"); option.String() == "quarantine" && (columns.schema != nil || columns.types != nil) {
		return option.Errorf("a table's or a typed file's values that schema or types cannot convert are not quarantined").
			WithHint(`convert them with try_cast, after an expect node with on_fail = "quarantine"`)
	}
	return nil
}

func scanSource(b plan.Builder, columns declaredColumns) (*plan.Op, error) {
	switch found, err := findTable(b); {
	case err != nil:
		return nil, err
	case found != nil:
		return scanTable(b, found, columns)
	}
	return scanFiles(b, columns)
}

// declaredColumns are a source's schema and types. At most one is set.
type declaredColumns struct{ schema, types vec.Schema }

func declaredColumnsOf(options plan.Value) (declaredColumns, error) {
	var columns declaredColumns
	var problems diag.List
	named := map[string]bool{}
	add := func(to *vec.Schema, item plan.Value, field vec.Field, err error) {
		if err != nil {
			problems.Add(diag.At(item.Span, err))
		} else if named[strings.ToLower(field.Name)] {
			problems.Add(item.Errorf("column %q is named twice", field.Name))
		}
		named[strings.ToLower(field.Name)], *to = true, append(*to, field)
	}
	schema, types := options.Get("schema"), options.Get("types")
	if schema.IsSet() && types.IsSet() {
		return columns, diag.Errorf(types.KeySpan, "a source takes schema or types, not both")
	}
	if schema.IsSet() && len(schema.Items()) == 0 {
		return columns, schema.Errorf("the schema has no column")
	}
	for _, item := range schema.Items() {
		field, err := vec.ParseField(item.String())
		add(&columns.schema, item, field, err)
	}
	for _, item := range types.Items() {
		t, err := vec.ParseType(item.String())
		add(&columns.types, item, vec.Field{Name: item.Key, Type: t}, err)
	}
	return columns, problems.Err()
}

func checkTypedColumns(types plan.Value, schema vec.Schema) error {
	var problems diag.List
	for _, item := range types.Items() {
		if schema.Index(item.Key) < 0 {
			problems.Add(diag.Errorf(item.KeySpan, "unknown column %q", item.Key).WithHint(diag.Suggest(item.Key, schema.Names())))
		}
	}
	return problems.Err()
}
