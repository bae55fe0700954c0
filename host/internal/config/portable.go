package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/weft/weft/host/plan"
)

// Portable is all that another machine needs to read a pipeline as this one has. Of the workspace's settings and
// secrets it holds only those that the pipeline uses.
type Portable struct {
	Root string
	// Workspace is an excerpt of weft.toml.
	Workspace string
	// Path is the pipeline's, and Name what messages call that file.
	Path, Name, Text string
	Params           map[string]string
	// References are the values of ${env:NAME} and ${file:PATH}, by what stands between the braces.
	References map[string]string
}

// references stand between a workspace and the machine's variables and files.
type references struct {
	// known are given in place of the machine's.
	known map[string]string
	// closed says that there are no others.
	closed bool
	// used, if set, gathers those that were asked for.
	used map[string]string
}

func (r references) value(name string, read func() (string, error)) (value string, err error) {
	value, ok := r.known[name]
	switch {
	case !ok && r.closed:
		return "", fmt.Errorf("${%s} was not sent with the pipeline", name)
	case !ok:
		if value, err = read(); err != nil {
			return "", err
		}
	}
	if r.used != nil {
		r.used[name] = value
	}
	return value, nil
}

// expander notes the references that the pipeline uses, unless its workspace does.
func (p *Pipeline) expander() *expander {
	e := p.Workspace.expander()
	if e.references.used == nil {
		e.references.used = p.used
	}
	return e
}

// Portable packs a pipeline that was loaded from a file, and that uses these connections.
func (p *Pipeline) Portable(connections []string) (Portable, error) {
	excerpt, err := toml.Marshal(p.Workspace.excerpt(p.Domain, connections))
	if err != nil {
		return Portable{}, err
	}
	packed := Portable{
		Root: p.Workspace.Root, Workspace: string(excerpt), Path: p.Path, Name: p.source.Name, Text: p.withoutWebhooks(),
		Params: map[string]string{}, References: map[string]string{},
	}
	for _, name := range p.Params {
		if value, ok := p.overrides[name]; ok {
			packed.Params[name] = value
		}
	}
	// Reading it once more shows which references it needs.
	again, err := packed.open(references{known: p.used, used: packed.References})
	if err != nil {
		return Portable{}, err
	}
	for _, name := range connections {
		if _, err := again.Workspace.Connection(name); err != nil {
			return Portable{}, err
		}
	}
	return packed, nil
}

// Open reads the pipeline, and nothing on this machine.
func (p Portable) Open() (*Pipeline, error) {
	return p.open(references{known: p.References, closed: true})
}

func (p Portable) open(r references) (*Pipeline, error) {
	file, err := Parse(WorkspaceFile, []byte(p.Workspace))
	if err != nil {
		return nil, err
	}
	w := &Workspace{Root: p.Root, Secrets: &Redactor{}, marked: true, references: r}
	w.file, _ = Check(file, WorkspaceOptions()) // for the defaults: the whole file was checked
	_, _ = w.Warehouse()                        // so that its secrets are known; if it fails, the plan has no table there
	document, err := Parse(p.Name, []byte(p.Text))
	if err != nil {
		return nil, err
	}
	return w.Decode(p.Path, document, p.Params), nil
}

// IsSent reports whether the pipeline came as a Portable, from a machine that has checked it against its files.
func (p *Pipeline) IsSent() bool { return p.Workspace.references.closed }

// excerpt leaves out the catalog too, since a plan's tables are found by its pins.
func (w *Workspace) excerpt(domain string, connections []string) map[string]any {
	used := map[string]any{}
	for _, name := range connections {
		used[name] = map[string]any{"url": w.file.Get("connections").Get(name).Get("url").String()}
	}
	return map[string]any{
		"config":      ownSettings(w.file),
		"domains":     map[string]any{domain: map[string]any{"config": ownSettings(w.file.Get("domains").Get(domain))}},
		"connections": used,
		"warehouse":   w.file.Get("warehouse").String(),
	}
}

// ownSettings returns the keys of a [config] table, but for those that only Spark reads.
func ownSettings(owner plan.Value) map[string]any {
	all, kept := settings(), map[string]any{}
	for _, member := range flatten("", owner.Get("config")) {
		if strings.HasPrefix(member.Key, sparkPrefix) && !slices.ContainsFunc(all, func(s setting) bool { return s.alias == member.Key }) {
			continue
		}
		switch member.Data.(type) {
		case bool, int64, float64:
			kept[member.Key] = member.Data
		default:
			kept[member.Key] = member.String()
		}
	}
	return kept
}
