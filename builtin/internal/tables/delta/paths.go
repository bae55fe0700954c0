package delta

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/weft/weft/host/store"
)

// escapePath spells a file's path as the URI that the log holds. A % that Hive's escaping left is escaped again.
func escapePath(plain string) string {
	var escaped []byte
	for _, c := range []byte(plain) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("/=-_.~", c) >= 0 {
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
