package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weft/weft/host/internal/alive"
	"github.com/weft/weft/host/store"
)

const (
	folderPrefix  = "weft-"
	leaseSuffix   = ".lease"
	leaseVersion  = 1
	leaseRenewal  = time.Minute
	leaseLife     = 30 * time.Minute
	maxLeaseBytes = 4 << 10
)

// lease is a file beside a session's folder. It is there before the folder, and goes after it.
type lease struct {
	Version int    `json:"version"`
	Machine string `json:"machine"`
	Process int    `json:"process"`
}

// Claim names a folder for one session under a staging path, and keeps sweeps from it until release removes it.
func Claim(ctx context.Context, files store.Store, staging string) (folder string, release func(), err error) {
	folder = store.Join(staging, folderPrefix+uuid.NewString())
	data, err := json.Marshal(lease{leaseVersion, alive.Machine(), os.Getpid()})
	if err == nil {
		err = store.WriteFile(ctx, files, folder+leaseSuffix, data, false)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot write in the staging folder %s: %w", staging, err)
	}
	ctx = context.WithoutCancel(ctx)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(leaseRenewal); ; {
			select {
			case <-stop:
				remove(ctx, files, folder)
				return
			case <-ticks:
				_ = store.WriteFile(ctx, files, folder+leaseSuffix, data, false) // many more tries come before it expires
			}
		}
	}()
	return folder, func() { close(stop); <-stopped }, nil
}

// Sweep removes the folders that killed runs left under a staging path, and nothing else. What it cannot, a later one may.
func Sweep(ctx context.Context, files store.Store, staging string) {
	infos, _ := files.List(ctx, staging, false)
	for _, info := range infos {
		folder := strings.TrimSuffix(strings.TrimSuffix(info.Location, "/"), leaseSuffix)
		if id, ours := strings.CutPrefix(path.Base(folder), folderPrefix); ours && uuid.Validate(id) == nil && isAbandoned(ctx, files, folder) {
			remove(ctx, files, folder)
		}
	}
}

func isAbandoned(ctx context.Context, files store.Store, folder string) bool {
	info, err := files.Stat(ctx, folder+leaseSuffix)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) // a task that outlived its session has made the folder again
	}
	if time.Since(info.Modified) > leaseLife {
		return true
	}
	var held lease
	data, err := store.ReadFile(ctx, files, info.Location, maxLeaseBytes)
	return err == nil && json.Unmarshal(data, &held) == nil && held.Version == leaseVersion && alive.HasEnded(held.Machine, held.Process)
}

func remove(ctx context.Context, files store.Store, folder string) {
	removeTree(ctx, files, folder)
	_ = files.Delete(ctx, folder+leaseSuffix)
}

func removeTree(ctx context.Context, files store.Store, folder string) {
	if store.Scheme(folder) == "" {
		_ = os.RemoveAll(folder) // with the files that were never committed, which a store does not list
		return
	}
	infos, _ := files.List(ctx, folder, true)
	for _, info := range infos {
		_ = files.Delete(ctx, info.Location)
	}
}
