package delta

import (
	"context"
	"fmt"
	"net/url"
	"path"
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

// locate returns where a file lies, given its unescaped path.
func (t *deltaTable) locate(ctx context.Context, name string) (store.Store, string, error) {
	if !isWhole(name) {
		if name = path.Clean(name); name == ".." || strings.HasPrefix(name, "../") {
			return nil, "", fmt.Errorf("%s: the Delta log has the path %q, which leaves the table's folder", t.place.Name, name)
		}
		return t.place.Store, store.Join(t.place.Location, name), nil
	}
	if strings.HasPrefix(name, store.Join(t.place.Location, "")) && !strings.Contains(name, "/../") {
		return t.place.Store, name, nil
	}
	if t.place.Locate == nil {
		return nil, "", fmt.Errorf("%s: the file %s lies outside the table's folder", t.place.Name, name)
	}
	s, err := t.place.Locate(ctx, name)
	return s, name, err
}
