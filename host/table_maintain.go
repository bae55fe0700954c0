package host

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/maintain"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// RestoreTable commits a new version with the rows, columns, watermarks and remembered rows of an earlier one, and
// returns its number.
func (w *Workspace) RestoreTable(ctx context.Context, name string, version int64) (made int64, err error) {
	err = w.withTable(ctx, name, func(t *tableWork, found *lake.Table) error {
		old, err := t.version(found, version)
		if err != nil {
			return err
		}
		if err := t.trail(t.catalog).Ready(ctx); err != nil {
			return err
		}
		if made, err = maintain.Restore(ctx, found, old); unlessUnindexed(err) != nil {
			return err
		}
		return t.auditRestore(found, old)
	})
	return made, err
}

// Compaction is what a compaction did. If it rewrote no file, it made no version.
type Compaction struct {
	Version      int64 `json:"version"`
	FilesRemoved int   `json:"files_removed"`
	FilesAdded   int   `json:"files_added"`
}

// CompactTable rewrites a table's small files as fewer, and changes no row. Of the options it uses Workers, Memory and SpillDir.
func (w *Workspace) CompactTable(ctx context.Context, name string, options Options) (done Compaction, err error) {
	const tries = 3
	options = options.complete()
	for range tries {
		err = w.withTable(ctx, name, func(_ *tableWork, found *lake.Table) error {
			result, err := maintain.Compact(ctx, found, expr.NewEnv(ctx, found.Place.Settings, w.registry.Functions), engine.Options{
				Workers: options.Workers, Budget: vec.NewBudget(max(options.Memory/3*2, 1)), SpillDir: options.SpillDir,
			})
			done = Compaction(result)
			return err
		})
		if !errors.Is(err, table.ErrConflict) {
			break
		}
	}
	return done, unlessUnindexed(err)
}

// unlessUnindexed forgives a catalog that missed a commit. Maintenance changes nothing that is looked up there.
func unlessUnindexed(err error) error {
	if errors.Is(err, lake.ErrUnindexed) {
		return nil
	}
	return err
}

// DefaultRetention is how far back a vacuum keeps versions, unless it is told otherwise.
const DefaultRetention = 7 * 24 * time.Hour

// Vacuum says which versions to keep. With neither Keep nor Retain, Retain is DefaultRetention.
type Vacuum struct {
	// Keep is a number of the newest versions.
	Keep int64
	// Retain keeps each version that was the latest at some moment within that time.
	Retain time.Duration
	DryRun bool
}

// Deletion is the files that were deleted or, in a dry run, would be.
type Deletion struct {
	Files []string `json:"files"`
	Bytes int64    `json:"bytes"`
}

func (w *Workspace) deletion(files []store.Info) Deletion {
	d := Deletion{Files: []string{}}
	for _, file := range files {
		d.Files, d.Bytes = append(d.Files, w.config.Secrets.Text(file.Location)), d.Bytes+file.Size
	}
	return d
}

// Vacuumed is what a vacuum did.
type Vacuumed struct {
	Deletion
	OldestVersion int64 `json:"oldest_version"`
}

// VacuumTable forgets old versions, and deletes the files that no kept version and no running build needs.
func (w *Workspace) VacuumTable(ctx context.Context, name string, v Vacuum) (done Vacuumed, err error) {
	if v.Keep < 0 || v.Retain < 0 {
		return done, invalid(errors.New("a vacuum cannot keep a negative number of versions, or a negative time"))
	}
	if v.Keep == 0 && v.Retain == 0 {
		v.Retain = DefaultRetention
	}
	err = w.withTable(ctx, name, func(_ *tableWork, found *lake.Table) error {
		gone, oldest, err := maintain.Vacuum(ctx, found, maintain.Keep{Versions: v.Keep, Time: v.Retain, DryRun: v.DryRun})
		done = Vacuumed{w.deletion(gone), oldest}
		return err
	})
	return done, err
}

// Dropped is what a drop did.
type Dropped struct {
	Deletion
	// Untouched says that the table was only taken out of the catalog: it is a user's, or is no longer in its folder.
	Untouched bool `json:"untouched"`
	// Left are the files in the table's folder that are not the table's.
	Left []string `json:"left"`
}

// DropTable takes a table out of the catalog and, if weft manages it, deletes its files.
func (w *Workspace) DropTable(ctx context.Context, name string, dryRun bool) (done Dropped, err error) {
	err = w.withTables(ctx, func(t *tableWork) error {
		entry, err := t.entry(name)
		if err != nil {
			return err
		}
		found, err := t.find(name)
		missing := errors.Is(err, table.ErrNoTable) && entry.Format != ""
		if err != nil && !missing {
			return err
		}
		var gone, left []store.Info
		untouched := missing || maintain.IsUsers(found)
		trail, change := t.trail(t.catalog), dropOf(entry, found, untouched)
		if !dryRun {
			if err := trail.Ready(ctx); err != nil {
				return err
			}
		}
		if !untouched {
			if gone, left, err = maintain.Drop(ctx, found, dryRun); err != nil {
				return err
			}
		}
		if done = (Dropped{w.deletion(gone), untouched, w.deletion(left).Files}); dryRun {
			return nil
		}
		return errors.Join(trail.Record(ctx, change), t.catalog.DeleteTable(context.WithoutCancel(ctx), entry.Name))
	})
	return done, err
}
