package driver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/host/store"
)

// hadoopPaths returns paths under which Spark reads each of the files, as often as it is named.
func (s *Session) hadoopPaths(locations []string) ([]string, error) {
	paths, seen := make([]string, len(locations)), make(map[string]bool, len(locations))
	for i, location := range locations {
		if seen[location] || !plain(location) {
			var err error
			if location, err = s.link(location); err != nil {
				return nil, fmt.Errorf("%s needs another name for Spark to read it: %w", locations[i], err)
			}
		}
		seen[location] = true
		switch location = escapeGlob(location); store.Scheme(location) {
		case "": // without a scheme, Hadoop would look in the cluster's default file system
			paths[i] = "file:///" + strings.TrimPrefix(location, "/")
		case "s3":
			paths[i] = "s3a" + location[len("s3"):]
		default:
			paths[i] = location
		}
	}
	return paths, nil
}

const globCharacters = `\*?[]{}`

func escapeGlob(location string) string {
	var out strings.Builder
	for _, c := range []byte(location) {
		if strings.IndexByte(globCharacters, c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

// plain is false for the names that Spark silently skips, and where Hadoop would take a colon for a scheme's end.
func plain(location string) bool {
	name := path.Base(location)
	if strings.ContainsAny(location, globCharacters) && strings.Contains(location[strings.IndexByte(location, '/')+1:], ":") {
		return false
	}
	return !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "._COPYING_") &&
		!strings.Contains(name, ":")
}

// link gives a file a plain name in the staging folder.
func (s *Session) link(location string) (string, error) {
	staging := s.options.Cluster.Staging
	if store.Scheme(location) != "" || store.Scheme(staging) != "" {
		return "", errors.New("weft can give it one only if both the file and the cluster's staging are on a file system")
	}
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.links == "" {
		folder := filepath.Join(staging, "links-"+rand.Text())
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return "", err
		}
		s.links = folder
	}
	s.linked++
	name := filepath.Join(s.links, strconv.Itoa(s.linked)+".parquet")
	return filepath.ToSlash(name), os.Symlink(location, name)
}
