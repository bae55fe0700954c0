package cloud

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"github.com/weft/weft/host/store"
)

// fakeGCS serves the JSON API for the bucket b, and lists one entry on each page.
func fakeGCS() http.Handler {
	var mutex sync.Mutex
	stored, unfinished, modified := map[string][]byte{}, map[string][]byte{}, time.Date(2026, 1, 2, 3, 4, 5, 6e8, time.UTC)
	describe := func(name string) *storage.Object {
		return &storage.Object{Name: name, Size: uint64(len(stored[name])), Updated: modified.Format(time.RFC3339Nano)}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /upload/storage/v1/b/b/o", func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Query().Get("name")
		_, exists := stored[name]
		switch {
		case exists && r.URL.Query().Get("ifGenerationMatch") == "0":
			w.WriteHeader(http.StatusPreconditionFailed)
			return
		case r.URL.Query().Get("uploadType") == "multipart":
			_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
			parts := multipart.NewReader(r.Body, params["boundary"])
			must(parts.NextPart())
			stored[name] = must(io.ReadAll(must(parts.NextPart())))
		case r.Header.Get("Content-Range") == "":
			w.Header().Set("Location", "http://"+r.Host+r.URL.String())
			return
		default:
			if unfinished[name] = append(unfinished[name], must(io.ReadAll(r.Body))...); strings.HasSuffix(r.Header.Get("Content-Range"), "/*") {
				w.Header().Set("X-Http-Status-Code-Override", "308")
				return
			}
			stored[name] = unfinished[name]
		}
		must(w.Write(must(json.Marshal(describe(name)))))
	})
	mux.HandleFunc("/storage/v1/b/b/o/{name}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		switch data, exists := stored[name]; {
		case !exists:
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodDelete:
			delete(stored, name)
		case r.FormValue("alt") == "media":
			http.ServeContent(w, r, "", modified, bytes.NewReader(data))
		default:
			must(w.Write(must(json.Marshal(describe(name)))))
		}
	})
	mux.HandleFunc("GET /storage/v1/b/b/o", func(w http.ResponseWriter, r *http.Request) {
		var page storage.Objects
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			rest, within := strings.CutPrefix(name, r.FormValue("prefix"))
			if !within || name <= r.FormValue("pageToken") {
				continue
			}
			if folder, _, deeper := strings.Cut(rest, "/"); deeper && r.FormValue("delimiter") != "" {
				page.Prefixes = []string{r.FormValue("prefix") + folder + "/"}
				page.NextPageToken = page.Prefixes[0] + "\U0010ffff"
			} else {
				page.Items, page.NextPageToken = []*storage.Object{describe(name)}, name
			}
			break
		}
		must(w.Write(must(json.Marshal(page))))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		mux.ServeHTTP(w, r)
	})
}

func TestGCSFilesAndFolders(t *testing.T) { checkFilesAndFolders(t, "gs://b", fakeGCS()) }

func TestGCSRepeatsRequestsAndUploadsInChunks(t *testing.T) {
	var requests atomic.Int64
	backend := fakeGCS()
	s := open(t, "gs://b", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			must(io.Copy(io.Discard, r.Body))
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	for _, size := range []int{0, 9, googleapi.DefaultUploadChunkSize + 9} {
		data, location := make([]byte, size), fmt.Sprint("gs://b/", size)
		must(rand.NewChaCha8([32]byte{}).Read(data))
		if err := store.WriteFile(t.Context(), s, location, data, true); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(must(store.ReadFile(t.Context(), s, location, 1<<30)), data) {
			t.Errorf("%d bytes came back changed", size)
		}
	}
}

func TestGCSGivesUpOnAFailingServer(t *testing.T) {
	var uploads atomic.Int64
	s := open(t, "gs://b", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			uploads.Add(1)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	if err := store.WriteFile(t.Context(), s, "gs://b/x", []byte("x"), true); err == nil || uploads.Load() != gcsTries {
		t.Errorf("%v after %d uploads", err, uploads.Load())
	}
}

func TestAMissingGCSBucketIsNotAMissingFile(t *testing.T) {
	s := open(t, "gs://b", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"code": 404, "message": "The specified bucket does not exist."}}`, http.StatusNotFound)
	}))
	_, opening := s.Open(t.Context(), "gs://b/x")
	_, listing := s.List(t.Context(), "gs://b/x", false)
	if opening == nil || listing == nil || errors.Is(errors.Join(opening, listing), fs.ErrNotExist) {
		t.Errorf("opening gave %v, and listing %v", opening, listing)
	}
}
