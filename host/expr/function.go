package expr

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/vec"
)

// Variadic is the MaxArgs of a function that takes any number of arguments.
const Variadic = -1

// Function is a scalar, aggregate or window function, declared once for binding, listing and the reference.
//
// Operators are functions too, so that all type rules live with the functions. Syntax binds to these names:
//
//	a + b, and likewise - * / % div & | ^ << >> >>> = != < <= > >= <=>    the operator itself
//	-a, +a, ~a, NOT a                    negative, positive, ~, not
//	a AND b AND ..., a OR b OR ...       and, or (two or more arguments)
//	a || b                               concat
//	a IS [NOT] NULL                      isnull, isnotnull
//	a IN (b, ...)                        in(a, b, ...)
//	a LIKE b [ESCAPE c], ILIKE, RLIKE    like(a, b[, c]), ilike, rlike
//	CASE                                 case(condition, value, ..., otherwise); the last is always there
//	CAST(a AS t), a::t, TRY_CAST         cast(a), try_cast(a), with t as the Binding's Target
//	a[i], a.field                        [](a, i), .(a, 'field')
//	EXTRACT(unit FROM a)                 extract('unit', a)
//	timestampadd(unit, ...) and its kin  the unit as a string literal
//	struct(a, b AS c), (a, b)            named_struct('a', a, 'c', b)
//	count(*)                             count(1)
//
// BETWEEN, IS TRUE, IS DISTINCT FROM, NOT IN and the like are written out in terms of these.
type Function struct {
	// Name and Aliases are in lower case.
	Name    string
	Aliases []string
	// Family is the heading under which the function is listed, such as "Strings".
	Family string
	// Signatures show each form, such as "substring(str, pos[, len])".
	Signatures []string
	Summary    string

	MinArgs, MaxArgs int
	// TakesLambda lets arguments be lambdas. They reach Bind with Op Lambda and nothing else; see Binding.Lambda.
	TakesLambda bool
	// TakesNullTreatment allows IGNORE NULLS and RESPECT NULLS, for which Bind reads Binding.IgnoreNulls.
	TakesNullTreatment bool

	// Bind checks the arguments' types, casts them as needed, and returns the typed expression. A function that
	// only a window can compute returns Op Window without Over.
	Bind func(b *Binding) (*Expr, error)
}

// Binding is one call being bound.
type Binding struct {
	Env *Env
	// Name is the function's own name, even when it was called by an alias.
	Name string
	Span diag.Span
	// Args is the binding's own slice: Bind replaces arguments by their casts.
	Args        []*Expr
	Target      vec.Type
	IgnoreNulls bool
	// Lambda binds the lambda at Args[i] to parameters of the given types, of which it may declare only the first
	// few, stores it there and returns it. The lambda's Type is its body's.
	Lambda func(i int, params ...vec.Type) (*Expr, error)
}

// Call returns the call of the binding's arguments that kernel computes.
func (b *Binding) Call(t vec.Type, kernel Kernel) *Expr {
	return &Expr{Op: Call, Type: t, Name: b.Name, Args: b.Args, Span: b.Span, Kernel: kernel}
}

// TotalCall is Call for a kernel that never returns an error.
func (b *Binding) TotalCall(t vec.Type, kernel Kernel) *Expr {
	call := b.Call(t, kernel)
	call.Total = true
	return call
}

// LazyCall returns the call that lazy computes. Total says that only its arguments can make it fail.
func (b *Binding) LazyCall(t vec.Type, total bool, lazy Lazy) *Expr {
	return &Expr{Op: Call, Type: t, Name: b.Name, Args: b.Args, Span: b.Span, Lazy: lazy, Total: total}
}

// Aggregate returns the aggregate of the binding's arguments that aggregator computes.
func (b *Binding) Aggregate(t vec.Type, aggregator Aggregator) *Expr {
	return &Expr{
		Op: Aggregate, Type: t, Name: b.Name, Args: b.Args, Span: b.Span, Aggregator: &aggregator, IgnoreNulls: b.IgnoreNulls,
	}
}

