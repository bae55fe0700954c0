package plugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// Try loads a plugin for this session alone, as Add would register it but without writing anything. It returns the
// plugin's name and what it offers.
func (s *Session) Try(ctx context.Context, a Addition) (string, *abi.Module, error) {
	c, err := s.Registry.examine(a)
	if err != nil {
		return "", nil, err
	}
	registration, err := s.Registry.Get(c.name)
	if errors.Is(err, fs.ErrNotExist) {
		registration, err = newRegistration(c.name), nil
	}
	if err == nil {
		err = s.Registry.apply(registration, a, c)
	}
	if err != nil {
		return "", nil, err
	}
	e, err := s.Registry.open(ctx, registration, c.code, s.Log, nil)
	if err != nil {
		return "", nil, fmt.Errorf("%s cannot be loaded: %w", c.path, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.keep(strings.ToLower(c.name), e)
	return e.Name, e.described, nil
}

// ClassOf returns the class of a loaded extension that a name or an alias stands for, or "".
func (s *Session) ClassOf(ctx context.Context, extensionName string, class plan.Value) string {
	if e, err := s.extension(ctx, extensionName, nil); err == nil {
		if declared, err := e.findClass(ctx, class); err == nil {
			return declared.Name
		}
	}
	return ""
}

// Call gives one batch, even an empty one, to the function at a position. A complaint about a row is a *plan.RowError.
func (s *Session) Call(ctx context.Context, extensionName string, position int, args vec.Batch) (result *vec.Column, err error) {
	e, err := s.extension(ctx, extensionName, nil)
	if err != nil {
		return nil, err
	}
	declared := e.described.Functions[position]
	err = e.borrow(ctx, func(instance Instance) (err error) {
		result, err = instance.Function(ctx, position, declared.Result, args)
		return err
	})
	if said, ok := errors.AsType[*abi.Error](err); ok && said.HasRow {
		return nil, &plan.RowError{Row: said.Row, Err: e.clean(err)}
	} else if err != nil {
		return nil, e.clean(err)
	}
	return result, nil
}
