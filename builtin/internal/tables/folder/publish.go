package folder

import (
	"context"
	"errors"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// each works on several files at once.
func each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// publish shows a commit to other programs, even if the run is being stopped.
func (t *folder) publish(ctx context.Context, made *state, added, removed []*entry) error {
	ctx = context.WithoutCancel(ctx)
	stale := make([]string, len(removed))
	for i, e := range removed {
		stale[i] = e.Path
	}
	if settled, err := t.swap(ctx, made, added, stale); settled || err != nil {
		return err
	}
	return t.Repair(ctx)
}

// swap shows some files and then takes others away. Unless the state was the latest throughout, it may have undone a
// later commit's work, and does not report the folder as settled.
func (t *folder) swap(ctx context.Context, s *state, missing []*entry, stale []string) (settled bool, err error) {
	if len(missing)+len(stale) == 0 {
		return true, nil
	}
	err = each(missing, func(e *entry) error {
		if e.InPlace {
			return nil
		}
		return store.Copy(ctx, t.place.Store, t.at(dataFolder+"/"+e.Data), t.at(e.Path))
	})
	if err == nil {
		err = each(stale, func(file string) error { return datafile.Delete(ctx, t.place, file) })
	}
	now, latestErr := t.latest(ctx)
	if latestErr != nil || now.Commit == s.Commit {
		return true, errors.Join(err, latestErr)
	}
	return false, nil
}

// Repair makes the folder show the latest version. It lists the folder before it reads the log, so that each of weft's
// files that it finds has been committed.
func (t *folder) Repair(ctx context.Context) error {
	for {
		found, _, err := t.listVisible(ctx)
		if err != nil {
			return err
		}
		s, err := t.latest(ctx)
		if errors.Is(err, table.ErrNoTable) {
			return nil
		} else if err != nil {
			return err
		}
		// Names are unique, and a file system may fold the case of the folders above them.
		shown := setOf(found, func(v visible) string { return path.Base(v.path) })
		wanted := setOf(s.Files, func(e *entry) string { return path.Base(e.Path) })
		retired := setOf(s.Retired, func(data string) string { return data })
		missing := slices.DeleteFunc(slices.Clone(s.Files), func(e *entry) bool { return e.InPlace || shown[path.Base(e.Path)] })
		var stale []string
		for _, v := range found {
			if (s.owns(v.path) && !wanted[path.Base(v.path)]) || (len(retired) > 0 && retired[v.data()]) {
				stale = append(stale, v.path)
			}
		}
		if settled, err := t.swap(ctx, s, missing, stale); settled || err != nil {
			return err
		}
	}
}
