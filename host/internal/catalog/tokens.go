package catalog

import (
	"context"
	"encoding/json"

	"github.com/weft/weft/host/internal/access"
)

const tokensStep = `CREATE TABLE weft_tokens (name TEXT PRIMARY KEY, document TEXT NOT NULL)`

// Tokens returns every token, by name.
func (c *Catalog) Tokens(ctx context.Context) ([]access.Token, error) {
	return documents[access.Token](ctx, c, query("SELECT document FROM weft_tokens ORDER BY name"))
}

// AddToken stores a token, unless its name is taken in any letter case.
func (c *Catalog) AddToken(ctx context.Context, t access.Token) (added bool, err error) {
	document, err := json.Marshal(t)
	if err != nil {
		return false, err
	}
	return c.changes(ctx, query("INSERT INTO weft_tokens VALUES ($1, $2) ON CONFLICT (name) DO NOTHING", key(t.Name), string(document)))
}

// DeleteToken removes a token, and reports whether there was one.
func (c *Catalog) DeleteToken(ctx context.Context, name string) (deleted bool, err error) {
	return c.changes(ctx, query("DELETE FROM weft_tokens WHERE name = $1", key(name)))
}
