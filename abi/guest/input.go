package guest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/abi"
)

// Input is one input of a node. An input after the first is a side input, which arrives whole before
// the first does, unless it has keys.
type Input struct {
	plan    *Plan
	index   int
	use     abi.Use
	columns []*Column
	onBatch func(rows int) error
	rows    int
	groups  []int32
}

// Name is the name of the node that the input comes from.
func (in *Input) Name() string { return in.plan.request.Inputs[in.index].Name }

// Schema lists all the input's columns.
func (in *Input) Schema() []abi.Field { return in.plan.request.Inputs[in.index].Columns }

// Read asks for a column, which then shows each batch in turn. Given types, the column must have one of
// them, or the plan fails; "decimal", "array", "map" and "struct" alone stand for any of their kind.
func (in *Input) Read(name string, types ...string) *Column {
	in.plan.requirePlanning()
	i := in.find(name)
	field := in.Schema()[i]
	if len(types) > 0 && !slices.ContainsFunc(types, func(t string) bool { return matches(field.Type, t) }) {
		panic(in.plan.columnError(name, "column "+strconv.Quote(field.Name)+" is "+field.Type.String()+", but must be "+strings.Join(types, " or ")))
	}
	if at := slices.Index(in.use.Reads, i); at >= 0 {
		return in.columns[at]
	}
	c := newColumn(field, abi.Source{Input: in.index, Column: i})
	in.use.Reads, in.columns = append(in.use.Reads, i), append(in.columns, c)
	return c
}

func matches(t abi.Type, text string) bool {
	switch text {
	case "decimal", "array", "map", "struct":
		return text == t.Kind.String()
	}
	return t.Equal(parseType(text))
}

func parseType(text string) abi.Type {
	t, err := abi.ParseType(text)
	if err != nil {
		panic(failure(err.Error()))
	}
	return t
}

func (in *Input) find(name string) int {
	i := abi.Find(in.Schema(), name)
	if i < 0 {
		var names []string
		for _, f := range in.Schema() {
			names = append(names, f.Name)
		}
		panic(in.plan.columnError(name, "input "+strconv.Quote(in.Name())+" has no column "+strconv.Quote(name)+"; it has "+strings.Join(names, ", ")))
	}
	return i
}

// KeyBy makes the rows of each key come together, as a Group. The primary input needs keys if any other has them.
func (in *Input) KeyBy(columns ...string) {
	in.plan.requirePlanning()
	in.plan.state = abi.StatePerKey
	for _, name := range columns {
		in.use.Keys = append(in.use.Keys, in.find(name))
	}
}

// OrderBy adds an ascending sort column, NULLs first, within each key or for a Global class.
func (in *Input) OrderBy(column string) { in.order(column, false) }

// OrderByDescending adds a descending sort column, NULLs last.
func (in *Input) OrderByDescending(column string) { in.order(column, true) }

func (in *Input) order(column string, descending bool) {
	in.plan.requirePlanning()
	in.use.Order = append(in.use.Order, abi.Order{Column: in.find(column), Descending: descending, NullsLast: descending})
}

// OnBatch sets what runs for each batch of the input, while its columns show that batch.
func (in *Input) OnBatch(handle func(rows int) error) { in.onBatch = handle }

// Group is the rows of one key in the current batch. A large group comes in several parts, unless the
// class asks for WholeGroups.
type Group struct {
	Start, End  int  // in the primary input; equal if only another input has rows here
	First, Last bool // whether this part begins, and ends, the group
	index       int
}

// Rows says where a group lies in the current batch of a keyed input. Those of a later input all come
// no later than the primary input's first.
func (in *Input) Rows(g Group) (start, end int) {
	return int(in.groups[g.index]), int(in.groups[g.index+1])
}
