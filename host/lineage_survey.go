package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/lineage"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

// planPatience is how long lineage waits for one plan, whose database may be down.
const planPatience = 15 * time.Second

// survey is the lineage of all of a workspace's pipelines.
type survey struct {
	*tableWork
	visible  func(domain string) bool
	members  []*surveyed
	graph    *lineage.Graph
	warnings []string
	// stamp changes with any of the pipeline files.
	stamp string
}

// surveyed is one pipeline file. Pipeline is nil if it cannot be loaded, and stored if it has never succeeded.
type surveyed struct {
	*Pipeline
	name           string
	stored, record *lineage.Record
	begun          bool
	writes         []pipeline.Access
}

func (w *Workspace) withSurvey(ctx context.Context, visible func(string) bool, work func(*survey) error) error {
	if visible == nil {
		visible = func(string) bool { return true }
	}
	return w.withTables(ctx, func(t *tableWork) error {
		s := &survey{tableWork: t, visible: visible, warnings: []string{}}
		if err := s.load(); err != nil {
			return err
		}
		for _, m := range s.members {
			s.trace(m)
		}
		records := s.records()
		if s.graph = w.lineageSite().Join(records, s.knownTables(records), visible); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return work(s)
	})
}

// warn takes the domain "" for what only those who see all domains may be told.
func (s *survey) warn(domain, format string, args ...any) {
	if s.visible(domain) {
		s.warnings = append(s.warnings, s.config.Secrets.Text(fmt.Sprintf(format, args...)))
	}
}

func (s *survey) load() error {
	paths, err := s.config.Pipelines()
	if err != nil {
		return err
	}
	documents, err := s.catalog.Lineage(s.ctx)
	if err != nil {
		s.warn("", "the lineage of earlier runs cannot be read: %v", err)
	}
	stored := map[string]*lineage.Record{}
	for _, document := range documents {
		if r := lineage.Decode(document); r != nil {
			stored[r.File] = r
		}
	}
	hashes := sha256.New()
	for _, path := range paths {
		m := &surveyed{name: s.fromRoot(path)}
		if _, offered := s.config.PipelinePath(m.name); !offered && s.config.Bounds != nil {
			continue
		}
		m.stored = stored[m.name]
		// Each has its own secrets, so that one pipeline's do not blot out the names of another.
		apart := *s.Workspace
		apart.config = s.config.Apart()
		switch m.Pipeline, err = apart.load(path, Options{Timeout: planPatience}); {
		case err == nil && m.graph.File.DomainUnknown && !s.visible(""):
			continue
		case err == nil:
			_, m.writes = m.graph.Accesses()
			hashes.Write([]byte(m.graph.File.Hash()))
		case m.stored != nil:
			s.warn(m.stored.Domain, "%s cannot be read, so its lineage is that of its last run: %s", m.name, firstProblem(err))
		default:
			s.warn("", "%s cannot be read, so its lineage is unknown: %s", m.name, firstProblem(err))
		}
		if err != nil || (m.stored != nil && m.stored.Hash == m.graph.File.Hash()) {
			m.record, m.begun = m.stored, true
		}
		s.members = append(s.members, m)
	}
	s.stamp = string(hashes.Sum(nil))
	return nil
}

