package merge

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// An attempt lists the files that it wrote in a receipt, since its report is lost if another attempt wins or another
// task fails. No version needs a receipt, so a vacuum takes one that stays.
const (
	receiptSuffix   = ".attempt"
	receiptVersion  = 1
	maxReceiptBytes = 256 << 20
)

type receipt struct {
	Version    int
	Stored     []sentFile
	Remembered []memoryFile
}

func (s *Share) receiptLocation() string {
	return s.w.memory.location(s.report.Attempt + receiptSuffix)
}

// announceFiles leaves an empty receipt before the first file of a new table. If the attempt is killed, that shows the
// next run that the folder is weft's own.
func (s *Share) announceFiles(files *encoder) {
	create := files.create
	files.create = func(ctx context.Context, slot table.Slot) (table.FileWriter, error) {
		if !s.hasReceipt {
			s.hasReceipt = true
			if err := store.WriteFile(ctx, s.w.job.Place.Store, s.receiptLocation(), nil, false); err != nil {
				return nil, err
			}
		}
		return create(ctx, slot)
	}
}

func (s *Share) leaveReceipt() error {
	r := receipt{Version: receiptVersion, Remembered: s.report.Remembered}
	for _, file := range s.report.Stored {
		file.Stats = nil
		r.Stored = append(r.Stored, file)
	}
	if !s.hasReceipt && len(r.Stored)+len(r.Remembered) == 0 {
		return nil
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	s.hasReceipt = true
	return store.WriteFile(s.w.ctx, s.w.job.Place.Store, s.receiptLocation(), data, false)
}

// sweep deletes this change's receipts, and the files of the attempts that did not count. What it cannot delete is
// left to a vacuum.
func (l *Lead) sweep(ctx context.Context) {
	place := l.w.job.Place
	found, _ := place.Store.List(ctx, store.Join(place.Location, stateFolder), false)
	var group errgroup.Group
	group.SetLimit(mostClosing)
	for _, info := range found {
		attempt, isReceipt := strings.CutSuffix(path.Base(info.Location), receiptSuffix)
		if isReceipt && strings.HasPrefix(attempt, l.run) {
			group.Go(func() error {
				if l.accepted[attempt] || l.discard(ctx, info.Location) {
					return place.Store.Delete(ctx, info.Location)
				}
				return nil
			})
		}
	}
	_ = group.Wait()
}

// discard deletes the files of a receipt, and reports whether it lists them.
func (l *Lead) discard(ctx context.Context, location string) bool {
	job := &l.w.job
	var r receipt
	data, err := store.ReadFile(ctx, job.Place.Store, location, maxReceiptBytes)
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != receiptVersion {
		return false
	}
	spare, err := job.Table.Begin(ctx, job.Base, job.Definition)
	if err != nil {
		return false
	}
	defer spare.Abort()
	for _, file := range r.Remembered {
		_ = job.Place.Store.Delete(ctx, l.w.memory.location(file.Name))
	}
	for _, file := range r.Stored {
		if _, err := spare.(table.Adopter).Adopt(l.w.stored.out.layout.receive(file)); err != nil {
			return false
		}
	}
	return true
}
