package lake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/table"
)

// Pinned returns the same lake, in which each search always finds the version that the pins first saw.
func (l *Lake) Pinned(pins *pin.Set) *Lake {
	pinned := *l
	pinned.pins = pins
	return &pinned
}

// finding is the outcome of a search for a table.
type finding struct {
	// Missing is the text of a table.ErrNoTable.
	Missing                string `json:",omitempty"`
	Name, Location, Format string
	// Version is -1 for a table that is yet to be built.
	Version int64
	// Record is a hash, which tells the table from one that was built anew up to the same version.
	Record []byte
}

func findingOf(t *Table) finding {
	f := finding{Name: t.Place.Name, Location: t.Place.Location, Format: t.Format.Name, Version: -1}
	if t.Latest != nil {
		sum := sha256.Sum256(t.Latest.Record())
		f.Version, f.Record = t.Latest.Version(), sum[:]
	}
	return f
}

// search is find, unless the pins know the outcome. Find is given a lake without pins.
func (l *Lake) search(ctx context.Context, key string, find func(*Lake) (*Table, error)) (*Table, error) {
	if l.pins == nil {
		return find(l)
	}
	var fresh *Table
	f, err := pin.Value(l.pins, key, func() (_ finding, err error) {
		if fresh, err = find(l.Pinned(nil)); errors.Is(err, table.ErrNoTable) {
			return finding{Missing: err.Error()}, nil
		} else if err != nil {
			return finding{}, err
		}
		return findingOf(fresh), nil
	})
	switch {
	case err != nil:
		return nil, err
	case f.Missing != "":
		return nil, missingError(f.Missing)
	case fresh != nil && findingOf(fresh).Version == f.Version:
		return fresh, nil
	}
	return l.reopen(ctx, f)
}

// missingError is the text of a table.ErrNoTable.
type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return table.ErrNoTable }

func (l *Lake) reopen(ctx context.Context, f finding) (_ *Table, err error) {
	t := &Table{lake: l}
	if t.Format, err = l.Format(f.Format); err != nil {
		return nil, err
	}
	if t.Place, err = l.Place(ctx, f.Name, f.Location); err != nil {
		return nil, err
	}
	if t.Table, err = t.Format.Open(ctx, t.Place); err != nil || f.Version < 0 {
		return t, err
	}
	if t.Latest, err = t.Snapshot(ctx, f.Version); err != nil {
		// Its ErrNoTable is not wrapped, or a source would take the folder for plain files.
		return nil, fmt.Errorf("version %d of %s, which the run began with, cannot be read at %s: %s", f.Version, f.Name, f.Location, err.Error())
	}
	if string(findingOf(t).Record) != string(f.Record) {
		return nil, fmt.Errorf("%s is not the table that the run began with: it has been built anew", f.Name)
	}
	t.Record, err = RecordOf(t.Latest)
	return t, err
}
