package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const hintFile = "version-hint.text"

// pathCatalog takes the metadata file with the highest number for the current one. It writes the version hint for
// other readers and never trusts it, as it may lag.
type pathCatalog struct{ *folder }

// numberOf reads the name "v7.metadata.json", which is path-based, or "00007-uuid.metadata.json", which is a catalog's.
func numberOf(location string) (number int, byPath, ok bool) {
	name, byPath := strings.CutPrefix(baseName(location), "v")
	if !isMetadataFile(name) {
		return 0, false, false
	}
	number, err := strconv.Atoi(name[:strings.IndexAny(name, ".-")])
	return number, byPath, err == nil
}

// newest returns the metadata files with the highest number, of each kind of name.
func (c pathCatalog) newest(ctx context.Context) (byPath, byCatalog []string, err error) {
	infos, err := c.place.Store.List(ctx, store.Join(c.root, metadataFolder), false)
	if err != nil {
		return nil, nil, err
	}
	highest, found := map[bool]int{}, map[bool][]string{}
	for _, info := range infos {
		if number, kind, ok := numberOf(info.Location); ok && number >= highest[kind] {
			if number > highest[kind] {
				highest[kind], found[kind] = number, nil
			}
			found[kind] = append(found[kind], info.Location)
		}
	}
	return found[true], found[false], nil
}

func (c pathCatalog) load(ctx context.Context) (*metadata, error) {
	if isMetadataFile(c.place.Location) {
		m, err := c.readMetadata(ctx, c.place.Location)
		if err == nil {
			m.readOnly = errors.New("its path names one metadata file; name the table's folder")
		}
		return m, err
	}
	byPath, byCatalog, err := c.newest(ctx)
	if err != nil {
		return nil, err
	}
	var latest *metadata
	for _, location := range append(byPath, byCatalog...) {
		m, err := c.readMetadata(ctx, location)
		if err != nil {
			return nil, err
		}
		if latest == nil || m.LastUpdated > latest.LastUpdated {
			latest = m
		}
	}
	if latest == nil {
		return nil, table.ErrNoTable
	}
	number, ours, _ := numberOf(latest.file)
	if !ours && number > 0 && len(byCatalog) > 1 {
		return nil, fmt.Errorf("only a catalog can tell which of %s is current; set iceberg_catalog, or give one of them as the path",
			strings.Join(byCatalog, " and "))
	}
	if !ours {
		latest.readOnly = errors.New("it belongs to an Iceberg catalog, which would miss the commit; set iceberg_catalog, and use the table's name there")
	}
	return latest, nil
}

func (c pathCatalog) swap(ctx context.Context, base, next *metadata) error {
	number := 0
	if base != nil {
		number, _, _ = numberOf(base.file)
	}
	stale, err := c.writeMetadata(ctx, base, next, fmt.Sprintf("v%d%s", number+1, metadataSuffix))
	if errors.Is(err, fs.ErrExist) {
		// A request that the store repeated can lose to itself.
		var there []byte
		if there, err = c.read(ctx, next.file, maxMetadataBytes); err == nil && !bytes.Equal(there, next.raw) {
			return table.ErrConflict
		}
	}
	if err != nil {
		return err
	}
	_ = c.writeHint(ctx, number+1) // the commit stands; Repair tries again
	c.discard(ctx, stale...)
	return nil
}

func (c pathCatalog) writeHint(ctx context.Context, number int) error {
	return store.WriteFile(ctx, c.place.Store, store.Join(c.root, metadataFolder, hintFile), []byte(strconv.Itoa(number)), false)
}

// repairHint brings the hint up to date.
func (c pathCatalog) repairHint(ctx context.Context) error {
	byPath, _, err := c.newest(ctx)
	if err != nil || len(byPath) == 0 {
		return err
	}
	number, _, _ := numberOf(byPath[0])
	hint, err := c.read(ctx, store.Join(c.root, metadataFolder, hintFile), 1<<10)
	if err == nil && string(hint) == strconv.Itoa(number) {
		return nil
	}
	return c.writeHint(ctx, number)
}

func (pathCatalog) drop(context.Context) error { return nil }