// Errorf returns an error about argument i, or about the whole call if i is negative.
func (b *Binding) Errorf(i int, format string, args ...any) error {
	span := b.Span
	if i >= 0 && b.Args[i].Span.Known() {
		span = b.Args[i].Span
	}
	return diag.Errorf(span, "%s: %w", b.Name, fmt.Errorf(format, args...))
}

// Constant returns the value of argument i, which must be a constant, as vec.Column.Value gives it.
func (b *Binding) Constant(i int) (any, error) {
	if !b.Args[i].IsConstant() {
		return nil, b.Errorf(i, "argument %d must be a constant", i+1)
	}
	value, err := Fold(b.Env.Ctx, b.Args[i])
	if err != nil {
		return nil, err
	}
	return value.Value(0), nil
}

// Settings are the parts of a run that the meaning of an expression depends on.
type Settings struct {
	// ANSI selects errors over NULLs and wrapped integers.
	ANSI bool
	Zone *time.Location
	// Now is the run's time.
	Now time.Time
}

// Env binds calls by name. It is not changed once in use, so a copy with other Settings is cheap and safe.
type Env struct {
	Settings
	// Ctx bounds the evaluation of constants while binding.
	Ctx       context.Context
	functions map[string]*Function
}

// NewEnv returns an environment of the functions. Of two with one name the later stands.
func NewEnv(ctx context.Context, settings Settings, functions []Function) *Env {
	env := &Env{Settings: settings, Ctx: ctx, functions: make(map[string]*Function, len(functions))}
	for i := range functions {
		f := &functions[i]
		env.functions[f.Name] = f
		for _, alias := range f.Aliases {
			env.functions[alias] = f
		}
	}
	return env
}

// Lookup finds a function by its name or an alias, in any letter case. The error suggests the nearest.
func (env *Env) Lookup(span diag.Span, name string) (*Function, error) {
	if f, ok := env.functions[strings.ToLower(name)]; ok {
		return f, nil
	}
	return nil, diag.Errorf(span, "unknown or unsupported function %q", name).
		WithHint(diag.Suggest(name, slices.Sorted(maps.Keys(env.functions))))
}

// Bind checks a call against f's declaration and binds it.
func (env *Env) Bind(f *Function, b Binding) (*Expr, error) {
	b.Env, b.Name = env, f.Name
	if n := len(b.Args); n < f.MinArgs || (f.MaxArgs != Variadic && n > f.MaxArgs) {
		return nil, diag.Errorf(b.Span, "%s: wrong number of arguments: %d", f.Name, n).
			WithHint("write " + strings.Join(f.Signatures, " or "))
	}
	if i := slices.IndexFunc(b.Args, func(arg *Expr) bool { return arg.Op == Lambda }); i >= 0 && !f.TakesLambda {
		return nil, b.Errorf(i, "a lambda is not allowed here")
	}
	bound, err := f.Bind(&b)
	if err != nil {
		return nil, diag.At(b.Span, err)[0]
	}
	return bound, nil
}

// Call binds the named function or operator to bound arguments.
func (env *Env) Call(span diag.Span, name string, args ...*Expr) (*Expr, error) {
	f, err := env.Lookup(span, name)
	if err != nil {
		return nil, err
	}
	return env.Bind(f, Binding{Span: span, Args: slices.Clone(args)})
}

// Cast returns CAST(e AS t), or e itself if it has that type.
func (env *Env) Cast(e *Expr, t vec.Type) (*Expr, error) { return env.convert("cast", e, t) }

// TryCast returns TRY_CAST(e AS t), or e itself if it has that type.
func (env *Env) TryCast(e *Expr, t vec.Type) (*Expr, error) { return env.convert("try_cast", e, t) }

func (env *Env) convert(name string, e *Expr, t vec.Type) (*Expr, error) {
	if e.Type.Equal(t) {
		return e, nil
	}
	f, err := env.Lookup(e.Span, name)
	if err != nil {
		return nil, err
	}
	return env.Bind(f, Binding{Span: e.Span, Args: []*Expr{e}, Target: t})
}
