package job

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/host/internal/spark/worker"
	"github.com/weft/weft/host/store"
)

// storeCalls is how many small files are read or deleted at once.
const storeCalls = 16

// ready marks the staging folder, and gives the executors all that workers need. It does so once.
func (j *Job) ready(ctx context.Context) error {
	if j.key != nil {
		return nil
	}
	o := &j.options
	j.staged = true
	if err := store.WriteFile(ctx, o.Staging, store.Join(o.Location, worker.Marker), []byte("weft\n"), false); err != nil {
		return fmt.Errorf("cannot write to the staging folder: %w", err)
	}
	halves := make([]byte, 2*worker.HalfKeySize)
	_, _ = rand.Read(halves) // it never fails
	common := worker.Common{Version: worker.Version, HalfKey: halves[:worker.HalfKeySize], Memory: o.Memory, Files: []string{}}
	key, err := worker.NewKey(common.HalfKey, halves[worker.HalfKeySize:])
	if err != nil {
		return err
	}
	if common.Binary, err = j.ship(ctx, o.Binary); err != nil {
		return err
	}
	setup := worker.Setup{Bundle: o.Bundle, Fingerprint: worker.Fingerprint(o.Ops), Location: o.Location, Shipped: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(o.Files)) {
		if setup.Shipped[name], err = j.ship(ctx, o.Files[name]); err != nil {
			return err
		}
		common.Files = append(common.Files, setup.Shipped[name])
	}
	sealed, err := key.Seal(setup)
	if err != nil {
		return err
	}
	if common.Setup, err = j.shipBytes(ctx, slices.Concat(halves[worker.HalfKeySize:], sealed)); err != nil {
		return err
	}
	text, err := json.Marshal(common)
	if err == nil {
		err = o.Driver.Prepare(ctx, worker.Executor, text)
	}
	if err == nil {
		j.key = &key
	}
	return err
}

func (j *Job) ship(ctx context.Context, file string) (name string, err error) {
	if name, err = shippedName(file); err != nil {
		return "", fmt.Errorf("cannot send a file to the executors: %w", err)
	}
	return name, j.options.Driver.Ship(ctx, name, file)
}

// shippedName goes by a file's path, size, time and checksum, which is much quicker than a hash of its content. The
// checksum tells builds apart where all files have one time, as in some images.
func shippedName(location string) (string, error) {
	file, err := os.Open(location)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	checksum := crc32.NewIEEE()
	_, err = io.Copy(checksum, file)
	identity := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d", location, info.Size(), info.ModTime().UnixNano(), checksum.Sum32()))
	return fmt.Sprintf("weft-%x", identity[:12]), err
}

func (j *Job) shipBytes(ctx context.Context, content []byte) (name string, err error) {
	file, err := os.CreateTemp("", "weft-setup-")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return j.ship(ctx, file.Name())
}

// Close removes the staging folder.
func (j *Job) Close() error {
	if !j.staged {
		return nil
	}
	j.staged = false
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	o := &j.options
	// Without the marker, no late attempt starts to write.
	err := o.Staging.Delete(ctx, store.Join(o.Location, worker.Marker))
	if store.Scheme(o.Location) == "" {
		return errors.Join(err, os.RemoveAll(o.Location)) // with the hidden files of attempts that were killed
	}
	files, listErr := o.Staging.List(ctx, o.Location, true)
	return errors.Join(err, listErr, inParallel(files, func(_ int, location string) error { return o.Staging.Delete(ctx, location) }))
}

// reportsLeft takes the reports that tasks have left in the staging folder.
func (j *Job) reportsLeft(ctx context.Context) ([][]byte, error) {
	if !j.reporting {
		return nil, nil
	}
	o := &j.options
	files, err := o.Staging.List(ctx, store.Join(o.Location, worker.ReportsFolder), false)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file store.Info) bool {
		return path.Ext(file.Location) != ".json" || strings.HasPrefix(path.Base(file.Location), ".")
	})
	texts := make([][]byte, len(files))
	err = inParallel(files, func(i int, location string) (err error) {
		const limit = 256 << 20
		if texts[i], err = store.ReadFile(ctx, o.Staging, location, limit); err != nil {
			return err
		}
		return o.Staging.Delete(ctx, location)
	})
	return texts, err
}

func inParallel(files []store.Info, visit func(i int, location string) error) error {
	var group errgroup.Group
	group.SetLimit(storeCalls)
	for i, file := range files {
		group.Go(func() error { return visit(i, file.Location) })
	}
	return group.Wait()
}
