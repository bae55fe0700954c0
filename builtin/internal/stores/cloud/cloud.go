// Package cloud stores files in S3, Google Cloud Storage and Azure Blob Storage.
//
// Each client is built from explicit settings, because the SDKs' default chains reach for the machine's identity.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/weft/weft/host/store"
)

// The values of the setting cloud_credentials, beside the default.
const (
	ambient   = "ambient"
	anonymous = "anonymous"
)

type settings func(key string) string

func (s settings) credentials() string { return s("cloud_credentials") }

func noCredentials(keys string) error {
	return fmt.Errorf(`there are no credentials: under [config], set %s, or cloud_credentials = "ambient" or "anonymous"`, keys)
}

// Providers serve s3://, gs:// and azblob://.
func Providers() []store.Provider {
	return []store.Provider{provider(openS3, "s3", "s3a"), provider(openGCS, "gs"), provider(openAzure, "azblob")}
}

func provider(open func(ctx context.Context, bucket string, s settings) (*blob.Bucket, error), schemes ...string) store.Provider {
	return store.Provider{Schemes: schemes, Open: func(ctx context.Context, location string, s func(string) string) (store.Store, error) {
		name, _ := split(location)
		if name == "" || strings.ContainsAny(name, "@:?#") {
			return nil, fmt.Errorf("write a location as %s://BUCKET/PATH, with credentials and endpoint under [config]", schemes[0])
		}
		// Clients keep the context, to renew their tokens.
		opened, err := open(context.WithoutCancel(ctx), name, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
		return bucket{opened}, nil
	}}
}

func split(location string) (bucket, key string) {
	_, rest, _ := strings.Cut(location, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, key
}

func keyOf(location string) string {
	_, key := split(location)
	return key
}

// bucket is a store in which a folder is a prefix that some file has.
type bucket struct{ *blob.Bucket }

func (b bucket) fail(operation, location string, err error) error {
	if gcerrors.Code(err) == gcerrors.NotFound && !isRefusal(err) {
		err = fs.ErrNotExist
	}
	return &fs.PathError{Op: operation, Path: location, Err: err}
}

// isRefusal finds the errors that the drivers report as a missing file, but which must not pass for an empty table.
func isRefusal(err error) bool {
	text := err.Error()
	return slices.ContainsFunc(
		[]string{"no such host", "NoSuchBucket", "ContainerNotFound", "bucket does not exist", "StatusCode: 301"},
		func(sign string) bool { return strings.Contains(text, sign) })
}

func (b bucket) Stat(ctx context.Context, location string) (store.Info, error) {
	if key := keyOf(location); key != "" && !strings.HasSuffix(key, "/") {
		attributes, err := b.Attributes(ctx, key)
		if err == nil && !isFolderMark(attributes) {
			return store.Info{Location: location, Size: attributes.Size, Modified: attributes.ModTime}, nil
		}
		if err != nil {
			if err = b.fail("stat", location, err); !errors.Is(err, fs.ErrNotExist) {
				return store.Info{}, err
			}
		}
	}
	found, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: prefixOf(location)})
	if err != nil {
		return store.Info{}, &fs.PathError{Op: "list", Path: location, Err: err}
	}
	if len(found) == 0 && keyOf(location) != "" {
		return store.Info{}, &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	return store.Info{Location: location, IsFolder: true}, nil
}

// isFolderMark recognises the empty blob that stands for a folder in Azure's hierarchical accounts.
func isFolderMark(attributes *blob.Attributes) bool {
	return attributes.Metadata["hdi_isfolder"] == "true"
}

func prefixOf(folder string) string {
	if key := strings.TrimSuffix(keyOf(folder), "/"); key != "" {
		return key + "/"
	}
	return ""
}

func (b bucket) List(ctx context.Context, folder string, recursive bool) ([]store.Info, error) {
	options := &blob.ListOptions{Prefix: prefixOf(folder), Delimiter: "/"}
	if recursive {
		options.Delimiter = ""
	}
	var infos []store.Info
	for objects := b.Bucket.List(options); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, &fs.PathError{Op: "list", Path: folder, Err: err}
		}
		// Consoles mark a folder with an empty object whose key ends in a slash.
		if name, marks := strings.CutSuffix(strings.TrimPrefix(object.Key, options.Prefix), "/"); name != "" && marks == object.IsDir {
			infos = append(infos, store.Info{
				Location: store.Join(folder, name), Size: object.Size, Modified: object.ModTime, IsFolder: object.IsDir,
			})
		}
	}
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Location, b.Location) })
	return infos, nil
}

func (b bucket) Delete(ctx context.Context, location string) error {
	if err := b.Bucket.Delete(ctx, keyOf(location)); err != nil {
		if err = b.fail("delete", location, err); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
