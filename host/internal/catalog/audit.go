package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The one row of weft_audit_head holds the last id. Updating it makes writers queue, so ids follow the order of commits.
const auditStep = `
CREATE TABLE weft_audit (
	id BIGINT PRIMARY KEY, made BIGINT NOT NULL, actor TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
	domain_name TEXT NOT NULL, left_domain TEXT NOT NULL, document TEXT NOT NULL);
CREATE INDEX weft_audit_by_name ON weft_audit (name, id);
CREATE TABLE weft_audit_head (last_id BIGINT NOT NULL);
INSERT INTO weft_audit_head VALUES (0);
CREATE TABLE weft_audit_seen (kind TEXT NOT NULL, name TEXT NOT NULL, document TEXT NOT NULL, PRIMARY KEY (kind, name))`

// AuditEntry is one change of one field.
type AuditEntry struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Noticed bool      `json:"noticed,omitempty"`
	Action  string    `json:"action"`
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Domain  string    `json:"domain,omitempty"`
	// LeftDomain is the domain that the change took the thing out of. It finds the entry as Domain does.
	LeftDomain string `json:"left_domain,omitempty"`
	File       string `json:"file,omitempty"`
	RunID      string `json:"run_id,omitempty"`
	Field      string `json:"field"`
	Old        string `json:"old,omitempty"`
	New        string `json:"new,omitempty"`
}

// AuditFilter chooses entries. Its zero value takes all.
type AuditFilter struct {
	Name, Actor string
	// An entry must have one of the Kinds and one of the Domains, unless that list is empty.
	Kinds, Domains []string
	Since          time.Time
	Before, Limit  int64
}

// exact returns a text as it is searched, without the bytes that PostgreSQL's text cannot hold.
func exact(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// AuditEntries returns the chosen entries, the newest first.
func (c *Catalog) AuditEntries(ctx context.Context, f AuditFilter) ([]AuditEntry, error) {
	s := query("SELECT document FROM weft_audit WHERE id > 0")
	bind := func(value any) string {
		s.values = append(s.values, value)
		return fmt.Sprint("$", len(s.values))
	}
	oneOf := func(texts []string) string {
		places := make([]string, len(texts))
		for i, text := range texts {
			places[i] = bind(exact(text))
		}
		return " IN (" + strings.Join(places, ", ") + ")"
	}
	if f.Name != "" {
		s.text += " AND name = " + bind(key(f.Name))
	}
	if f.Actor != "" {
		s.text += " AND actor = " + bind(exact(f.Actor))
	}
	if len(f.Kinds) > 0 {
		s.text += " AND kind" + oneOf(f.Kinds)
	}
	if len(f.Domains) > 0 {
		s.text += " AND (domain_name" + oneOf(f.Domains) + " OR left_domain" + oneOf(f.Domains) + ")"
	}
	if !f.Since.IsZero() {
		s.text += " AND made >= " + bind(f.Since.UnixMicro())
	}
	if f.Before > 0 {
		s.text += " AND id < " + bind(f.Before)
	}
	if s.text += " ORDER BY id DESC"; f.Limit > 0 {
		s.text += " LIMIT " + bind(f.Limit)
	}
	return documents[AuditEntry](ctx, c, s)
}

// AllSeen returns what was last seen of each thing of a kind or, given a name, of that one.
func AllSeen[T any](ctx context.Context, c *Catalog, kind, name string) ([]T, error) {
	if name == "" {
		return documents[T](ctx, c, query("SELECT document FROM weft_audit_seen WHERE kind = $1", kind))
	}
	return documents[T](ctx, c, query(seenQuery, kind, exact(name)))
}

const seenQuery = "SELECT document FROM weft_audit_seen WHERE kind = $1 AND name = $2"

// AuditWriter adds to the trail, which no other process can do meanwhile.
type AuditWriter struct {
	ctx  context.Context
	tx   *sql.Tx
	last int64
}

// WriteAudit runs work in one transaction, once the trail has proved writable. Work must not use the catalog otherwise.
func (c *Catalog) WriteAudit(ctx context.Context, work func(*AuditWriter) error) error {
	return c.use(ctx, true, func(ctx context.Context, db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			w := &AuditWriter{ctx: ctx, tx: tx}
			if err := tx.QueryRowContext(ctx, "UPDATE weft_audit_head SET last_id = last_id RETURNING last_id").Scan(&w.last); err != nil {
				return err
			}
			if err := work(w); err != nil {
				return err
			}
			_, err := tx.ExecContext(ctx, "UPDATE weft_audit_head SET last_id = $1", w.last)
			return err
		})
	})
}

// Append gives entries their ids and their time, and adds them.
func (w *AuditWriter) Append(entries []AuditEntry) error {
	if len(entries) == 0 {
		return nil
	}
	insert, err := w.tx.PrepareContext(w.ctx, "INSERT INTO weft_audit VALUES ($1, $2, $3, $4, $5, $6, $7, $8)")
	if err != nil {
		return err
	}
	defer insert.Close()
	now := time.Now().UTC().Truncate(time.Microsecond)
	for _, e := range entries {
		w.last++
		e.ID, e.Time = w.last, now
		document, err := json.Marshal(e)
		if err != nil {
			return err
		}
		_, err = insert.ExecContext(w.ctx,
			e.ID, now.UnixMicro(), exact(e.Actor), e.Kind, key(e.Name), exact(e.Domain), exact(e.LeftDomain), string(document))
		if err != nil {
			return err
		}
	}
	return nil
}

// Seen reads what was last seen of a thing. If nothing was, it leaves into as it is.
func (w *AuditWriter) Seen(kind, name string, into any) error {
	var document []byte
	if err := w.tx.QueryRowContext(w.ctx, seenQuery, kind, exact(name)).Scan(&document); errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(document, into)
}

// See replaces what was last seen of a thing.
func (w *AuditWriter) See(kind, name string, seen any) error {
	document, err := json.Marshal(seen)
	if err == nil {
		_, err = w.tx.ExecContext(w.ctx,
			"INSERT INTO weft_audit_seen VALUES ($1, $2, $3) ON CONFLICT (kind, name) DO UPDATE SET document = excluded.document",
			kind, exact(name), string(document))
	}
	return err
}

// Forget removes what was last seen of a thing. Its entries stay.
func (w *AuditWriter) Forget(kind, name string) error {
	_, err := w.tx.ExecContext(w.ctx, "DELETE FROM weft_audit_seen WHERE kind = $1 AND name = $2", kind, exact(name))
	return err
}
