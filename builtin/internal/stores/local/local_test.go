package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/host/store"
)

func wantEntries(t *testing.T, folder string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != want {
		t.Errorf("got %v, %v; want %d entries", entries, err, want)
	}
}

func TestAbortLeavesNothing(t *testing.T) {
	root := t.TempDir()
	w, err := Store{}.Create(t.Context(), root+"/a/b/out", false)
	if err != nil {
		t.Fatal(err)
	}
	if infos, err := (Store{}).List(t.Context(), root, true); err != nil || len(infos) > 0 {
		t.Errorf("a staged file is listed: %v, %v", infos, err)
	}
	w.Abort()
	wantEntries(t, root, 0)
}

func TestOneExclusiveWriterWins(t *testing.T) {
	root := t.TempDir()
	var wins atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if err := store.WriteFile(t.Context(), Store{}, root+"/log/0", []byte("x"), true); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	if group.Wait(); wins.Load() != 1 {
		t.Errorf("%d writers won", wins.Load())
	}
	wantEntries(t, root+"/log", 1)
}

func TestSweepsAbandonedFilesOnly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	live, err := Store{}.Create(t.Context(), path, false)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(os.WriteFile(stagedPath(path, 3), nil, 0o600), store.WriteFile(t.Context(), Store{}, path, []byte("first"), false))
	_, writeErr := live.Write([]byte("last"))
	if err = errors.Join(err, writeErr, live.Commit()); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); string(got) != "last" {
		t.Errorf("got %q, %v", got, err)
	}
	wantEntries(t, filepath.Dir(path), 1)
}
