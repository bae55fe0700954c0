package cloud

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/weft/weft/host/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open serves a handler on loopback, and returns a store with explicit credentials for it.
func open(t *testing.T, location string, handler http.Handler) store.Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, name := range []string{"GCE_METADATA_HOST", "STORAGE_EMULATOR_HOST"} {
		t.Setenv(name, server.Listener.Addr().String())
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	config := map[string]string{
		"s3_endpoint": server.URL, "s3_access_key_id": "id", "s3_secret_access_key": "secret",
		"gcs_endpoint": server.URL, "gcs_access_token": "secret",
		"azure_endpoint": server.URL, "azure_account": "account", "azure_sas_token": "sig=secret",
	}
	return must(providerOf(location).Open(t.Context(), location, func(key string) string { return config[key] }))
}

func providerOf(location string) store.Provider {
	all := Providers()
	return all[slices.IndexFunc(all, func(p store.Provider) bool { return slices.Contains(p.Schemes, store.Scheme(location)) })]
}

func fakeS3(t *testing.T) http.Handler {
	backend := s3mem.New()
	if err := backend.CreateBucket("b"); err != nil {
		t.Fatal(err)
	}
	return gofakes3.New(backend).Server()
}

func TestFilesAndFolders(t *testing.T) { checkFilesAndFolders(t, "s3://b", fakeS3(t)) }

func checkFilesAndFolders(t *testing.T, root string, server http.Handler) {
	s, ctx := open(t, root, server), t.Context()
	data := make([]byte, 3*blockBytes+17)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	for _, name := range []string{"t/a b%20c/é=1/x", "t/y", "tt"} {
		if err := store.WriteFile(ctx, s, root+"/"+name, data, true); err != nil {
			t.Fatal(err)
		}
	}
	abandoned := must(s.Create(ctx, root+"/t/z", false))
	must(abandoned.Write(data))
	abandoned.Abort()
	for recursive, want := range map[bool]string{false: "/t/a b%20c true,/t/y false,", true: "/t/a b%20c/é=1/x false,/t/y false,"} {
		got := ""
		for _, info := range must(s.List(ctx, root+"/t", recursive)) {
			got += fmt.Sprint(strings.TrimPrefix(info.Location, root), " ", info.IsFolder, ",")
		}
		if got != want {
			t.Errorf("listed %s, want %s", got, want)
		}
	}
	f := must(s.Open(ctx, root+"/t/y"))
	for _, span := range [][2]int{{0, 10}, {blockBytes - 3, 9}, {5, 2 * blockBytes}, {len(data) - 4, 10}, {len(data) + 1, 1}} {
		into, want := make([]byte, span[1]), data[min(span[0], len(data)):min(span[0]+span[1], len(data))]
		if n, err := f.ReadAt(into, int64(span[0])); !bytes.Equal(into[:n], want) || errors.Is(err, io.EOF) != (n < len(into)) {
			t.Errorf("reading %v gave %d bytes and %v", span, n, err)
		}
	}
	if !must(s.Stat(ctx, root+"/t")).IsFolder || s.Delete(ctx, root+"/t/y") != nil || s.Delete(ctx, root+"/t/y") != nil {
		t.Error("a prefix is a folder, and deleting twice is no error")
	}
	if _, err := s.Stat(ctx, root+"/t/y"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file gave %v", err)
	}
}

func TestOneExclusiveWriterWins(t *testing.T) {
	s := open(t, "s3://b", fakeS3(t))
	results := make([]error, 8)
	var writers sync.WaitGroup
	for i := range results {
		writers.Go(func() { results[i] = store.WriteFile(t.Context(), s, "s3://b/log", []byte{byte(i)}, true) })
	}
	writers.Wait()
	winner := int(must(store.ReadFile(t.Context(), s, "s3://b/log", 1))[0])
	for i, err := range results {
		if (i == winner) != (err == nil) || (err != nil && !errors.Is(err, fs.ErrExist)) {
			t.Errorf("writer %d got %v, and %d won", i, err, winner)
		}
	}
}

func TestAWriteThatLosesToItselfSucceeds(t *testing.T) {
	backend := fakeS3(t)
	s := open(t, "s3://b", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			backend.ServeHTTP(w, r)
			return
		}
		backend.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "<Error><Code>PreconditionFailed</Code></Error>", http.StatusPreconditionFailed)
	}))
	if err := store.WriteFile(t.Context(), s, "s3://b/log", []byte("x"), true); err != nil {
		t.Error(err)
	}
}

func TestExclusiveWritesAreConditional(t *testing.T) {
	for _, location := range []string{"gs://b/k=a%20b", "azblob://b/k=a%20b"} {
		var request string
		s := open(t, location, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet || r.Method == http.MethodHead {
				w.WriteHeader(http.StatusNotFound)
				return
			}
			request = fmt.Sprint(r.URL.Path, r.URL.Query(), r.Header)
			w.Header().Set("x-ms-error-code", "ConditionNotMet")
			w.WriteHeader(http.StatusPreconditionFailed)
		}))
		err := store.WriteFile(t.Context(), s, location, []byte("x"), true)
		conditional := strings.Contains(request, "ifGenerationMatch:[0]") || strings.Contains(request, "If-None-Match:[*]")
		if !errors.Is(err, fs.ErrExist) || !conditional || !strings.Contains(request, "k=a%20b") || !strings.Contains(request, "secret") {
			t.Errorf("%s: %v after %s", location, err, request)
		}
	}
}

func TestARefusalIsNotAMissingFile(t *testing.T) {
	for _, location := range []string{"s3://b/x", "gs://b/x", "azblob://b/x"} {
		s := open(t, location, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
		_, err := s.Open(t.Context(), location)
		if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), location) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestCredentialsAreNeverAssumed(t *testing.T) {
	for _, location := range []string{"s3://b/x", "gs://b/x", "azblob://b/x"} {
		config := map[string]string{"azure_account": "account"}
		_, err := providerOf(location).Open(t.Context(), location, func(key string) string { return config[key] })
		if err == nil || !strings.Contains(err.Error(), "no credentials") {
			t.Errorf("%s: %v", location, err)
		}
	}
}
