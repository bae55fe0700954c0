package catalog

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"
)

func testAudit(t *testing.T, c *Catalog) {
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			own := Open(c.root, c.url)
			defer own.Close()
			err := own.WriteAudit(t.Context(), func(w *AuditWriter) error {
				var seen bool
				if err := w.Seen("pipeline", "a.toml", &seen); err != nil || seen {
					return err
				}
				return errors.Join(w.See("pipeline", "a.toml", true), w.Append([]AuditEntry{
					{Kind: "pipeline", Name: "It's\x00", Actor: "one", Domain: "hr", LeftDomain: "sales"},
					{Kind: "grant", Name: "pii", Actor: "two", Domain: "sales"},
					{Kind: "token", Name: "ci", Actor: "two"},
				}))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if c.WriteAudit(t.Context(), func(w *AuditWriter) error { return errors.Join(w.Append([]AuditEntry{{}}), errors.ErrUnsupported) }) == nil {
		t.Error("failed work was committed")
	}
	for _, test := range []struct {
		filter AuditFilter
		want   []int64
	}{
		{AuditFilter{}, []int64{3, 2, 1}},
		{AuditFilter{Name: "it's\x00"}, []int64{1}},
		{AuditFilter{Domains: []string{"sales", "other"}}, []int64{2, 1}},
		{AuditFilter{Actor: "two", Kinds: []string{"grant", "pipeline"}}, []int64{2}},
		{AuditFilter{Before: 3, Limit: 1, Since: time.Now().Add(-time.Hour)}, []int64{2}},
		{AuditFilter{Since: time.Now().Add(time.Hour)}, nil},
	} {
		entries, err := c.AuditEntries(t.Context(), test.filter)
		if err != nil || !slices.EqualFunc(entries, test.want, func(e AuditEntry, id int64) bool { return e.ID == id }) {
			t.Errorf("%+v: got %+v, %v", test.filter, entries, err)
		}
	}
	must(t, c.WriteAudit(t.Context(), func(w *AuditWriter) error { return w.Forget("pipeline", "a.toml") }))
	if seen, err := AllSeen[bool](t.Context(), c, "pipeline", ""); err != nil || len(seen) > 0 {
		t.Errorf("got %v, %v", seen, err)
	}
}
