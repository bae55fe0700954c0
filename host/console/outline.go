package console

import (
	"context"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/edit"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

type outlineJSON struct {
	Diagnostics []diagnosticJSON  `json:"diagnostics"`
	Parsed      bool              `json:"parsed"`
	Values      edit.Object       `json:"values"`
	Nodes       []outlineNodeJSON `json:"nodes"`
}

type outlineNodeJSON struct {
	Name   string       `json:"name"`
	Type   string       `json:"type"`
	Values edit.Object  `json:"values"`
	Inputs []inputJSON  `json:"inputs"`
	From   int          `json:"from"`
	To     int          `json:"to"`
	Schema []columnJSON `json:"schema"`
}

type inputJSON struct {
	Node string    `json:"node"`
	Path edit.Path `json:"path"`
}

// check opens the sources of a text that is TOML, and returns its schemas and all that is wrong with it.
func (r *request) check(ctx context.Context, t *pipelineText) (schemas map[string]vec.Schema, problems diag.List) {
	p, err := r.workspace.LoadText(t.file, t.data, host.Options{Engine: host.Native, OnEvent: func(event host.Event) {
		if event.Warning != nil {
			problems = append(problems, event.Warning)
		}
	}})
	if err == nil {
		schemas, err = p.Schemas(pipeline.WithMemo(ctx, &r.server.memo), r.neighbours()...)
	}
	problems = config.Distinct(append(problems, diag.At(diag.Span{}, err)...))
	problems.Sort()
	return schemas, problems
}

// neighbours returns the pipelines that the caller sees, since one of them may yet write what a draft reads.
func (r *request) neighbours() (loaded []*host.Pipeline) {
	all, _ := r.allPipelines() // the list of pipelines reports it
	for _, other := range all {
		if other.decoded == nil || !r.sees(other.domain()) {
			continue
		} else if p, err := r.workspace.LoadText(other.file, other.data, host.Options{}); err == nil {
			loaded = append(loaded, p)
		}
	}
	return loaded
}

func (r *request) outlineOf(t *pipelineText, schemas map[string]vec.Schema, problems diag.List) outlineJSON {
	text, _ := t.text()
	units := unitsOf(text)
	outline := outlineJSON{Diagnostics: t.diagnostics(problems, units), Parsed: t.fault == nil, Nodes: []outlineNodeJSON{}}
	if t.fault != nil {
		return outline
	}
	outline.Values, _ = edit.ValueOf(t.document).(edit.Object)
	outline.Values = slices.DeleteFunc(outline.Values, func(m edit.Member) bool { return m.Key == "nodes" })
	nodes, _ := t.document.Get("nodes").Data.(plan.Members)
	for i, node := range nodes {
		from, to := extent(node)
		shown := outlineNodeJSON{Name: node.Key, Type: node.Get("type").String(), Inputs: []inputJSON{}, From: units.at(from), To: units.at(to)}
		shown.Values, _ = edit.ValueOf(node).(edit.Object)
		if schema, known := schemas[node.Key]; known {
			shown.Schema = columnsOf(schema)
		}
		if t.decoded != nil && i < len(t.decoded.Nodes) {
			node = t.decoded.Nodes[i].Table // a parameter may name an input
		}
		r.server.eachValue(node, func(path edit.Path, v plan.Value, option plan.Option) {
			if namesInput(option) && v.String() != "" && t.document.Get("nodes").Get(v.String()).IsSet() {
				shown.Inputs = append(shown.Inputs, inputJSON{v.String(), path})
			}
		})
		outline.Nodes = append(outline.Nodes, shown)
	}
	return outline
}

func namesInput(option plan.Option) bool {
	return option.Kind == plan.Input || option.Kind == plan.InputOrSource
}

// eachValue visits the single values of a node that its type declares.
func (s *Server) eachValue(node plan.Value, visit func(edit.Path, plan.Value, plan.Option)) {
	var walk func(path edit.Path, v plan.Value, option plan.Option)
	walk = func(path edit.Path, v plan.Value, option plan.Option) {
		_, isList := v.Data.(plan.List)
		switch {
		case !v.IsSet():
		case option.Keyed || option.List:
			option.List, option.Keyed = option.List && option.Keyed, false
			for i, item := range v.Items() {
				if isList {
					walk(append(slices.Clip(path), i), item, option)
				} else {
					walk(append(slices.Clip(path), item.Key), item, option)
				}
			}
		case option.Kind == plan.Table:
			for _, field := range option.Fields {
				walk(append(slices.Clip(path), field.Name), v.Get(field.Name), field)
			}
		default:
			visit(path, v, option)
		}
	}
	if kind := s.nodeKind(node.Get("type").String()); kind != nil {
		walk(edit.Path{"nodes", node.Key}, node, plan.Option{Kind: plan.Table, Fields: kind.Options})
	}
}

// extent returns the bytes from the first to the last that a value and its key take.
func extent(v plan.Value) (from, to int) {
	if from, to = v.Span.Start, v.Span.End; v.KeySpan.Known() {
		from = min(from, v.KeySpan.Start)
	}
	for _, item := range v.Items() {
		start, end := extent(item)
		from, to = min(from, start), max(to, end)
	}
	return from, to
}

// pathAt returns the path to the innermost value at an offset, or nil. Tables may lie apart, so the longest path wins.
func pathAt(v plan.Value, offset int) (path []any) {
	_, isList := v.Data.(plan.List)
	for i, item := range v.Items() {
		if from, to := extent(item); offset < from || to <= offset {
			continue
		}
		var step any = item.Key
		if isList {
			step = i
		}
		if found := append([]any{step}, pathAt(item, offset)...); len(found) > len(path) {
			path = found
		}
	}
	return path
}

// diagnostics gives places in the text as it was sent, and none in any other file, such as weft.toml.
func (t *pipelineText) diagnostics(problems diag.List, units textUnits) []diagnosticJSON {
	shown := make([]diagnosticJSON, len(problems))
	for i, d := range problems {
		if shown[i] = diagnosticOf(d); !d.Span.Known() || d.Span.Source.Name != t.file {
			shown[i].placeJSON = placeJSON{}
			continue
		}
		shown[i].From, shown[i].To = new(units.at(d.Span.Start)), new(units.at(d.Span.End))
		shown[i].Path = pathAt(t.document, d.Span.Start)
		owner := t.document
		if d.Node != "" {
			owner = owner.Get("nodes").Get(d.Node)
		}
		for _, member := range owner.Items() {
			if from, to := extent(member); from <= d.Span.Start && d.Span.Start < to && (d.Node != "" || member.Key != "nodes") {
				shown[i].Key = member.Key
			}
		}
	}
	return shown
}

// textUnits turns offsets in bytes of a text as it is parsed, without its byte order mark and carriage returns, into
// UTF-16 units of the text as it is. Each item says how far apart the two are from some offset on.
type textUnits []struct{ offset, shift int }

func unitsOf(text string) textUnits {
	rest := strings.TrimLeft(text, "\ufeff")
	offset, unit := 0, utf8.RuneCountInString(text[:len(text)-len(rest)])
	units := textUnits{{offset, unit}}
	for i, r := range rest {
		if unit += utf16.RuneLen(r); r != '\n' || i == 0 || rest[i-1] != '\r' {
			offset += utf8.RuneLen(r)
		}
		if unit-offset != units[len(units)-1].shift {
			units = append(units, textUnits{{offset, unit - offset}}...)
		}
	}
	return units
}

func (u textUnits) at(offset int) int {
	return offset + u[max(sort.Search(len(u), func(i int) bool { return u[i].offset > offset })-1, 0)].shift
}
