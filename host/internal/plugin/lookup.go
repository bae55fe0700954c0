package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/weft/weft/abi"
)

// ClassFinder is an Instance that can find classes which Describe does not list, by names like package.module.Class.
type ClassFinder interface {
	// DescribeClass returns a module of that one class.
	DescribeClass(ctx context.Context, name string) (*abi.Module, error)
}

// lookUp asks the extension for a class that it has not listed. It returns nil if there is no way to ask.
func (e *extension) lookUp(ctx context.Context, name string) (*abi.Class, error) {
	if !strings.Contains(name, ".") {
		return nil, nil
	}
	found, err := answer(e, e.found, name, func() (found *abi.Module, err error) {
		err = e.borrow(ctx, func(instance Instance) (err error) {
			finder, ok := instance.(ClassFinder)
			if !ok {
				return nil
			}
			if found, err = finder.DescribeClass(ctx, name); err != nil {
				return err
			}
			if len(found.Classes) != 1 || found.Classes[0].Name != name {
				return fmt.Errorf("it described %q instead", classNames(found))
			}
			return found.Check()
		})
		return found, err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("extension %q, class %q: %w", e.Name, name, e.clean(err))
	case found == nil:
		return nil, nil
	}
	return &found.Classes[0], nil
}

// lookUpAliased adds to the description the classes that aliases stand for. Only those of new aliases must exist.
func (e *extension) lookUpAliased(ctx context.Context, added map[string]string) error {
	for alias, name := range e.Classes {
		if indexFold(classNames(e.described), name) >= 0 {
			continue
		}
		class, err := e.lookUp(ctx, name)
		if _, isNew := added[alias]; isNew && err != nil {
			return err
		} else if class != nil {
			e.described.Classes = append(e.described.Classes, *class)
		}
	}
	return nil
}
