package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/internal/dbsync"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// historySuffix ends the name, and the path, of a table's history.
const historySuffix = "_history"

func (b *builder) Sync(input *plan.Op, sync plan.Sync) (*plan.Op, error) {
	file := b.graph.File
	if err := b.keepSecrets(&sync); err != nil {
		return nil, err
	}
	request := target.Request{
		Request: align.Request{
			Input: input, Sync: sync, FullRefresh: b.run.FullRefresh, Incremental: b.node.isIncremental(map[*node]bool{}),
			Audit: b.tableColumns, SQL: b.sqlOptions(expr.ScopeOf(b.options.Get("input").String(), input.Schema), plan.Scalars), Warn: b.Warn,
		},
		Lake: b.run.Lake, Pipeline: lake.Owner{Domain: file.Domain, Pipeline: file.Name}, Nodes: b.graph.names, RunID: b.run.ID,
		ByPartition: b.Config("dt_use_partition_level_merge").Bool(), Engine: b.run.Engine, Hide: file.Workspace.Secrets.Text,
	}
	var err error
	if sync.Path.Value != "" {
		if request.Location, err = b.graph.locate(sync.Path.Value); err != nil {
			return nil, diag.At(sync.Path.Span, err)
		}
	}
	write, err := b.planTable(request)
	if err != nil {
		return nil, err
	}
	planned, _ := write.Spec.(*plan.Write)
	if slices.Contains(b.tablesWritten, planned.Label) {
		return nil, diag.At(sync.Table.Span, fmt.Errorf("the pipeline writes %s twice", planned.Label))
	}
	b.tablesWritten = append(b.tablesWritten, planned.Label)
	if sync.History {
		history, err := b.Sync(input, historyOf(*planned.Sync))
		if err != nil {
			return nil, err
		}
		b.Also(history)
	}
	return write, nil
}

func (b *builder) planTable(request target.Request) (*plan.Op, error) {
	if trace := b.run.Trace; trace != nil && trace.Trust {
		if write := b.expectTable(request.Request); write != nil {
			return write, nil
		}
	}
	if request.Sync.Connection.Value == "" {
		return target.Plan(b.Context(), request)
	}
	db, err := b.Database(request.Sync.Connection)
	if err != nil {
		return nil, err
	}
	return dbsync.Plan(b.Context(), dbsync.Request{
		Request: request, DB: db, Pins: b.run.Pins,
		CaseSensitive: b.Config("dt_is_table_case_sensitive").Bool(), AlignCase: b.Config("dt_case_sensitive_schema_alignment").Bool(),
	})
}

// historyOf describes the table that takes a target's input as it comes, whatever columns that has.
func historyOf(of plan.Sync) plan.Sync {
	history := plan.Sync{
		Table: of.Table, Path: of.Path, Format: of.Format, Side: true, Connection: of.Connection, StagingSchema: of.StagingSchema,
		Properties:  plan.Properties{Mode: table.Append, Compression: of.Compression, CSV: of.CSV},
		OnNewColumn: "add", OnMissingColumn: "null", OnTypeMismatch: "add_column",
	}
	if history.Table.Value += historySuffix; of.Path.Value != "" {
		history.Path.Value = strings.TrimRight(of.Path.Value, "/") + historySuffix
	}
	if name, err := database.ParseName(of.Table.Value); err == nil && of.Connection.Value != "" {
		name.Table += historySuffix
		history.Table.Value = name.String()
	}
	return history
}

// keepSecrets keeps them out of what is stored with a table.
func (b *builder) keepSecrets(sync *plan.Sync) error {
	hide := b.graph.File.Workspace.Secrets.Text
	sync.Comment, sync.Labels = hide(sync.Comment), maps.Clone(sync.Labels)
	for name, value := range sync.Labels {
		sync.Labels[name] = hide(value)
	}
	for _, item := range slices.Concat(sync.Options.Get("partition_by").Items(), sync.Options.Get("sort_by").Items()) {
		if hide(item.String()) != item.String() {
			return item.Errorf("this expression is stored with the table, so it must not hold a secret").WithHint("derive the column first")
		}
	}
	return nil
}

// isIncremental reports whether a node, or one that it reads, takes only what earlier runs have not.
func (n *node) isIncremental(seen map[*node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	return n.options.Get("watermark").IsSet() || n.options.Get("new_files").Bool() || n.options.Get("capture").IsSet() ||
		slices.ContainsFunc(n.inputs, func(input edge) bool { return input.node.isIncremental(seen) })
}
