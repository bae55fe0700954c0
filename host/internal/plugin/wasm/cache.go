package wasm

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
)

const (
	rewrittenFile = "rewritten"
	cacheLifetime = 30 * 24 * time.Hour
)

var entryPattern = lazy.Regexp(`^[0-9a-f]{64}-fuel\d+$`)

// cacheEntry is the folder that keeps one module, rewritten and compiled. The empty one keeps nothing.
type cacheEntry string

// DefaultCacheDir is under WEFT_CACHE_DIR or else the user's cache folder, and empty if there is neither.
func DefaultCacheDir() string {
	if dir := os.Getenv("WEFT_CACHE_DIR"); dir != "" {
		return filepath.Join(dir, "wasm")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "weft", "wasm")
	}
	return ""
}

// UsableCacheDir is DefaultCacheDir, or empty if that cannot be used, as on an executor whose user has no home.
func UsableCacheDir() string {
	if dir := DefaultCacheDir(); makePrivate(dir) {
		return dir
	}
	return ""
}

// makePrivate refuses a folder that others can write in, since the machine code there runs outside any sandbox.
func makePrivate(dir string) bool {
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && isPrivate(info)
}

func openCache(dir, hash string) cacheEntry {
	name := fmt.Sprintf("%s-fuel%d", hash, fuel.Version)
	if !entryPattern().MatchString(name) || !makePrivate(dir) {
		return ""
	}
	entry, now := filepath.Join(dir, name), time.Now()
	if os.MkdirAll(entry, 0o700) != nil || os.Chtimes(entry, now, now) != nil {
		return ""
	}
	return cacheEntry(entry)
}

func (c cacheEntry) read() (rewritten []byte, found bool) {
	if c == "" {
		return nil, false
	}
	content, err := os.ReadFile(filepath.Join(string(c), rewrittenFile))
	if err != nil || len(content) < sha256.Size {
		return nil, false
	}
	sum := sha256.Sum256(content[sha256.Size:])
	return content[sha256.Size:], bytes.HasPrefix(content, sum[:])
}

// write keeps a module after its checksum, and drops the entries that have not been used for a long time.
func (c cacheEntry) write(rewritten []byte) {
	if c == "" {
		return
	}
	sum := sha256.Sum256(rewritten)
	// Failing to keep it costs only time.
	_ = plugin.ReplaceFile(filepath.Join(string(c), rewrittenFile), append(sum[:], rewritten...), 0o600)
	dir := filepath.Dir(string(c))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && entryPattern().MatchString(entry.Name()) && time.Since(info.ModTime()) > cacheLifetime {
			cacheEntry(filepath.Join(dir, entry.Name())).remove()
		}
	}
}

func (c cacheEntry) remove() { _ = os.RemoveAll(string(c)) }
