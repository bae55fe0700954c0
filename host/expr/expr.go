// Package expr holds typed expressions, their evaluation over columns, and what a function is.
package expr

import (
	"fmt"
	"slices"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/vec"
)

// Op says what an expression is, and so which of its fields are used.
type Op uint8

// The kinds of expression.
const (
	Column    Op = iota // the input column at Index; Name is for showing
	Literal             // Value
	Call                // the function Name of Args, computed by Kernel or Lazy
	Lambda              // Args are its parameters, then its body
	Param               // the lambda parameter at Index, counted from the outermost lambda's first
	Aggregate           // the aggregate Name of Args, computed by Aggregator
	Window              // the function Name of Args over Over; an aggregate has its Aggregator too
)

// Expr is a bound expression. It never changes once made: rewrites copy it.
//
// Name, Args and Type say all that a call means, so that it can be compared, explained and handed to Spark: a function
// keeps its constant arguments in Args even when its kernel has no more need of them.
type Expr struct {
	Op    Op
	Type  vec.Type
	Name  string
	Index int
	Value *vec.Column // one row
	Args  []*Expr
	Span  diag.Span

	Kernel     Kernel
	Lazy       Lazy
	Aggregator *Aggregator
	// Volatile marks a call whose result may differ for equal arguments.
	Volatile bool
	// Total marks a call that fails for no arguments, so that it may run on rows that a filter would have removed.
	Total bool

	// Distinct and Filter narrow an aggregate's rows. The engine applies both.
	Distinct    bool
	Filter      *Expr
	IgnoreNulls bool
	Over        *Over
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// Over is a window. Its frame is always given: the binder fills in Spark's default.
type Over struct {
	PartitionBy []*Expr
	OrderBy     []SortKey
	// Range is true for a RANGE frame and false for a ROWS one.
	Range      bool
	Start, End Bound
}

// Bound is one end of a window frame. The zero Bound is the current row.
type Bound struct {
	Unbounded bool
	// Rows is the offset in a ROWS frame, negative for PRECEDING.
	Rows int64
	// Value is set in a RANGE frame with an offset. It gives, for the current row, the value of the order key at this
	// end, such as day - 7. Its type may be wider than the key's, so Key is the order key cast to it.
	Value, Key *Expr
}

// Ref returns the column at a position of a schema.
func Ref(schema vec.Schema, index int) *Expr {
	return &Expr{Op: Column, Type: schema[index].Type, Name: schema[index].Name, Index: index}
}

// Refs returns every column of a schema.
func Refs(schema vec.Schema) []*Expr {
	refs := make([]*Expr, len(schema))
	for i := range refs {
		refs[i] = Ref(schema, i)
	}
	return refs
}

// Lit returns a literal from a Go value as vec.Of takes it; nil is NULL.
func Lit(t vec.Type, value any) *Expr { return LitOf(vec.Of(t, value)) }

// LitOf returns a literal that holds a column's first row.
func LitOf(c *vec.Column) *Expr {
	one, _ := c.Repeat(0, 1).Constant()
	return &Expr{Op: Literal, Type: c.Type, Value: one}
}

// Rewrite returns a copy of e in which each direct child, those of Filter and Over included, is replaced by change's
// result. It returns e itself if none differs.
func (e *Expr) Rewrite(change func(*Expr) *Expr) *Expr {
	if len(e.Args) == 0 && e.Filter == nil && e.Over == nil {
		return e
	}
	out, differs := *e, false
	visit := func(child **Expr) {
		if old := *child; old != nil {
			*child = change(old)
			differs = differs || *child != old
		}
	}
	out.Args = slices.Clone(e.Args)
	for i := range out.Args {
		visit(&out.Args[i])
	}
	visit(&out.Filter)
	if e.Over != nil {
		over := *e.Over
		over.PartitionBy, over.OrderBy, out.Over = slices.Clone(over.PartitionBy), slices.Clone(over.OrderBy), &over
		for i := range over.PartitionBy {
			visit(&over.PartitionBy[i])
		}
		for i := range over.OrderBy {
			visit(&over.OrderBy[i].Expr)
		}
		visit(&over.Start.Value)
		visit(&over.End.Value)
		visit(&over.Start.Key)
		visit(&over.End.Key)
	}
	if !differs {
		return e
	}
	return &out
}

// Any reports whether test holds for e or any expression within it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	if e.Filter == nil && e.Over == nil {
		return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
	}
	found := test(e)
	if !found {
		e.Rewrite(func(child *Expr) *Expr {
			found = found || child.Any(test)
			return child
		})
	}
	return found
}

