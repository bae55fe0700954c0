package maintain

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const (
	// tick bounds how far a local file's time lags behind the clock, and skew how far another machine's clock may be off.
	tick, skew = 25 * time.Millisecond, 15 * time.Minute
	// othersWrite is how long a write to a user's table may take. Other programs leave no lease.
	othersWrite = 24 * time.Hour
)

// Keep says which versions a vacuum leaves: the newest Versions, and all that were the latest within Time.
type Keep struct {
	Versions int64
	Time     time.Duration
	DryRun   bool
}

// Vacuum deletes the files that no kept version and no running build needs. It returns them, and the oldest kept version.
func Vacuum(ctx context.Context, t *lake.Table, keep Keep) (gone []store.Info, from int64, err error) {
	if !keep.DryRun {
		// A restore and a vacuum each announce themselves before they look for the other, so one of them sees the other.
		release, err := t.LeaseVacuum(ctx)
		if err != nil {
			return nil, 0, err
		}
		defer release()
	}
	// The order matters. A build that these leases miss has either committed before the history is read, or writes
	// after the start.
	retention := table.Retention{Since: time.Now().Add(-max(keep.Time, margin(t))), DryRun: keep.DryRun}
	time.Sleep(tick)
	leases, err := t.Leases(ctx)
	if err != nil {
		return nil, 0, err
	}
	history, err := t.History(ctx)
	if err != nil {
		return nil, 0, err
	} else if len(history) == 0 {
		return nil, 0, fmt.Errorf("%w %s", table.ErrNoTable, t.Place.Name)
	}
	retention.From = oldestKept(history, keep, time.Now())
	var stale []store.Info
	for _, lease := range leases {
		if lease.Expired {
			stale = append(stale, store.Info{Location: lease.Location})
		}
		if lease.Expired || lease.Vacuum {
			continue
		}
		retention.From = max(min(retention.From, lease.Base), history[0].Number)
		if since := lease.Since.Add(-skew); since.Before(retention.Since) {
			retention.Since = since
		}
	}
	state, err := unneededState(ctx, t, history, retention)
	if err != nil {
		return nil, 0, err
	}
	// The versions are forgotten first, so that a crash leaves none without its state.
	if gone, err = t.Vacuum(ctx, retention); err != nil {
		return nil, 0, err
	}
	if stale = append(stale, state...); !keep.DryRun {
		err = deleteAll(ctx, t.Place.Store, stale)
		sweepHalfWritten(ctx, t.Place, retention.Since)
	}
	return append(gone, stale...), retention.From, err
}

// margin is the age under which a file may be a running write's, with no lease to say so.
func margin(t *lake.Table) time.Duration {
	switch {
	case IsUsers(t):
		return othersWrite
	case store.Scheme(t.Place.Location) != "":
		return skew
	}
	return 0
}

func oldestKept(history []table.Version, keep Keep, now time.Time) int64 {
	at := int(max(int64(len(history))-max(keep.Versions, 1), 0))
	if keep.Time > 0 {
		// The version before the first recent commit was the latest until then.
		if recent := slices.IndexFunc(history, func(v table.Version) bool { return v.Time.After(now.Add(-keep.Time)) }); recent >= 0 {
			at = min(at, max(recent-1, 0))
		}
	}
	return history[at].Number
}

func unneededState(ctx context.Context, t *lake.Table, history []table.Version, keep table.Retention) ([]store.Info, error) {
	folder := store.Join(t.Place.Location, lake.StateFolder)
	files, err := t.Place.Store.List(ctx, folder, true)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file store.Info) bool { return file.IsFolder || !file.Modified.Before(keep.Since) })
	for _, version := range history {
		if version.Number < keep.From || len(files) == 0 {
			continue
		}
		snapshot, err := t.Version(ctx, version.Number)
		if err != nil {
			return nil, err
		}
		record, err := lake.RecordOf(snapshot)
		if err != nil {
			return nil, err
		}
		if mayHaveLostRecord(snapshot) != nil {
			return nil, nil
		}
		files = slices.DeleteFunc(files, func(file store.Info) bool {
			return slices.Contains(stateOf(record), strings.TrimPrefix(file.Location, folder+"/"))
		})
	}
	return files, nil
}

// sweepHalfWritten takes the hidden files that killed writers left in a local table. No listing shows them, but the
// store drops them when it is asked to delete their folder, which stays if it holds anything else.
func sweepHalfWritten(ctx context.Context, place table.Place, before time.Time) {
	if store.Scheme(place.Location) != "" {
		return
	}
	root, err := filepath.EvalSymlinks(place.Location)
	if err != nil {
		return
	}
	folders := map[string]bool{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), ".") {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				folders[filepath.Dir(path)] = true
			}
		}
		return nil
	})
	for folder := range folders {
		_ = place.Store.Delete(ctx, filepath.ToSlash(folder))
	}
}

func deleteAll(ctx context.Context, from store.Store, files []store.Info) error {
	for _, file := range files {
		if err := from.Delete(ctx, file.Location); err != nil {
			return err
		}
	}
	return nil
}
