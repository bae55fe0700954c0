package catalog

import (
	"bytes"
	"context"
	"encoding/json"
)

const lineageStep = `CREATE TABLE weft_lineage (file TEXT PRIMARY KEY, document TEXT NOT NULL)`

// Lineage returns the document of each pipeline that has run. Each says its own version.
func (c *Catalog) Lineage(ctx context.Context) ([]json.RawMessage, error) {
	return documents[json.RawMessage](ctx, c, query("SELECT document FROM weft_lineage"))
}

// PutLineage stores a pipeline file's document. Most runs have the one that is there, and so write nothing.
func (c *Catalog) PutLineage(ctx context.Context, file string, document []byte) error {
	stored, err := documents[json.RawMessage](ctx, c, query("SELECT document FROM weft_lineage WHERE file = $1", file))
	if err == nil && len(stored) == 1 && bytes.Equal(stored[0], document) {
		return nil
	}
	return c.write(ctx, query(
		"INSERT INTO weft_lineage VALUES ($1, $2) ON CONFLICT (file) DO UPDATE SET document = excluded.document", file, string(document)))
}
