package pipeline

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// HostOptions are the keys that the host adds to a type's own.
func HostOptions(kind *plan.Node) []plan.Option {
	var options []plan.Option
	if !kind.Target {
		options = commonOptions()
	}
	options = append(options, plan.Option{Name: "type", Summary: "What the node does."})
	if !slices.ContainsFunc(kind.Options, func(o plan.Option) bool { return o.Name == "comment" }) {
		options = append(options, plan.Option{Name: "comment", Summary: "What the node is for."})
	}
	return options
}

// commonOptions shape the output of any node that has one, in this order.
func commonOptions() []plan.Option {
	return []plan.Option{
		{Name: "select", Kind: plan.ColumnName, List: true, Summary: "The columns to keep, in order."},
		{Name: "exclude", Kind: plan.ColumnName, List: true, Summary: "The columns to drop."},
		{Name: "rename", Keyed: true, Summary: "New names, under the old ones."},
		{Name: "repartition", Kind: plan.ColumnName, List: true, Summary: "The columns whose equal values stay together."},
		{Name: "sort", Kind: plan.Expression, List: true, Summary: `The order of the rows, such as "b desc nulls last".`},
		{Name: "limit", Kind: plan.Integer, Summary: "How many of the first rows to keep."},
	}
}

// applyCommon applies the common keys. Beside an error it returns an operator if the columns are known all the same.
func (b *builder) applyCommon(op *plan.Op) (*plan.Op, error) {
	kept, problems := keptColumns(b.options, op.Schema)
	if len(problems) == 0 {
		var names []string
		names, problems = renamed(b.options.Get("rename"), op.Schema.Pick(kept))
		if b.options.Get("select").IsSet() || b.options.Get("exclude").IsSet() || b.options.Get("rename").IsSet() {
			refs := make([]*expr.Expr, len(kept))
			for i, position := range kept {
				refs[i] = expr.Ref(op.Schema, position)
			}
			op = plan.NewProject(op, names, refs)
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	var keys []expr.SortKey
	for _, item := range b.options.Get("sort").Items() {
		key, err := sql.BindSortKey(item.Text(), b.sqlOptions(expr.ScopeOf("", op.Schema), plan.Scalars))
		if err == nil && len(key.Expr.Columns()) == 0 && !key.Expr.IsVolatile() {
			err = item.Errorf("sorting by a constant orders nothing").WithHint("name a column; quote an odd name with backticks")
		}
		problems = append(problems, diag.At(item.Span, err)...)
		keys = append(keys, key)
	}
	partitions, more := partitionKeys(b.options, op.Schema, keys)
	if problems = append(problems, more...); len(partitions) > 0 && len(problems) == 0 {
		op = plan.NewRepartition(op, partitions, keys)
	} else if len(keys) > 0 && len(problems) == 0 {
		op = plan.NewSort(op, keys)
	}
	if limit := b.options.Get("limit"); limit.IsSet() {
		op = plan.NewLimit(op, limit.Int())
	}
	return op, problems.Err()
}

// keptColumns returns the positions that select or exclude leave.
func keptColumns(options plan.Value, schema vec.Schema) (kept []int, problems diag.List) {
	selected, excluded := options.Get("select"), options.Get("exclude")
	if selected.IsSet() && excluded.IsSet() {
		return nil, diag.List{diag.Errorf(excluded.KeySpan, "select and exclude cannot be used together")}
	}
	list := excluded
	if selected.IsSet() {
		list = selected
	}
	named := make([]bool, len(schema))
	for _, item := range list.Items() {
		position, err := findColumn(item.String(), item.Span, schema)
		if err == nil && named[position] && selected.IsSet() {
			err = item.Errorf("the column %q is selected twice", schema[position].Name)
		}
		if problems.Add(err); err == nil {
			named[position], kept = true, append(kept, position)
		}
	}
	if !selected.IsSet() {
		kept = nil
		for position := range schema {
			if !named[position] {
				kept = append(kept, position)
			}
		}
	}
	if list.IsSet() && len(kept) == 0 && len(problems) == 0 {
		problems.Add(list.Errorf("%s leaves no column", list.Key))
	}
	return kept, problems
}

// renamed returns the columns' names after all the renamings at once.
func renamed(rename plan.Value, schema vec.Schema) (names []string, problems diag.List) {
	names = schema.Names()
	by := make([]plan.Value, len(schema))
	for _, member := range rename.Items() {
		position, err := findColumn(member.Key, member.KeySpan, schema)
		switch {
		case err != nil:
			problems.Add(err)
		case by[position].IsSet():
			problems.Add(diag.Errorf(member.KeySpan, "the column %q is renamed twice", schema[position].Name))
		case unquote(member.String()) == "":
			problems.Add(member.Errorf("a column's name must not be empty"))
		default:
			names[position], by[position] = unquote(member.String()), member
		}
	}
	taken := map[string]bool{}
	for position, name := range names {
		if !by[position].IsSet() {
			taken[strings.ToLower(name)] = true
		}
	}
	for position, name := range names {
		if by[position].IsSet() && taken[strings.ToLower(name)] {
			problems.Add(by[position].Errorf("there would be two columns named %q", name))
		}
		taken[strings.ToLower(name)] = true
	}
	return names, problems
}

// findColumn finds a name in any letter case, with or without backticks.
func findColumn(name string, span diag.Span, schema vec.Schema) (int, error) {
	for _, spelling := range []string{name, unquote(name)} {
		if position := schema.Index(spelling); position >= 0 {
			return position, nil
		}
	}
	return 0, diag.Errorf(span, "unknown column %q", unquote(name)).WithHint(diag.Suggest(unquote(name), schema.Names()))
}

func unquote(name string) string {
	if len(name) < 2 || name[0] != '`' || name[len(name)-1] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}
