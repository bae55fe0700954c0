package maintain

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// Drop deletes a table that weft manages. It returns the files that went, and those in the folder that are not the table's.
func Drop(ctx context.Context, t *lake.Table, dryRun bool) (gone, left []store.Info, err error) {
	if err := refuseBeside(ctx, t, func(lake.Lease) bool { return true }); err != nil {
		return nil, nil, err
	}
	data, err := dataFiles(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	files, err := t.Place.Store.List(ctx, t.Place.Location, true)
	if err != nil {
		return nil, nil, err
	}
	var logs, own []store.Info
	for _, file := range files {
		switch within := strings.TrimPrefix(file.Location, t.Place.Location+"/"); {
		case strings.HasPrefix(within, table.OwnFolder+"/"):
			own = append(own, file)
		case isLog(t.Format.Name, within):
			logs = append(logs, file)
		case data[file.Location]:
			gone = append(gone, file)
		default:
			left = append(left, file)
		}
	}
	// The logs go last and from their ends, so that a drop which was cut short still finds a table to finish.
	// Without weft's records that table would pass for a user's, so they outlive the format's own log.
	logs = append(own, logs...)
	slices.Reverse(logs)
	if gone = append(gone, logs...); dryRun {
		return gone, left, nil
	}
	if err := t.Drop(ctx); err != nil {
		return nil, nil, err
	}
	if err := deleteAll(context.WithoutCancel(ctx), t.Place.Store, gone); err != nil {
		return nil, nil, fmt.Errorf("%s is partly deleted, so drop it again: %w", t.Place.Name, err)
	}
	deleteEmptyFolders(ctx, t.Place.Store, t.Place.Location)
	return gone, left, nil
}

// refuseBeside names a live lease that is in the way, if there is one.
func refuseBeside(ctx context.Context, t *lake.Table, inTheWay func(lake.Lease) bool) error {
	leases, err := t.Leases(ctx)
	for _, lease := range leases {
		if lease.Expired || !inTheWay(lease) {
			continue
		}
		work := "a run has been building"
		if lease.Vacuum {
			work = "a vacuum has been cleaning"
		}
		return fmt.Errorf("%s %s since %s; if it was killed, delete %s", work, t.Place.Name, lease.Since.Format(time.RFC3339), lease.Location)
	}
	return err
}

// dataFiles returns the locations of the latest version's files, of earlier versions', and of those that crashes left.
func dataFiles(ctx context.Context, t *lake.Table) (map[string]bool, error) {
	live, err := t.Latest.Files(ctx)
	if err != nil {
		return nil, err
	}
	unused, err := t.Vacuum(ctx, table.Retention{From: t.Latest.Version(), Since: time.Now().Add(skew), DryRun: true})
	if err != nil {
		return nil, err
	}
	locations := map[string]bool{}
	for _, file := range live {
		locations[store.Join(t.Place.Location, file.Path)], locations[file.Path] = true, true
	}
	// Writers of tables put a UUID in each name. A file without one was put there by somebody.
	generated := regexp.MustCompile(`[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}`)
	for _, file := range unused {
		if generated.MatchString(path.Base(file.Location)) {
			locations[file.Location] = true
		}
	}
	return locations, nil
}

// isLog reports whether a path from a table's folder is in one of the folders that its format keeps for itself.
func isLog(format, within string) bool {
	folder, _, _ := strings.Cut(within, "/")
	switch folder {
	case "_delta_log":
		return format == "delta" || format == "uniform"
	case "metadata":
		return format == "iceberg" || format == "uniform"
	}
	return false
}

// deleteEmptyFolders only tidies, so it ignores errors. A store refuses to delete a folder that holds anything.
func deleteEmptyFolders(ctx context.Context, files store.Store, folder string) {
	within, err := files.List(ctx, folder, false)
	if err != nil || store.Scheme(folder) != "" {
		return
	}
	for _, info := range within {
		if info.IsFolder {
			deleteEmptyFolders(ctx, files, info.Location)
		}
	}
	// Deleting a link to a folder would succeed whatever the folder holds.
	if within, err = files.List(ctx, folder, false); err == nil && len(within) == 0 {
		_ = files.Delete(ctx, folder)
	}
}
