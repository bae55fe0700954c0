package expr

import (
	"fmt"
	"strings"

	"github.com/weft/weft/host/vec"
)

// String shows e for people. It is close to SQL, but long literals are cut short.
func (e *Expr) String() string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
	}
	switch {
	case e.Op == Column || e.Op == Param:
		return vec.QuoteName(e.Name)
	case e.Op == Literal:
		return e.Value.Text(0)
	case e.Op == Lambda:
		return "(" + strings.Join(args[:len(args)-1], ", ") + ") -> " + args[len(args)-1]
	case e.Name == "cast" || e.Name == "try_cast":
		return fmt.Sprintf("%s(%s as %s)", e.Name, args[0], e.Type)
	case e.Name == "[]":
		return args[0] + "[" + args[1] + "]"
	case e.Name == ".":
		return args[0] + "." + strings.Trim(args[1], "'")
	case len(args) > 1 && (e.Name == "and" || e.Name == "or" || strings.Trim(e.Name, "+-*/%=<>!&|^") == ""):
		return "(" + strings.Join(args, " "+e.Name+" ") + ")"
	case e.Distinct:
		args[0] = "distinct " + args[0]
	}
	text := e.Name + "(" + strings.Join(args, ", ") + ")"
	if e.Filter != nil {
		text += " filter (where " + e.Filter.String() + ")"
	}
	if e.Over != nil {
		text += " over (" + e.Over.String() + ")"
	}
	return text
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Descending {
		text += " desc"
	}
	if k.Descending && k.NullsFirst {
		text += " nulls first"
	} else if !k.Descending && !k.NullsFirst {
		text += " nulls last"
	}
	return text
}

// String shows the window's partitions and order, without its frame.
func (o *Over) String() string {
	return strings.TrimSpace(clause("partition by ", o.PartitionBy) + clause(" order by ", o.OrderBy))
}

func clause[T fmt.Stringer](keyword string, terms []T) string {
	text := ""
	for _, term := range terms {
		text, keyword = text+keyword+term.String(), ", "
	}
	return text
}
