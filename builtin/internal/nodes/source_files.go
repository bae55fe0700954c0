package nodes

import (
	"errors"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/store"
)

// checkFileKeys refuses the keys of plain files where they would do nothing.
func checkFileKeys(options plan.Value, readsFiles bool) error {
	name, isNew := options.Get("file_column"), options.Get("new_files")
	switch changed := options.Get("on_changed_file"); {
	case name.IsSet() && !readsFiles:
		return diag.Errorf(name.KeySpan, "file_column applies to plain files, not to a table")
	case name.IsSet() && name.String() == "":
		return name.Errorf("the column's name is empty")
	case isNew.Bool() && !readsFiles:
		return diag.Errorf(isNew.KeySpan, "new_files applies to plain files, not to a table").WithHint("a watermark reads a table's new rows")
	case isNew.Bool() && options.Get("watermark").IsSet():
		return diag.Errorf(isNew.KeySpan, "a source takes new_files or a watermark, not both").WithHint("put the watermark on a filter after it")
	case changed.IsSet() && !isNew.Bool():
		return diag.Errorf(changed.KeySpan, "on_changed_file needs new_files = true")
	}
	return nil
}

// scanFiles reads the file, folder or glob that a source's path names.
func scanFiles(b plan.Builder, columns declaredColumns) (*plan.Op, error) {
	found, err := findFiles(b, columns)
	if err != nil {
		return nil, err
	}
	openSet, err := opener(b, columns, found)
	if err != nil {
		return nil, err
	}
	isNew := b.Options().Get("new_files").Bool()
	if isNew && columns.schema != nil {
		return scanNewFiles(b, found, func(some []files.File) (format.Dataset, error) {
			set, err := openSet(some)
			if err != nil {
				return nil, err
			}
			return set.Rows(some), nil
		})
	}
	// Old files are inferred too, so that the columns do not depend on which are new.
	set, err := openSet(found)
	switch {
	case err != nil:
		return nil, err
	case isNew:
		return scanNewFiles(b, found, func(some []files.File) (format.Dataset, error) { return set.Rows(some), nil })
	}
	return plan.NewScan(b.Options().Get("path").String(), set.Rows(found)), nil
}

// findFiles finds at least one, unless the source waits for new files and knows their columns.
func findFiles(b plan.Builder, columns declaredColumns) ([]files.File, error) {
	path := b.Options().Get("path")
	location, in, err := b.Locate(path.Text())
	if err != nil {
		return nil, err
	}
	return files.PinnedList(pinOf(b, "the files"), in, func() ([]files.File, error) { return listFiles(b, columns, location, in) })
}

func listFiles(b plan.Builder, columns declaredColumns, location string, in store.Store) ([]files.File, error) {
	path := b.Options().Get("path")
	found, err := files.Find(b.Context(), in, location, path.String())
	switch waits := errors.Is(err, files.ErrNone) && b.Options().Get("new_files").Bool(); {
	case waits && columns.schema != nil:
		b.Warn(path.Span, err.Error())
		return nil, nil
	case waits:
		return nil, path.Errorf("%w", err).WithHint("with a schema, new_files takes that for no rows")
	case err != nil:
		return nil, diag.At(path.Span, err)
	}
	return withoutStale(b, found)
}

// opener returns the function that opens any of the files that were found.
func opener(b plan.Builder, columns declaredColumns, found []files.File) (func([]files.File) (files.Set, error), error) {
	path, name := b.Options().Get("path"), b.Options().Get("file_column")
	options := format.ReadOptions{
		Settings: b.Env().Settings, Schema: columns.schema, Types: columns.types, Workers: b.Workers(),
		Warn: func(message string) { b.Warn(path.Span, message) },
	}
	var fileFormat format.Format
	if len(found) > 0 || b.Options().Get("format").IsSet() {
		var err error
		if fileFormat, err = sourceFormat(b, found); err != nil {
			return nil, err
		}
		if err := checkTypedQuarantine(b, columns); err != nil && !fileFormat.Untyped {
			return nil, err
		}
		if options.CSV, err = csvOptionsOf(b.Options().Get("csv"), fileFormat); err != nil {
			return nil, err
		}
	}
	return func(some []files.File) (files.Set, error) {
		set, err := files.OpenSet(b.Context(), b.Env(), fileFormat, some, options, pinOfFiles(b, some))
		switch {
		case err != nil:
			return set, placeFormatError(b.Options(), path, err)
		case !name.IsSet():
			return set, nil
		case set.Schema().Index(name.String()) >= 0:
			return set, name.Errorf("the source already has a column %q", name.String())
		}
		return set.WithNames(name.String()), nil
	}, nil
}

func sourceFormat(b plan.Builder, found []files.File) (format.Format, error) {
	if name := b.Options().Get("format"); name.IsSet() {
		named, err := files.FormatNamed(b.Formats(), name.String())
		return named, diag.At(name.Span, err).Err()
	}
	name, err := files.Pinned(pinOf(b, "the format"), func() (string, error) {
		recognised, err := files.Recognise(b.Context(), b.Formats(), found)
		return recognised.Name, err
	})
	if err != nil {
		return format.Format{}, diag.At(b.Options().Get("path").Span, err)
	}
	return files.FormatNamed(b.Formats(), name)
}
