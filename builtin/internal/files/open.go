package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// part is one file of a dataset.
type part struct {
	name    string
	size    int64
	dataset format.Dataset
	// constants are columns with one value for the whole file. They win over the file's own.
	constants []constant
	// columns give each of the whole's columns from the file's.
	columns []*expr.Expr
}

type constant struct {
	name  string
	value *expr.Expr
}

// Open returns the files' rows as one dataset. Columns match by name; options.Schema and options.Types are applied
// for every format.
func Open(ctx context.Context, env *expr.Env, f format.Format, files []File, options format.ReadOptions) (format.Dataset, error) {
	set, err := OpenSet(ctx, env, f, files, options, nil)
	if err != nil {
		return nil, err
	}
	return set.whole.simplest(), nil
}

// Set is open files under one schema, any of which can be read.
type Set struct{ whole *union }

// OpenSet is Open for a Set. With no files, options.Schema must be given. The pin may be nil.
func OpenSet(ctx context.Context, env *expr.Env, f format.Format, files []File, options format.ReadOptions, pin Pin) (Set, error) {
	u := &union{schema: options.Schema}
	if len(files) == 0 {
		return Set{u}, nil
	}
	constants, err := partitions(files, options)
	if err != nil {
		return Set{}, err
	}
	inFiles := options
	inFiles.Schema = slices.DeleteFunc(slices.Clone(options.Schema), func(field vec.Field) bool {
		return slices.ContainsFunc(constants[0], func(c constant) bool { return strings.EqualFold(c.name, field.Name) })
	})
	var datasets []format.Dataset
	if pin == nil {
		datasets, err = openEach(ctx, f, files, inFiles)
	} else {
		datasets, err = openPinned(ctx, f, files, inFiles, pin)
	}
	if err != nil {
		return Set{}, err
	}
	for i, dataset := range datasets {
		u.parts = append(u.parts, &part{name: files[i].Name, size: files[i].Info.Size, dataset: dataset, constants: constants[i]})
	}
	return Set{u}, u.declare(env, options)
}

// Schema returns the columns.
func (s Set) Schema() vec.Schema { return s.whole.schema }

// WithNames appends a column that holds the name of each row's file.
func (s Set) WithNames(column string) Set {
	field := vec.Field{Name: column, Type: vec.String.Type()}
	named := &union{schema: append(slices.Clip(s.whole.schema), field)}
	for _, p := range s.whole.parts {
		name, own := expr.Lit(field.Type, strings.ToValidUTF8(p.name, "\ufffd")), *p
		own.columns, own.constants = append(slices.Clip(p.columns), name), append(slices.Clip(p.constants), constant{column, name})
		named.parts = append(named.parts, &own)
	}
	return Set{named}
}

// Rows returns the rows of some of the files.
func (s Set) Rows(files []File) format.Dataset {
	wanted, some := map[string]bool{}, &union{schema: s.whole.schema}
	for _, file := range files {
		wanted[file.Name] = true
	}
	for _, p := range s.whole.parts {
		if wanted[p.name] {
			some.parts = append(some.parts, p)
		}
	}
	return some.simplest()
}

// Declare returns typed rows, which messages call by the name, under options.Schema or options.Types.
func Declare(env *expr.Env, name string, rows format.Dataset, options format.ReadOptions) (format.Dataset, error) {
	u := &union{schema: options.Schema, parts: []*part{{name: name, dataset: rows}}}
	if err := u.declare(env, options); err != nil {
		return nil, err
	}
	return u.simplest(), nil
}

func (u *union) declare(env *expr.Env, options format.ReadOptions) (err error) {
	if u.schema == nil {
		if u.schema, err = unite(u.parts, options.Types); err != nil {
			return err
		}
	}
	strict := *env
	strict.ANSI = true
	return u.bind(&strict, options)
}

// simplest returns a lone file's own rows, if they need no change.
func (u *union) simplest() format.Dataset {
	if len(u.parts) == 1 && len(u.parts[0].constants) == 0 && u.parts[0].dataset.Schema().Equal(u.schema) {
		return u.parts[0].dataset
	}
	return u
}

