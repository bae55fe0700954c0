package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"
)

// gcsBucket drives Google's JSON client. gocloud's own driver links the gRPC client, whose initialisers would take
// longer than all the rest of a small run.
type gcsBucket struct {
	objects *storage.ObjectsService
	name    string
}

func (gcsBucket) ErrorCode(err error) gcerrors.ErrorCode {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	switch {
	case ok && refusal.Code == http.StatusNotFound:
		return gcerrors.NotFound
	case ok && refusal.Code == http.StatusPreconditionFailed:
		return gcerrors.FailedPrecondition
	}
	return gcerrors.Unknown
}

func modifiedAt(object *storage.Object) time.Time {
	modified, _ := time.Parse(time.RFC3339, object.Updated) // zero if the server does not say
	return modified
}

func (b gcsBucket) Attributes(ctx context.Context, key string) (*driver.Attributes, error) {
	object, err := retried(ctx, b.objects.Get(b.name, key).Context(ctx).Do)
	if err != nil {
		return nil, err
	}
	return &driver.Attributes{Size: int64(object.Size), ModTime: modifiedAt(object), Metadata: object.Metadata}, nil
}

func (b gcsBucket) ListPaged(ctx context.Context, options *driver.ListOptions) (*driver.ListPage, error) {
	call := b.objects.List(b.name).Context(ctx).Prefix(options.Prefix).Delimiter(options.Delimiter).PageToken(string(options.PageToken))
	if options.PageSize > 0 {
		call.MaxResults(int64(options.PageSize))
	}
	listed, err := retried(ctx, call.Do)
	// A page may be empty and yet not the last.
	for err == nil && len(listed.Items)+len(listed.Prefixes) == 0 && listed.NextPageToken != "" {
		listed, err = retried(ctx, call.PageToken(listed.NextPageToken).Do)
	}
	if err != nil {
		return nil, err
	}
	page := &driver.ListPage{NextPageToken: []byte(listed.NextPageToken)}
	for _, object := range listed.Items {
		page.Objects = append(page.Objects, &driver.ListObject{Key: object.Name, Size: int64(object.Size), ModTime: modifiedAt(object)})
	}
	for _, prefix := range listed.Prefixes {
		page.Objects = append(page.Objects, &driver.ListObject{Key: prefix, IsDir: true})
	}
	slices.SortFunc(page.Objects, func(a, b *driver.ListObject) int { return strings.Compare(a.Key, b.Key) })
	return page, nil
}

type gcsReader struct {
	io.ReadCloser
	attributes driver.ReaderAttributes
}

func (r *gcsReader) Attributes() *driver.ReaderAttributes { return &r.attributes }
func (*gcsReader) As(any) bool                            { return false }

// NewRangeReader needs a length above 0.
func (b gcsBucket) NewRangeReader(ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	call := b.objects.Get(b.name, key).Context(ctx)
	call.Header().Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	response, err := retried(ctx, call.Download)
	if err != nil {
		return nil, err
	}
	first, last, size := int64(0), int64(0), response.ContentLength
	if response.StatusCode == http.StatusPartialContent {
		_, err = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	}
	if err != nil || first != offset || size < 0 {
		return nil, errors.Join(errors.New("the server did not send the range that was asked for"), response.Body.Close())
	}
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified")) // zero if the server does not say
	return &gcsReader{response.Body, driver.ReaderAttributes{Size: size, ModTime: modified}}, nil
}

type gcsWriter struct {
	*io.PipeWriter
	ctx    context.Context
	upload sync.WaitGroup
	err    error
}

func (b gcsBucket) NewTypedWriter(ctx context.Context, key, contentType string, options *driver.WriterOptions) (driver.Writer, error) {
	call := b.objects.Insert(b.name, &storage.Object{Name: key, ContentType: contentType, Metadata: options.Metadata}).Name(key).Context(ctx)
	if options.IfNotExist {
		call.IfGenerationMatch(0)
	}
	failures := 0 // since the last chunk that arrived
	call.WithRetry(gcsPauses(), func(err error) bool {
		if !isPassing(err) {
			return false
		}
		failures++
		return failures < gcsTries
	})
	content, pipe := io.Pipe()
	w := &gcsWriter{PipeWriter: pipe, ctx: ctx}
	w.upload.Go(func() {
		call.Media(content, googleapi.ContentType(contentType), googleapi.EnableAutoChecksum())
		_, w.err = call.ProgressUpdater(func(_, _ int64) { failures = 0 }).Do()
		content.CloseWithError(w.err)
	})
	return w, nil
}

// Close stores nothing if the context is cancelled.
func (w *gcsWriter) Close() error {
	w.CloseWithError(w.ctx.Err())
	w.upload.Wait()
	return w.err
}

func (b gcsBucket) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	_, err := retried(ctx, func(...googleapi.CallOption) (struct{}, error) {
		return struct{}{}, b.objects.Delete(b.name, key).Context(ctx).Do()
	})
	return err
}

// A store needs none of these.

func (gcsBucket) As(any) bool             { return false }
func (gcsBucket) ErrorAs(error, any) bool { return false }
func (gcsBucket) Close() error            { return nil }

func (gcsBucket) Copy(context.Context, string, string, *driver.CopyOptions) error {
	return errors.ErrUnsupported
}

func (gcsBucket) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}
