package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// DefaultDomain is the domain that always exists.
const DefaultDomain = "default"

// Pipeline is a pipeline file with its parameters and secrets filled in.
type Pipeline struct {
	Workspace *Workspace
	// Path is absolute.
	Path         string
	Name, Domain string
	// DomainUnknown says that Domain is only the default, since the one that is written is at fault.
	DomainUnknown bool
	Comment       string
	Tags          []string
	// ComputeCluster names the cluster on which Spark runs it, or is "".
	ComputeCluster string
	// Timeout is 0 for none.
	Timeout     time.Duration
	Schedule    Schedule
	Subscribers []Subscriber
	Params      []string
	Settings    Settings
	Zone        *time.Location
	Nodes       []Node
	// Problems are the errors and warnings outside the nodes. What they concern has its default.
	Problems diag.List

	// source, overrides and the references that were used make it Portable.
	source          *diag.Source
	overrides, used map[string]string
	// webhooks are the places of the URLs that are written out under subscribers.
	webhooks []diag.Span
}

// Node is one table under [nodes], before it is held to its type's keys.
type Node struct {
	Table plan.Value
	// Problems are the references in it that could not be filled in.
	Problems diag.List
}

// PipelineOptions are the keys at the top of a pipeline file.
func PipelineOptions() []plan.Option {
	return slices.Concat([]plan.Option{
		{Name: "name", Summary: "The pipeline's name; by default its file's."},
		{Name: "domain", Summary: "The domain whose settings and plugins it uses."},
		{Name: "comment", Summary: "What it is for."},
		{Name: "tags", List: true, Summary: "Words to find it by."},
	}, scheduleOptions(), []plan.Option{
		{Name: "timeout", Summary: "How long a run may take."},
		subscribersOption(),
		{Name: "compute_cluster", Summary: "The cluster in weft.toml that runs it under --engine spark."},
		{Name: "params", Kind: plan.Any, Keyed: true, Summary: "Values for ${name}."},
		{Name: "config", Kind: plan.Any, Keyed: true, Summary: "Settings that override the domain's and the workspace's."},
		{Name: "nodes", Kind: plan.Any, Keyed: true, Required: true, Summary: "A table for each node, such as [nodes.orders]."},
	})
}

// Load reads a pipeline file. Overrides replace the values of the parameters that it declares. The error is for a
// file of which nothing can be used; lesser ones are in the result.
func (w *Workspace) Load(file string, overrides map[string]string) (*Pipeline, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	return w.LoadAs(path, file, overrides)
}

// LoadAs is Load for an absolute path, which messages call file.
func (w *Workspace) LoadAs(path, file string, overrides map[string]string) (*Pipeline, error) {
	if filepath.Base(path) == WorkspaceFile {
		return nil, fmt.Errorf("%s holds a workspace's settings, and is not a pipeline", file)
	}
	data, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return w.LoadText(path, file, data, overrides)
}

// LoadText is LoadAs for a text that need not be in the file.
func (w *Workspace) LoadText(path, file string, data []byte, overrides map[string]string) (*Pipeline, error) {
	document, err := Parse(file, data)
	if err != nil {
		starWebhooks(err)
		return nil, err
	}
	p := w.Decode(path, document, overrides)
	p.source.Text = p.withoutWebhooks() // errors show its lines
	return p, nil
}

// Decode is Load for a document that is already parsed.
func (w *Workspace) Decode(path string, document plan.Value, overrides map[string]string) *Pipeline {
	p := &Pipeline{Workspace: w, Path: path, Settings: DefaultSettings(), source: document.Span.Source, overrides: overrides, used: map[string]string{}}
	p.Schedule.Wanted = document.Get("run_interval").IsSet() || document.Get("cron").IsSet()
	domain := document.Get("domain")
	written := document
	document, p.Problems = Check(document, PipelineOptions())
	e := p.expander()
	e.bounds = w.Bounds
	p.Problems = append(p.Problems, e.declare(document.Get("params"), overrides)...)
	p.Params, p.DomainUnknown = e.names, hidesDomain(domain, e)
	p.describe(document, e)
	p.readSchedule(document, e)
	p.readSubscribers(written, document)
	p.configure(w.file.Get("config"), p.expander())
	p.configure(w.file.Get("domains").Get(p.Domain).Get("config"), p.expander())
	allowed := p.Settings[AllowUnsandboxed]
	p.configure(document.Get("config"), e)
	if own := document.Get("config").Get(AllowUnsandboxed); own.IsSet() {
		p.Settings[AllowUnsandboxed] = allowed
		p.Problems.Add(diag.Errorf(own.KeySpan, "a pipeline cannot set %s", AllowUnsandboxed).
			WithHint("an administrator sets it in " + WorkspaceFile + ", under [config] or [domains.NAME.config]"))
	}
	p.confineCatalog()
	p.Zone, _ = ParseZone(p.Settings["time_zone"].String()) // checked when it was set
	failures := 0
	for _, table := range document.Get("nodes").Items() {
		var node Node
		if failures < MaxErrors {
			node.Table = e.value(table, &node.Problems)
		} else {
			node.Table, node.Problems = table, diag.List{table.Errorf("too many errors")}
		}
		failures += len(node.Problems)
		p.Nodes = append(p.Nodes, node)
	}
	return p
}

// expand fills in a value, or returns a missing one if it cannot.
func (p *Pipeline) expand(v plan.Value, e *expander) plan.Value {
	before := len(p.Problems)
	if v = e.value(v, &p.Problems); len(p.Problems) > before {
		return plan.Value{}
	}
	return v
}

func (p *Pipeline) describe(document plan.Value, e *expander) {
	name := func(key, fallback string) string {
		v := p.expand(document.Get(key), e)
		if strings.TrimSpace(v.String()) != "" {
			return v.String()
		}
		if v.IsSet() {
			p.Problems.Add(v.Errorf("%s must not be empty", key))
		}
		return fallback
	}
	p.Name = name("name", strings.TrimSuffix(filepath.Base(p.Path), filepath.Ext(p.Path)))
	p.Domain = name("domain", DefaultDomain)
	p.warnOfUndeclaredDomain(document.Get("domain").Span)
	p.chooseCluster(p.expand(document.Get("compute_cluster"), e))
	p.Comment = p.expand(document.Get("comment"), e).String()
	for _, tag := range p.expand(document.Get("tags"), e).Items() {
		p.Tags = append(p.Tags, tag.String())
	}
	if timeout := p.expand(document.Get("timeout"), e); timeout.IsSet() {
		var err error
		if p.Timeout, err = ParseDuration(timeout.String()); err != nil {
			p.Problems.Add(timeout.Errorf("timeout: %w", err))
		}
	}
}

// warnOfUndeclaredDomain catches a misspelling, which would silently lose the domain's settings.
func (p *Pipeline) warnOfUndeclaredDomain(span diag.Span) {
	declared := []string{DefaultDomain}
	for _, domain := range p.Workspace.file.Get("domains").Items() {
		declared = append(declared, domain.Key)
	}
	if len(declared) > 1 && !slices.Contains(declared, p.Domain) {
		p.Problems.Add(diag.Warningf(span, "%s does not declare the domain %q", WorkspaceFile, p.Domain).
			WithHint(diag.Suggest(p.Domain, declared)))
	}
}

func (p *Pipeline) configure(table plan.Value, e *expander) {
	var members plan.Members
	for _, member := range flatten("", table) {
		if member = p.expand(member, e); member.IsSet() {
			members = append(members, member)
		}
	}
	p.Problems = append(p.Problems, p.Settings.apply(members)...)
	p.Settings.hideSecrets(e.secrets)
}
