package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// Function returns the scalar function that expressions call as extensionName.name(...).
func (s *Session) Function(ctx context.Context, extensionName, name string) (*expr.Function, error) {
	e, err := s.extension(ctx, extensionName, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for position, declared := range e.described.Functions {
		if strings.EqualFold(declared.Name, name) {
			return (&function{e, declared, position, SchemaOf(declared.Args), typeOf(declared.Result)}).declare(), nil
		}
		names = append(names, declared.Name)
	}
	return nil, diag.Errorf(diag.Span{}, "extension %q has no function %q", e.Name, name).WithHint(diag.Suggest(name, names))
}

type function struct {
	extension *extension
	declared  abi.Function
	position  int
	args      vec.Schema
	result    vec.Type
}

func (f *function) declare() *expr.Function {
	name := strings.ToLower(f.extension.Name + "." + f.declared.Name)
	args := make([]string, len(f.args))
	for i, arg := range f.args {
		args[i] = strings.TrimSpace(arg.Name + " " + arg.Type.String())
	}
	return &expr.Function{
		Name: name, Family: "Extensions", Summary: f.declared.Description,
		Signatures: []string{f.extension.presentable(name + "(" + strings.Join(args, ", ") + ")")},
		MinArgs:    len(args), MaxArgs: len(args), Bind: f.bind,
	}
}

func (f *function) bind(b *expr.Binding) (_ *expr.Expr, err error) {
	for i, arg := range f.args {
		if b.Args[i], err = b.Env.Cast(b.Args[i], arg.Type); err != nil {
			return nil, err
		}
	}
	call := b.Call(f.result, f.call)
	call.Volatile = f.declared.Volatile
	return call, nil
}

func (f *function) call(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	all := vec.Batch{Columns: args, Rows: rows}
	var part vec.Batch
	var results []*vec.Column
	err := f.extension.borrow(ctx, func(instance Instance) error {
		for from := 0; from < rows; from += part.Rows {
			part = all.Slice(from, from+all.Fit(from, MaxBatchBytes))
			result, err := instance.Function(ctx, f.position, f.declared.Result, part)
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, f.failure(err, part)
	case len(results) == 1:
		return results[0], nil
	}
	return vec.Concat(f.result, results...), nil
}

func (f *function) failure(err error, args vec.Batch) error {
	failure := fmt.Errorf("extension %q, function %q: %w", f.extension.Name, f.declared.Name, f.extension.clean(err))
	var said *abi.Error
	if errors.As(err, &said) && said.HasRow && said.Row >= 0 && said.Row < args.Rows {
		return fmt.Errorf("%w; the arguments are %s", failure, args.Text(f.args, said.Row))
	}
	return failure
}