func openEach(ctx context.Context, f format.Format, files []File, options format.ReadOptions) ([]format.Dataset, error) {
	plain := make([]format.File, len(files))
	for i, file := range files {
		plain[i] = file.File
	}
	if f.OpenTogether != nil {
		return f.OpenTogether(ctx, plain, options)
	}
	datasets := make([]format.Dataset, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(options.Workers, 1))
	for i, file := range plain {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				datasets[i], err = f.Open(ctx, file, options)
			}
			return err
		})
	}
	return datasets, group.Wait()
}

// positions finds columns by name, as vec.Schema.Index does, in constant time.
type positions struct{ exact, folded map[string]int }

func positionsOf(schema vec.Schema) positions {
	p := positions{map[string]int{}, map[string]int{}}
	for i, field := range slices.Backward(schema) {
		p.exact[field.Name], p.folded[strings.ToLower(field.Name)] = i, i
	}
	return p
}

func (p positions) find(name string) (int, bool) {
	if i, ok := p.exact[name]; ok {
		return i, true
	}
	i, ok := p.folded[strings.ToLower(name)]
	return i, ok
}

// unite returns the columns of all the parts in the order first seen, then their constants.
func unite(parts []*part, types vec.Schema) (vec.Schema, error) {
	var schema vec.Schema
	var origins []string
	known := positionsOf(nil)
	for _, p := range parts {
		before := len(schema)
		for _, field := range p.dataset.Schema() {
			i, ok := known.find(field.Name)
			if !ok {
				schema, origins = append(schema, field), append(origins, p.name)
			} else if wider, ok := widen(schema[i].Type, field.Type); ok {
				schema[i].Type = wider
			} else if types.Index(field.Name) < 0 {
				return nil, diag.Errorf(diag.Span{}, "column %q is %s in %s, but %s in %s", field.Name, schema[i].Type, origins[i], field.Type, p.name).
					WithHint("say in types which it should be")
			}
		}
		if len(schema) > before {
			known = positionsOf(schema)
		}
	}
	for _, c := range parts[0].constants {
		if i, ok := known.find(c.name); ok {
			schema[i].Type = c.value.Type
		} else {
			schema = append(schema, vec.Field{Name: c.name, Type: c.value.Type})
		}
	}
	if len(schema) == 0 {
		return nil, diag.Errorf(diag.Span{}, "%s is empty, so its columns are not known", parts[0].name).WithHint("give a schema")
	}
	for _, field := range types {
		if i := schema.Index(field.Name); i >= 0 {
			schema[i].Type = field.Type
		}
	}
	return schema, nil
}

// bind says how each part gives each column.
func (u *union) bind(env *expr.Env, options format.ReadOptions) error {
	warned := map[string]bool{}
	for _, p := range u.parts {
		own := p.dataset.Schema()
		inFile := positionsOf(own)
		for _, field := range u.schema {
			column := expr.Lit(field.Type, nil)
			if i := slices.IndexFunc(p.constants, func(c constant) bool { return strings.EqualFold(c.name, field.Name) }); i >= 0 {
				column = p.constants[i].value
			} else if i, ok := inFile.find(field.Name); ok {
				column = expr.Ref(own, i)
			} else if options.Schema != nil {
				return diag.Errorf(diag.Span{}, "%s has no column %q", p.name, field.Name).WithHint(diag.Suggest(field.Name, own.Names()))
			} else if len(own) > 0 && options.Warn != nil && !warned[field.Name] {
				warned[field.Name] = true
				options.Warn(fmt.Sprintf("column %q is NULL in the rows of files that lack it, such as %s", field.Name, p.name))
			}
			column, err := convert(env, column, field.Type)
			if err != nil {
				return fmt.Errorf("%s: column %q: %w", p.name, field.Name, err)
			}
			p.columns = append(p.columns, column)
		}
	}
	return nil
}
