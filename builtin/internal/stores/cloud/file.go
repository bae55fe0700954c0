package cloud

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/host/store"
)

// A request costs as much as a mebibyte does, so small reads are served from a few blocks.
const (
	blockBytes = 1 << 20
	keptBlocks = 8
)

type file struct {
	bucket   bucket
	ctx      context.Context
	location string
	size     int64
	modified time.Time

	mutex sync.Mutex
	// blocks has the one used last at its end.
	blocks []block
}

type block struct {
	start int64
	data  func() ([]byte, error)
}

func (b bucket) Open(ctx context.Context, location string) (store.File, error) {
	attributes, err := b.Attributes(ctx, keyOf(location))
	if err != nil {
		return nil, b.fail("open", location, err)
	}
	return &file{bucket: b, ctx: ctx, location: location, size: attributes.Size, modified: attributes.ModTime}, nil
}

func (f *file) Size() int64 { return f.size }

func (f *file) Close() error { return nil }

func (f *file) ReadAt(into []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, &fs.PathError{Op: "read", Path: f.location, Err: fs.ErrInvalid}
	}
	wanted := into[:max(0, min(int64(len(into)), f.size-offset))]
	for n < len(wanted) {
		at := offset + int64(n)
		if rest := wanted[n:]; len(rest) >= blockBytes {
			if err := f.fetch(rest, at); err != nil {
				return n, err
			}
			break
		}
		data, err := f.block(at - at%blockBytes)()
		if err != nil {
			return n, err
		}
		n += copy(wanted[n:], data[at%blockBytes:])
	}
	if len(wanted) < len(into) {
		err = io.EOF
	}
	return len(wanted), err
}

func (f *file) block(start int64) func() ([]byte, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var found block
	if i := slices.IndexFunc(f.blocks, func(b block) bool { return b.start == start }); i >= 0 {
		found = f.blocks[i]
		f.blocks = slices.Delete(f.blocks, i, i+1)
	} else {
		found = block{start, sync.OnceValues(func() ([]byte, error) {
			data := make([]byte, min(blockBytes, f.size-start))
			return data, f.fetch(data, start)
		})}
	}
	if f.blocks = append(f.blocks, found); len(f.blocks) > keptBlocks {
		f.blocks = slices.Delete(f.blocks, 0, 1)
	}
	return found.data
}

// fetch fills a buffer. The SDKs retry a request, but not a body that breaks off.
func (f *file) fetch(into []byte, offset int64) (err error) {
	const tries = 3
	for range tries {
		reader, refused := f.bucket.NewRangeReader(f.ctx, keyOf(f.location), offset, int64(len(into)), nil)
		if refused != nil {
			return f.bucket.fail("read", f.location, refused)
		}
		if reader.Size() != f.size || reader.ModTime().Sub(f.modified).Abs() >= time.Second {
			reader.Close()
			return f.bucket.fail("read", f.location, errors.New("the file changed while it was read"))
		}
		_, err = io.ReadFull(reader, into)
		if reader.Close(); err == nil {
			return nil
		}
	}
	return f.bucket.fail("read", f.location, err)
}
