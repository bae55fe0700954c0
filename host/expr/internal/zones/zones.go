// Package zones holds the time zone database. Unlike time.LoadLocation it never reads the machine's files or
// environment, so a pipeline means the same everywhere.
package zones

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"strings"
	"sync"
	"time"
)

//go:embed zones.zip
var archive string

var files = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(archive), int64(len(archive)))
})

// Load returns a region such as Europe/Paris, and whether there is one.
func Load(name string) (*time.Location, bool) {
	database, err := files()
	if err != nil {
		return nil, false
	}
	data, err := fs.ReadFile(database, name)
	if err != nil {
		return nil, false
	}
	location, err := time.LoadLocationFromTZData(strings.Clone(name), data)
	return location, err == nil
}