// Substitute returns e with each column replaced by change's result.
func (e *Expr) Substitute(change func(column *Expr) *Expr) *Expr {
	if e.Op == Column {
		return change(e)
	}
	return e.Rewrite(func(child *Expr) *Expr { return child.Substitute(change) })
}

// Remap returns e with each column moved to the position that move gives.
func (e *Expr) Remap(move func(index int) int) *Expr {
	return e.Substitute(func(column *Expr) *Expr {
		moved := *column
		moved.Index = move(column.Index)
		return &moved
	})
}

// Columns returns the positions of the columns that e reads, ascending and once each.
func (e *Expr) Columns() []int {
	var columns []int
	e.Any(func(part *Expr) bool {
		if part.Op == Column {
			columns = append(columns, part.Index)
		}
		return false
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

// IsVolatile reports whether evaluating e twice may give two results.
func (e *Expr) IsVolatile() bool { return e.Any(func(part *Expr) bool { return part.Volatile }) }

// CanFail reports whether evaluating e may give an error on some row.
func (e *Expr) CanFail() bool {
	return e.Any(func(part *Expr) bool { return part.Op == Call && !part.Total })
}

// IsConstant reports whether e has one value for all rows.
func (e *Expr) IsConstant() bool {
	bound := map[int]bool{}
	return e.Op != Lambda && !e.Any(func(part *Expr) bool {
		if part.Op == Lambda {
			for _, param := range part.Args[:len(part.Args)-1] {
				bound[param.Index] = true
			}
		}
		return part.Volatile || part.Op == Column || part.Op >= Aggregate || (part.Op == Param && !bound[part.Index])
	})
}

// Conjuncts returns the terms of a chain of ANDs, from the left. A nil expression has none.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	if e.Op != Call || e.Name != "and" {
		return []*Expr{e}
	}
	var terms []*Expr
	for _, arg := range e.Args {
		terms = append(terms, arg.Conjuncts()...)
	}
	return terms
}

// Equal reports whether two expressions, which may be nil, always have the same value.
func (e *Expr) Equal(other *Expr) bool {
	switch {
	case e == nil || other == nil:
		return e == other
	case e.Op != other.Op || e.Index != other.Index || e.Volatile || !e.Type.Equal(other.Type):
		return false
	case e.Op == Column || e.Op == Param:
		return true
	case e.Op == Literal:
		// Printed forms tell -0 from 0, which a comparison does not.
		return fmt.Sprintf("%#v", e.Value.Value(0)) == fmt.Sprintf("%#v", other.Value.Value(0))
	}
	return e.Name == other.Name && e.Distinct == other.Distinct && e.IgnoreNulls == other.IgnoreNulls &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal) && e.Filter.Equal(other.Filter) && e.Over.equal(other.Over)
}

// Equal reports whether two keys order rows alike.
func (k SortKey) Equal(other SortKey) bool {
	return k.Descending == other.Descending && k.NullsFirst == other.NullsFirst && k.Expr.Equal(other.Expr)
}

func (o *Over) equal(other *Over) bool {
	if o == nil || other == nil {
		return o == other
	}
	same := func(a, b Bound) bool { return a.Unbounded == b.Unbounded && a.Rows == b.Rows && a.Value.Equal(b.Value) }
	return o.Range == other.Range && same(o.Start, other.Start) && same(o.End, other.End) &&
		slices.EqualFunc(o.PartitionBy, other.PartitionBy, (*Expr).Equal) &&
		slices.EqualFunc(o.OrderBy, other.OrderBy, SortKey.Equal)
}
