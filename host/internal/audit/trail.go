package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/weft/weft/host/internal/catalog"
)

// Trail writes to a workspace's audit trail.
type Trail struct {
	Catalog *catalog.Catalog
	// Hide takes known secrets out of a text.
	Hide func(string) string
	// Copy tells apart the copies of a workspace that share a catalog. It is "" if the catalog lies in the workspace.
	Copy string
}

func (t Trail) entries(ctx context.Context, noticed bool, changes ...Change) (entries []catalog.AuditEntry) {
	for _, c := range changes {
		c.Before, c.After = c.Before.hiding(t.Hide), c.After.hiding(t.Hide)
		entries = append(entries, c.entries()...)
	}
	if len(entries) == 0 {
		return nil
	}
	actor := Actor(ctx)
	for i := range entries {
		entries[i].Actor, entries[i].Noticed, entries[i].Field = actor, noticed, t.Hide(entries[i].Field)
	}
	return entries
}

// Ready fails if the trail cannot be written, for a change that is then refused.
func (t Trail) Ready(ctx context.Context) error {
	return refused(t.Catalog.WriteAudit(ctx, func(*catalog.AuditWriter) error { return nil }))
}

func refused(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("nothing was changed, since the audit trail cannot be written: %w", err)
}

// Record adds changes that have been made. Its error spells them out, since nothing else will.
func (t Trail) Record(ctx context.Context, changes ...Change) error {
	entries := t.entries(ctx, false, changes...)
	if len(entries) == 0 {
		return nil
	}
	return unrecorded(entries, t.Catalog.WriteAudit(context.WithoutCancel(ctx), func(w *catalog.AuditWriter) error { return w.Append(entries) }))
}

func unrecorded(entries []catalog.AuditEntry, err error) error {
	const mostListed = 20
	if err == nil || len(entries) == 0 {
		return nil
	}
	var listed []string
	for _, e := range entries[:min(len(entries), mostListed)] {
		listed = append(listed, e.Action+" "+e.Field)
	}
	if more := len(entries) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("%d more", more))
	}
	return fmt.Errorf("the %s %s is changed (%s), but the audit trail does not say so: %w",
		entries[0].Kind, entries[0].Name, strings.Join(listed, ", "), err)
}
