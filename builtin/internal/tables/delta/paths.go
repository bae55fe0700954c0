package delta

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
)

// escapePath spells a file's path as the URI that the log holds. A % that Hive's escaping left is escaped again.
func escapePath(plain string) string { return escapeAllBut(plain, "/=-_.~") }

// plainFolders escapes in Hive's folders all that a URI would. Writers spell a space or an & in the log in different
// ways, and delta-rs fails to remove a file whose path it would spell otherwise. They all agree on %.
func plainFolders(hive string) (folders string) {
	for folder := range strings.SplitSeq(hive, "/") {
		if folder = escapeAllBut(folder, "%=-_.~"); len(folder) > datafile.MaxFolderBytes {
			folder = folder[:datafile.MaxFolderBytes-3]
			folder = strings.TrimRight(folder[:len(folder)-2]+strings.Split(folder[len(folder)-2:], "%")[0], ".")
		}
		if folder != "" {
			folders += folder + "/"
		}
	}
	return folders
}

func escapeAllBut(plain, marks string) string {
	var escaped []byte
	for _, c := range []byte(plain) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte(marks, c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	return string(escaped)
}

// unescapePath turns a URI of the log into a path from the table's folder, or a whole location.
func unescapePath(uri string) string {
	plain, err := url.PathUnescape(uri)
	if err != nil {
		plain = uri
	}
	if rest, ok := strings.CutPrefix(plain, "file:/"); ok {
		if rest = strings.TrimLeft(rest, "/"); hasDrive(rest) {
			return rest
		}
		return "/" + rest
	}
	if scheme := store.Scheme(plain); scheme == "s3a" || scheme == "s3n" {
		return "s3" + plain[len(scheme):]
	}
	return plain
}

func hasDrive(name string) bool { return len(name) > 2 && name[1:3] == ":/" }

func isWhole(name string) bool {
	return strings.HasPrefix(name, "/") || hasDrive(name) || store.Scheme(name) != ""
}

func checkPath(name string) error {
	if name == "" || slices.Contains(strings.Split(name, "/"), "..") {
		return errors.New(`a path in the Delta log may not be empty, or have ".." in it`)
	}
	return nil
}
