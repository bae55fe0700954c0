package catalog

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/host/store"
)

// Table says where a table lies and whose it is. All else is read from the table itself.
type Table struct {
	// Name is "schema.table". It is matched in any letter case.
	Name string `json:"name"`
	// Location is whole. One within the workspace is stored from there, so that the workspace can move.
	Location string `json:"location"`
	Format   string `json:"format"`
	// Domain and Pipeline are the owner's.
	Domain   string `json:"domain"`
	Pipeline string `json:"pipeline"`
	Managed  string `json:"managed"`
	// Version and Updated are those of weft's last commit.
	Version int64     `json:"version"`
	Updated time.Time `json:"updated"`
}

// key returns a name as it is searched, without the bytes that PostgreSQL's text cannot hold.
func key(name string) string { return strings.ReplaceAll(strings.ToLower(name), "\x00", "\ufffd") }

// Table returns the entry of a name, or nil.
func (c *Catalog) Table(ctx context.Context, name string) (*Table, error) {
	found, err := c.tables(ctx, query("SELECT document FROM weft_tables WHERE name = $1", key(name)))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Tables returns every entry, by name.
func (c *Catalog) Tables(ctx context.Context) ([]Table, error) {
	return c.tables(ctx, query("SELECT document FROM weft_tables ORDER BY name"))
}

func (c *Catalog) tables(ctx context.Context, s statement) ([]Table, error) {
	found, err := documents[Table](ctx, c, s)
	for i, t := range found {
		if within, ok := strings.CutPrefix(t.Location, "./"); ok {
			found[i].Location = store.Join(filepath.ToSlash(c.root), within)
		}
	}
	return found, err
}

// PutTable adds or replaces an entry.
func (c *Catalog) PutTable(ctx context.Context, t Table) error {
	if within, ok := strings.CutPrefix(t.Location, store.Join(filepath.ToSlash(c.root), "")); ok {
		t.Location = "./" + within
	}
	document, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return c.write(ctx, query(
		"INSERT INTO weft_tables VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = excluded.document",
		key(t.Name), string(document)))
}

// DeleteTable removes an entry and its statistics. A missing one is no error.
func (c *Catalog) DeleteTable(ctx context.Context, name string) error {
	return c.write(ctx,
		query("DELETE FROM weft_tables WHERE name = $1", key(name)),
		query("DELETE FROM weft_profiles WHERE name = $1", key(name)))
}
