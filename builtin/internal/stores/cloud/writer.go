package cloud

import (
	"context"
	"crypto/rand"
	"io/fs"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/weft/weft/host/store"
)

// tokenKey names the metadata by which a writer knows its own file: a request that is retried can lose to itself.
const tokenKey = "weftwrite"

type writer struct {
	bucket    bucket
	ctx       context.Context
	cancel    context.CancelFunc
	upload    *blob.Writer
	location  string
	token     string
	exclusive bool
	ended     bool
	// failure, once set, makes Commit refuse.
	failure error
}

func (b bucket) Create(ctx context.Context, location string, exclusive bool) (store.Writer, error) {
	w := &writer{bucket: b, location: location, token: rand.Text(), exclusive: exclusive}
	// The upload outlives the work that filled it: it ends with Commit or Abort.
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	w.upload, err = b.NewWriter(w.ctx, keyOf(location), &blob.WriterOptions{
		ContentType: "application/octet-stream", IfNotExist: exclusive, Metadata: map[string]string{tokenKey: w.token},
	})
	if err != nil {
		w.cancel()
		return nil, &fs.PathError{Op: "create", Path: location, Err: err}
	}
	return w, nil
}

func (w *writer) Write(data []byte) (int, error) {
	n, err := w.upload.Write(data)
	if err != nil {
		w.failure = w.explain(err)
	}
	return n, w.failure
}

func (w *writer) Commit() error {
	if w.failure != nil {
		w.Abort()
		return w.failure
	}
	defer w.cancel()
	w.ended = true
	err := w.upload.Close()
	if err == nil {
		return nil
	}
	stored, unknown := w.bucket.Attributes(w.ctx, keyOf(w.location))
	switch {
	case unknown == nil && stored.Metadata[tokenKey] == w.token:
		return nil
	case unknown != nil && gcerrors.Code(unknown) != gcerrors.NotFound:
		return &fs.PathError{Op: "write", Path: w.location, Err: err} // it may have been stored
	}
	return w.explain(err)
}

func (w *writer) explain(err error) error {
	if w.exclusive && gcerrors.Code(err) == gcerrors.FailedPrecondition {
		err = fs.ErrExist
	}
	return &fs.PathError{Op: "write", Path: w.location, Err: err}
}

func (w *writer) Abort() {
	if !w.ended {
		w.ended = true
		w.cancel()
		_ = w.upload.Close() // with its context cancelled, it stores nothing
	}
}
