package files

import (
	"context"
	"slices"

	"github.com/weft/weft/builtin/internal/formats/csv"
	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// Pin is plan.Builder's, for one key.
type Pin func(find func() ([]byte, error)) ([]byte, error)

// Pinned returns what find gave when the run was planned. With a nil pin it only calls find.
func Pinned[T any](pin Pin, find func() (T, error)) (value T, err error) {
	if pin == nil {
		return find()
	}
	// The wrapping lets an empty value be encoded.
	type finding struct{ Value T }
	data, err := pin(func() ([]byte, error) {
		found, err := find()
		if err != nil {
			return nil, err
		}
		return parts.Encode(finding{found})
	})
	if err != nil {
		return value, err
	}
	found, err := parts.Decode[finding](data)
	return found.Value, err
}

// PinnedList returns the files that find gave, which are all in one store.
func PinnedList(pin Pin, in store.Store, find func() ([]File, error)) ([]File, error) {
	if pin == nil {
		return find()
	}
	found, err := Pinned(pin, func() ([]File, error) {
		found, err := find()
		for i := range found {
			found[i].Store, found[i].Info.Location = nil, ""
		}
		return found, err
	})
	for i := range found {
		found[i].Store, found[i].Info.Location = in, found[i].Location
	}
	return found, err
}

// study is what opening some files found out.
type study struct {
	// Schemas holds each once, since most files share one.
	Schemas []vec.Schema
	Files   []fileStudy
}

type fileStudy struct {
	Schema int
	Rows   int64
	CSV    *csv.Findings
}

func studyOf(datasets []format.Dataset) (s study) {
	for _, dataset := range datasets {
		own := dataset.Schema()
		at := slices.IndexFunc(s.Schemas, func(known vec.Schema) bool { return isSame(known, own) })
		if at < 0 {
			at, s.Schemas = len(s.Schemas), append(s.Schemas, own)
		}
		s.Files = append(s.Files, fileStudy{at, dataset.EstimateRows(), csv.FindingsOf(dataset)})
	}
	return s
}

// isSame also compares the letter case of names, at any depth.
func isSame(a, b vec.Schema) bool {
	return slices.EqualFunc(a, b, func(a, b vec.Field) bool {
		return a.Name == b.Name && a.Type.Equal(b.Type) && isSame(a.Type.Fields, b.Type.Fields)
	})
}

// openPinned is openEach that looks at the files only when the run is planned. Later each is opened when it is read.
func openPinned(ctx context.Context, f format.Format, files []File, options format.ReadOptions, pin Pin) ([]format.Dataset, error) {
	var opened []format.Dataset
	s, err := Pinned(pin, func() (_ study, err error) {
		if opened, err = openEach(ctx, f, files, options); err != nil {
			return study{}, err
		}
		return studyOf(opened), nil
	})
	if err != nil {
		return nil, err
	} else if len(s.Files) != len(files) {
		return nil, parts.ErrForeign
	}
	datasets := make([]format.Dataset, len(files))
	for i, found := range s.Files {
		file, schema := files[i], s.Schemas[found.Schema]
		datasets[i] = &planned{file: file, schema: schema, rows: found.Rows, open: func(ctx context.Context) (format.Dataset, error) {
			switch options := options; {
			case opened != nil:
				return opened[i], nil
			case found.CSV != nil:
				return csv.Reopen(file.File, options, *found.CSV)
			case f.Untyped:
				options.Schema, options.Types = append(vec.Schema{}, schema...), nil
				return f.Open(ctx, file.File, options)
			}
			return f.Open(ctx, file.File, options)
		}}
	}
	return datasets, nil
}
