package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/audit"
	"github.com/weft/weft/host/internal/catalog"
)

// AuditEntry says who changed one field of a pipeline, table, extension, grant or token.
type AuditEntry struct {
	// ID counts from 1, in the order of recording.
	ID    int64     `json:"id"`
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
	// Noticed says that a file was changed without weft, at some time before. Actor then only came upon the change.
	Noticed bool `json:"noticed"`
	// Action is "create", "update" or "delete", and is what happened to the field.
	Action string `json:"action"`
	// Kind is one of AuditKinds.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Domain is "" for an extension, a token, and a pipeline whose domain cannot be told.
	Domain string `json:"domain"`
	// File is a pipeline's path from the workspace, and RunID names the run that changed a table.
	File  string `json:"file,omitempty"`
	RunID string `json:"run_id,omitempty"`
	Field string `json:"field"`
	// Old is "" for a field that is created, and New for one that is deleted.
	Old string `json:"old"`
	New string `json:"new"`
}

// AuditKinds returns the kinds of things that the audit trail is about.
func AuditKinds() []string { return audit.Kinds() }

// AuditFilter chooses entries. Its zero value takes all.
type AuditFilter struct {
	// Name matches in any letter case.
	Name, Actor string
	// An entry must have one of the Kinds and one of the Domains, unless that list is empty.
	Kinds, Domains []string
	Since          time.Time
	// Before is the id at which an earlier answer ended.
	Before, Limit int64
}

// Audit returns entries of the audit trail, the newest first. NoticeChanges brings the trail up to date.
func (w *Workspace) Audit(ctx context.Context, filter AuditFilter) (entries []AuditEntry, err error) {
	for _, kind := range filter.Kinds {
		if !slices.Contains(audit.Kinds(), kind) {
			return nil, invalid(fmt.Errorf("the audit trail has no kind %q: use %s", kind, strings.Join(audit.Kinds(), ", ")))
		}
	}
	err = w.withTables(ctx, func(t *tableWork) error {
		found, err := t.catalog.AuditEntries(ctx, catalog.AuditFilter(filter))
		for _, e := range found {
			entries = append(entries, AuditEntry{
				ID: e.ID, Time: e.Time, Actor: e.Actor, Noticed: e.Noticed, Action: e.Action, Kind: e.Kind, Name: e.Name,
				Domain: e.Domain, File: e.File, RunID: e.RunID, Field: e.Field, Old: e.Old, New: e.New,
			})
		}
		return err
	})
	return entries, err
}

// auditToken makes a change to a token and records it. Before and after are its fields, such as "role in sales", and
// never its secret. Before is nil for a new token, and after for a revoked one. If the trail cannot be written, change
// is not called. The error of change is returned as it is.
func (w *Workspace) auditToken(ctx context.Context, name string, before, after map[string]string, change func() error) error {
	return w.audited(change, func(trail audit.Trail, change func() error) error {
		if err := trail.Ready(ctx); err != nil {
			return err
		}
		if err := change(); err != nil {
			return err
		}
		return trail.Record(ctx, audit.Change{Kind: audit.Token, Before: audit.StateOf(name, "", before), After: audit.StateOf(name, "", after)})
	})
}

// audited lets work make a change and record it. An error of the trail's own becomes an *Error.
func (w *Workspace) audited(change func() error, work func(trail audit.Trail, change func() error) error) error {
	entries := catalog.Open(w.config.Root, w.config.Catalog)
	defer entries.Close()
	var failure error
	err := work(w.trail(entries), func() error {
		failure = change()
		return failure
	})
	if err == nil || failure != nil {
		return failure
	}
	return &Error{Diagnostics: w.config.Secrets.Diagnostics(diag.At(diag.Span{}, err))}
}

func (w *Workspace) trail(c *catalog.Catalog) audit.Trail {
	trail := audit.Trail{Catalog: c, Hide: w.config.Secrets.Text}
	if w.config.Catalog != "" {
		trail.Copy = w.Root()
	}
	return trail
}
