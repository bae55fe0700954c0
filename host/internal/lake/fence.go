package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/confine"
)

// Fence keeps a confined pipeline out of other domains' tables, but for those that its text names. Whoever saved that
// text had to have a role there; a link or a table's log that leads there shows no such thing.
func (l *Lake) Fence(ctx context.Context, domain string, names func(table, location string) bool) {
	foreign := sync.OnceValues(func() ([]catalog.Table, error) {
		tables, err := l.catalog.Tables(context.WithoutCancel(ctx))
		for i := range tables {
			tables[i].Location = strings.ToLower(confine.Resolve(tables[i].Location))
		}
		return slices.DeleteFunc(tables, func(t catalog.Table) bool {
			return t.Domain == domain || t.Domain == "" || names(t.Name, t.Location)
		}), err
	})
	fenced := *l.bounds
	fenced.Veto = func(location string, _ confine.Use) error {
		tables, err := foreign()
		if folded := strings.ToLower(location); slices.ContainsFunc(tables, func(t catalog.Table) bool { return confine.Within(folded, t.Location) }) {
			return confine.Refusal(fmt.Sprintf("%s belongs to a table of another domain, which this pipeline does not name", l.show(location)))
		}
		return err
	}
	l.bounds = &fenced
}
