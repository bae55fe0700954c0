package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

const (
	ledgerKind    = "weft files\n"
	ledgerVersion = 1
	hashBuffer    = 4 << 20
)

// Ledger is the mark of a source that reads each file once. docs/incremental.md gives its stored form.
type Ledger map[[16]byte]entry

// entry is a file that was read.
type entry struct {
	Name           [16]byte
	Size, Modified int64
	Content        uint64
	// Gone says that a later run did not find it.
	Gone bool
}

func entryOf(file File) entry {
	return entry{Name: xxh3.HashString128(path.Clean(file.Name)).Bytes(), Size: file.Info.Size, Modified: file.Info.Modified.UnixNano()}
}

// DecodeLedger reads a mark, which is nil before the first run.
func DecodeLedger(mark []byte) (Ledger, error) {
	ledger := Ledger{}
	if mark == nil {
		return ledger, nil
	}
	rest, ok := bytes.CutPrefix(mark, []byte(ledgerKind))
	if !ok || len(rest) == 0 {
		return nil, errors.New("the stored mark is not that of new_files")
	}
	if rest[0] != ledgerVersion {
		return nil, fmt.Errorf("the stored mark has version %d, and this weft reads version %d", rest[0], ledgerVersion)
	}
	entries := make([]entry, (len(rest)-1)/binary.Size(entry{}))
	if used, err := binary.Decode(rest[1:], binary.BigEndian, entries); err != nil || used != len(rest)-1 {
		return nil, errors.New("the stored mark is damaged")
	}
	for _, e := range entries {
		ledger[e.Name] = e
	}
	return ledger, nil
}

// Encode gives equal bytes for equal ledgers.
func (l Ledger) Encode() ([]byte, error) {
	entries := slices.SortedFunc(maps.Values(l), func(a, b entry) int { return bytes.Compare(a.Name[:], b.Name[:]) })
	return binary.Append(append([]byte(ledgerKind), ledgerVersion), binary.BigEndian, entries)
}

// Unread returns the files that are not in the ledger, and notes which of its own are gone or were only touched. Of a
// file with other content than was read, it asks reread.
func (l Ledger) Unread(ctx context.Context, found []File, reread func(File) (bool, error)) (unread []File, err error) {
	present := make(map[[16]byte]bool, len(found))
	for _, file := range found {
		now := entryOf(file)
		then, known := l[now.Name]
		present[now.Name], now.Content = true, then.Content
		if known && now.Size == then.Size && (now.Modified != then.Modified || then.Gone) {
			if now.Content, err = contentHash(ctx, file); err != nil {
				return nil, err
			}
		}
		wanted := !known || then.Gone
		if known && now.Size == then.Size && now.Content == then.Content {
			l[now.Name], wanted = now, false
		} else if !wanted {
			if wanted, err = reread(file); err != nil {
				return nil, err
			}
		}
		if wanted {
			unread = append(unread, file)
		}
	}
	for name, e := range l {
		e.Gone = !present[name]
		l[name] = e
	}
	return unread, nil
}

// Add enters files that have been read, and fails if one is no longer as it was found.
func (l Ledger) Add(ctx context.Context, read []File, workers int) error {
	entries := make([]entry, len(read))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(workers, 1))
	for i, file := range read {
		group.Go(func() (err error) {
			entries[i] = entryOf(file)
			if entries[i].Content, err = contentHash(ctx, file); err != nil {
				return err
			}
			// Object stores give times to the second here, and more finely in a listing.
			now, err := file.Store.Stat(ctx, file.Location)
			if err == nil && (now.Size != file.Info.Size || now.Modified.Unix() != file.Info.Modified.Unix()) {
				return fmt.Errorf("%s changed while it was read; have it written under a name that starts with . or _, and renamed when whole", file.Name)
			}
			return err
		})
	}
	err := group.Wait()
	for _, e := range entries {
		l[e.Name] = e
	}
	return err
}

func contentHash(ctx context.Context, file File) (uint64, error) {
	f, err := file.Store.Open(ctx, file.Location)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	hash, buffer := xxh3.New(), make([]byte, min(hashBuffer, f.Size()))
	for at := int64(0); at < f.Size() && ctx.Err() == nil; at += hashBuffer {
		if _, err := io.CopyBuffer(hash, io.NewSectionReader(f, at, min(hashBuffer, f.Size()-at)), buffer); err != nil {
			return 0, fmt.Errorf("reading %s: %w", file.Name, err)
		}
	}
	return hash.Sum64(), context.Cause(ctx)
}
