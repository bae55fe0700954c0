package catalog

import (
	"context"
	"database/sql"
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
	return c.changesToken(ctx, query("INSERT INTO weft_tokens VALUES ($1, $2) ON CONFLICT (name) DO NOTHING", key(t.Name), string(document)))
}

// DeleteToken removes a token, and reports whether there was one.
func (c *Catalog) DeleteToken(ctx context.Context, name string) (deleted bool, err error) {
	return c.changesToken(ctx, query("DELETE FROM weft_tokens WHERE name = $1", key(name)))
}

func (c *Catalog) changesToken(ctx context.Context, s statement) (changed bool, err error) {
	err = c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			result, err := tx.ExecContext(ctx, s.text, s.values...)
			if err != nil {
				return err
			}
			rows, err := result.RowsAffected()
			changed = rows > 0
			return err
		})
	})
	return changed && err == nil, err
}
