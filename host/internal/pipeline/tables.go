package pipeline

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

func (b *builder) Table(ref plan.TableRef) (table.Snapshot, error) {
	found, span, err := b.findTable(ref)
	if err != nil {
		return nil, diag.At(span, err)
	}
	snapshot, err := found.Version(b.Context(), ref.Version)
	if err == nil {
		b.tableColumns = append(b.tableColumns, snapshot.Definition().Schema.Names()...)
		if ref.Path.Value == b.options.Get(pathKey).String() { // and not just some of its files
			b.version = new(snapshot.Version())
		}
	}
	return snapshot, diag.At(span, err).Err()
}

func (b *builder) findTable(ref plan.TableRef) (*lake.Table, diag.Span, error) {
	if ref.Path.Value == "" {
		found, err := b.run.Lake.ByName(b.Context(), ref.Name.Value)
		return found, ref.Name.Span, err
	}
	location, err := b.graph.locate(ref.Path.Value)
	if err != nil {
		return nil, ref.Path.Span, err
	}
	found, err := b.run.Lake.At(b.Context(), ref.Path.Value, location, ref.Format)
	return found, ref.Path.Span, err
}

func (b *builder) Also(write *plan.Op) { b.sides[b.node] = append(b.sides[b.node], write) }
