package folder

import (
	"context"
	"path"
	"slices"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

func (t *folder) Vacuum(ctx context.Context, keep table.Retention) ([]store.Info, error) {
	data, err := t.place.Store.List(ctx, t.at(dataFolder), true)
	if err != nil {
		return nil, err
	}
	now, err := t.current(ctx)
	if err != nil || now.unlogged {
		return nil, err
	}
	commits, checkpoints, err := t.listLog(ctx)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	oldest, err := t.replay(ctx, max(min(keep.From, now.Version()), numberOf(commits[0])))
	if err != nil {
		return nil, err
	}
	needed := setOf(slices.Concat(oldest.Files, now.live), dataOf)
	for version := oldest.Version + 1; version <= numberOf(commits[len(commits)-1]); version++ {
		c, err := t.readCommit(ctx, version)
		if err != nil {
			return nil, err
		}
		for _, e := range c.Add {
			needed[e.Data] = true
		}
	}
	log := slices.DeleteFunc(slices.Concat(commits, checkpoints), func(info store.Info) bool { return numberOf(info) >= oldest.Version })
	data = slices.DeleteFunc(data, func(info store.Info) bool {
		return needed[path.Base(info.Location)] || !info.Modified.Before(keep.Since)
	})
	if !keep.DryRun {
		err = t.forget(ctx, oldest, log, data)
	}
	return slices.Concat(log, data), err
}

// forget deletes commits oldest first, and their data only after them.
func (t *folder) forget(ctx context.Context, oldest *state, log, data []store.Info) error {
	if err := t.Repair(ctx); err != nil {
		return err
	}
	if len(log) > 0 {
		if err := t.write(ctx, oldest.Version, checkpointSuffix, oldest); err != nil {
			return err
		}
	}
	remove := func(info store.Info) error { return t.place.Store.Delete(ctx, info.Location) }
	for _, info := range log {
		if err := remove(info); err != nil {
			return err
		}
	}
	if store.Scheme(t.place.Location) == "" {
		_ = t.place.Store.Delete(ctx, t.at(dataFolder)) // the folder stays, but loses what killed writers left half written
	}
	return each(data, remove)
}
