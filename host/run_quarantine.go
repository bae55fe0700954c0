package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/internal/optimize"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// QuarantineRead asks for the rows that one run set aside.
type QuarantineRead struct {
	Run RecordedRun
	// Node may be empty if only one node set rows aside.
	Node string
	// Limit and Open are as in Preview. Open is not called if the run committed no such rows.
	Limit int64
	Open  func(schema vec.Schema, settings expr.Settings) (format.Writer, error)
}

// ReadQuarantine gives a writer the rows that a run quarantined, and returns how many it gave.
func (w *Workspace) ReadQuarantine(ctx context.Context, read QuarantineRead) (rows int64, err error) {
	name, err := read.table()
	if name == "" {
		return 0, invalid(err)
	}
	err = w.withTable(ctx, name, func(t *tableWork, found *lake.Table) error {
		files, err := found.Latest.Files(ctx)
		if err != nil {
			return err
		}
		all, env := plan.NewScan(name, found.Latest.Read(files)), expr.NewEnv(ctx, found.Place.Settings, w.registry.Functions)
		condition := diag.NewText("", fmt.Sprintf("run_id = X'%x'::string", read.Run.RunID))
		own, err := sql.Bind(condition, sql.Options{Env: env, Scope: expr.ScopeOf("", all.Schema)})
		if err != nil {
			return err
		}
		shown := optimize.Plan(env, []*plan.Op{showing(plan.NewFilter(all, own), read.Limit, found, read.Open)})
		rows, err = t.show(shown[0])
		return err
	})
	return rows, err
}

// table returns the name of the quarantine table, or "" if the run added nothing to it.
func (read QuarantineRead) table() (string, error) {
	var names, nodes []string
	for _, written := range read.Run.Tables {
		isOwn := slices.ContainsFunc(read.Run.Nodes, func(n NodeReport) bool { return n.Name == written.Node && n.Target == "" })
		if isOwn && written.Changed && strings.HasPrefix(written.Table, "quarantine.") && (read.Node == "" || read.Node == written.Node) {
			names, nodes = append(names, written.Table), append(nodes, written.Node)
		}
	}
	if len(names) > 1 {
		return "", fmt.Errorf("name one of the nodes that set rows aside: %s", strings.Join(nodes, ", "))
	}
	return strings.Join(names, ""), nil
}
