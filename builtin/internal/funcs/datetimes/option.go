package datetimes

import (
	"strings"
	"sync"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// maxRemembered bounds the texts that an option keeps between batches. It is more than there are zones.
const maxRemembered = 1024

// option is a string argument that must be compiled, such as a pattern, a zone or a unit. It may differ by row.
type option[T any] struct {
	index   int // of the argument, or -1 if it was left out
	compile func(string) (T, error)
	// isFixed says that every row that is not NULL has the value fixed.
	isFixed bool
	fixed   T

	lock  sync.Mutex
	known map[string]compiled[T]
}

type compiled[T any] struct {
	value T
	err   error
}

// optionAt returns the option at argument i. A constant that does not compile fails only when a row needs it.
func optionAt[T any](b *expr.Binding, i int, compile func(string) (T, error)) *option[T] {
	o := &option[T]{index: i, compile: compile, known: map[string]compiled[T]{}}
	if value, err := b.Constant(i); err == nil {
		if text, ok := value.(string); ok {
			o.fixed, err = compile(text)
			o.isFixed = err == nil
		}
	}
	return o
}

// optionOr is optionAt for an argument that may be left out.
func optionOr[T any](b *expr.Binding, i int, compile func(string) (T, error), otherwise T) *option[T] {
	if i < 0 || i >= len(b.Args) {
		return &option[T]{index: -1, isFixed: true, fixed: otherwise}
	}
	return optionAt(b, i, compile)
}

// reader returns the option's value by row, for one call of a kernel.
func (o *option[T]) reader(args []*vec.Column) func(row int) (T, error) {
	if o.isFixed {
		return func(int) (T, error) { return o.fixed, nil }
	}
	texts, seen := args[o.index].Strings(), map[string]compiled[T]{}
	return func(row int) (T, error) {
		text := texts.At(row)
		c, ok := seen[text]
		if !ok {
			c = o.remembered(strings.Clone(text))
			seen[text] = c
		}
		return c.value, c.err
	}
}

func (o *option[T]) remembered(text string) compiled[T] {
	o.lock.Lock()
	defer o.lock.Unlock()
	c, ok := o.known[text]
	if !ok {
		if c.value, c.err = o.compile(text); len(o.known) < maxRemembered {
			o.known[text] = c
		}
	}
	return c
}

// withOption returns the call that applies f to the option and to argument i.
func withOption[T any, A, R kernel.Value](b *expr.Binding, result vec.Kind, o *option[T], i int, f func(T, A) (R, error)) *expr.Expr {
	return b.Call(result.Type(), kernel.Rows(result.Type(), func(args []*vec.Column) func(int) (R, error) {
		values, read := kernel.Values[A](args[i]), o.reader(args)
		return func(row int) (none R, _ error) {
			setting, err := read(row)
			if err != nil {
				return none, err
			}
			return f(setting, values[row])
		}
	}))
}
