package host

import (
	"context"
	"strings"
	"time"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/internal/openlineage"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

// announce sends a run's first OpenLineage event, beside its work, and finish its last. Roots is nil if it has no plan.
func (s *session) announce(roots []*plan.Op) (finish func(*Report, error)) {
	to, err := s.workspace.config.OpenLineage()
	if err != nil {
		s.run.Warn(diag.Warningf(diag.Span{}, "no OpenLineage event is sent: %s", firstProblem(err)))
	}
	if err != nil || to == nil {
		return func(*Report, error) {}
	}
	var unknown []pipeline.Flow
	if roots == nil {
		unknown = s.graph.Flows()
	}
	ctx := context.WithoutCancel(s.ctx)
	send := func(kind string, at time.Time, run openlineage.Run) {
		for _, err := range openlineage.Send(ctx, to, s.namer(ctx).Event(kind, at, run)) {
			s.run.Warn(diag.Warningf(diag.Span{}, "the OpenLineage event %s %v", kind, err))
		}
	}
	run := openlineage.Run{
		ID: s.run.ID, Namespace: s.secrets.Text(to.Namespace), Lineage: s.lineageOf(roots, unknown), Written: (&Report{}).written,
	}
	started := make(chan struct{})
	go func() {
		defer close(started)
		send(openlineage.Start, s.started, run)
	}()
	return func(report *Report, failure error) {
		ended, kind := time.Now(), openlineage.Complete
		<-started
		if run.Written = report.written; failure != nil {
			kind, run.Error = openlineage.Fail, s.secrets.Text(failure.Error())
		}
		if report.Status == Cancelled {
			kind = openlineage.Abort
		}
		send(kind, ended, run)
	}
}

func (s *session) namer(ctx context.Context) openlineage.Namer {
	w := s.workspace.config
	return openlineage.Namer{
		Site: s.workspace.lineageSite(),
		TableLocation: func(name string) string {
			if entry, _ := s.run.Lake.Catalog().Table(ctx, name); entry != nil { // without it, the table is where the pipeline says
				return config.WithoutLinks(entry.Location)
			}
			return ""
		},
		Address: func(connection string) (string, string) {
			url, _ := w.Connection(connection) // the run reports what is wrong with it
			return lineage.Address(url, w.Path)
		},
	}
}

// written returns what the run has committed to an output, or nil.
func (r *Report) written(out lineage.Output) *openlineage.Written {
	label := out.Name
	if out.Kind == lineage.Database {
		label = out.Connection + ":" + database.Name{Schema: out.Schema, Table: out.Table}.String()
	}
	for _, t := range r.Tables {
		if t.Node == out.Node && strings.EqualFold(t.Table, label) {
			return &openlineage.Written{Rows: t.Inserted + t.Updated, Version: &t.Version}
		}
	}
	for _, n := range r.Nodes {
		if r.Status == Succeeded && n.Name == out.Node && out.Kind == lineage.File {
			return &openlineage.Written{Rows: n.RowsOut}
		}
	}
	return nil
}