// fromRoot returns an absolute path as seen from the workspace.
func (w *Workspace) fromRoot(path string) string {
	if relative, err := filepath.Rel(w.config.Root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func firstProblem(err error) string {
	d := diag.At(diag.Span{}, err)[0]
	message, _, _ := strings.Cut(d.Message, "\n")
	if d.Node != "" {
		return fmt.Sprintf("node %q: %s", d.Node, message)
	}
	return message
}

func (s *survey) records() (records []*lineage.Record) {
	for _, m := range s.members {
		if m.record != nil {
			records = append(records, m.record)
		}
	}
	return records
}

// trace plans a pipeline after those whose output it reads, so that their columns can stand in for what is not yet built.
func (s *survey) trace(m *surveyed) {
	if m.begun || s.ctx.Err() != nil {
		return
	}
	m.begun = true
	reads, _ := m.graph.Accesses()
	for _, other := range s.members {
		if !other.begun && readsAny(reads, other.writes) {
			s.trace(other)
		}
	}
	recent, warning := lineage.RecentOf(s.ctx), ""
	if m.record, warning = recent.Get(m.name, s.stamp); m.record == nil {
		if m.record, warning = s.plan(m); s.ctx.Err() == nil {
			recent.Put(m.name, s.stamp, m.record, warning)
		}
	}
	if warning != "" {
		s.warn(m.record.Domain, "%s", warning)
	}
}

func (s *survey) plan(m *surveyed) (_ *lineage.Record, warning string) {
	site, records := m.workspace.lineageSite(), s.records()
	expect := func(a pipeline.Access) *pipeline.Expected { return site.Expect(a, records, m.stored) }
	record, err := m.traced(s.ctx, &pipeline.Trace{Expect: expect})
	if record.Unplanned() > 0 {
		if second, secondErr := m.traced(s.ctx, &pipeline.Trace{Expect: expect, Trust: true}); second.Unplanned() < record.Unplanned() {
			record, err = second, cmp.Or(secondErr, err)
		}
	}
	if err == nil || (record.Unplanned() == 0 && len(record.Outputs) > 0) {
		return record, ""
	}
	outcome := "some of its columns' lineage is unknown"
	if m.stored != nil && record.Recall(m.stored) {
		outcome = "some of its lineage is that of its last run"
	}
	return record, fmt.Sprintf("%s cannot be planned, so %s: %s", m.name, outcome, firstProblem(err))
}

func readsAny(reads, writes []pipeline.Access) bool {
	return slices.ContainsFunc(reads, func(read pipeline.Access) bool { return slices.ContainsFunc(writes, read.Includes) })
}

// traced returns the lineage of as much as can be planned, and why the rest cannot.
func (p *Pipeline) traced(ctx context.Context, trace *pipeline.Trace) (*lineage.Record, error) {
	s := p.begin(ctx)
	defer s.end()
	var writes []*plan.Op
	var unknown []pipeline.Flow
	s.run.Trace = trace
	_, err := s.lower(func(run pipeline.Run) (_ []*plan.Op, err error) {
		writes, unknown, err = p.graph.Traced(run)
		return nil, err
	})
	return s.lineageOf(writes, unknown), err
}

func (s *session) lineageOf(writes []*plan.Op, unknown []pipeline.Flow) *lineage.Record {
	file := s.graph.File
	r := &lineage.Record{
		Version: lineage.Version, File: s.workspace.fromRoot(file.Path), Hash: file.Hash(),
		Pipeline: s.secrets.Text(file.Name), Domain: s.secrets.Text(file.Domain),
	}
	s.workspace.lineageSite().Trace(r, lineage.Plan{Graph: s.graph, Trace: s.run.Trace, Writes: writes, Unknown: unknown, IsSecret: s.secrets.Covers})
	return r
}

// keepLineage stores that of a run which has succeeded.
func (s *session) keepLineage(r *lineage.Record) {
	document, err := json.Marshal(r)
	if err == nil {
		err = s.run.Lake.Catalog().PutLineage(context.WithoutCancel(s.ctx), r.File, document)
	}
	if err != nil {
		s.run.Warn(diag.Warningf(diag.Span{}, "the run's lineage is not recorded: %v", err))
	}
}

// knownTables returns the tables that exist. Only those that no pipeline writes are opened, for their columns.
func (s *survey) knownTables(records []*lineage.Record) (tables []lineage.Known) {
	entries, err := s.entries()
	if err != nil {
		s.warn("", "the tables cannot be listed: %s", firstProblem(err))
	}
	written, site := map[string]bool{}, s.lineageSite()
	for _, r := range records {
		for _, out := range r.Outputs {
			written[out.Name] = written[out.Name] || (out.Columns != nil && !out.Shared)
		}
	}
	for _, entry := range entries {
		access := pipeline.Access{Table: entry.Name, Location: config.WithoutLinks(entry.Location)}
		known := lineage.Known{Place: site.Place(access, nil), Domain: entry.Domain}
		if !written[entry.Name] {
			found, err := s.open(entry)
			if err != nil || (found.Record != nil && found.Record.Name != entry.Name) {
				continue
			}
			if known.Place, known.Domain = site.Place(access, found.Latest.Definition().Schema), ""; found.Record != nil {
				known.Domain = found.Record.Owner.Domain
			}
		}
		tables = append(tables, known)
	}
	return tables
}
