package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

func declarationRoutes() []route {
	return []route{
		{pattern: "GET /nodes", role: viewer, handle: getNodes},
		{pattern: "GET /functions", role: viewer, handle: getFunctions},
	}
}

type optionJSON struct {
	Name     string       `json:"name"`
	Summary  string       `json:"summary"`
	Kind     string       `json:"kind"`
	List     bool         `json:"list"`
	Keyed    bool         `json:"keyed"`
	Required bool         `json:"required"`
	Choices  []string     `json:"choices"`
	Default  any          `json:"default"`
	Fields   []optionJSON `json:"fields"`
}

func optionsOf(options []plan.Option) []optionJSON {
	kinds := [...]string{
		plan.Text: "text", plan.Expression: "expression", plan.NamedExpression: "named_expression", plan.ColumnName: "column",
		plan.TypeName: "type", plan.FieldSpec: "field", plan.Input: "input", plan.InputOrSource: "input_or_source",
		plan.Flag: "flag", plan.Integer: "integer", plan.Table: "table", plan.Any: "any",
	}
	shown := make([]optionJSON, len(options))
	for i, o := range options {
		shown[i] = optionJSON{o.Name, o.Summary, kinds[o.Kind], o.List, o.Keyed, o.Required, list(o.Choices), o.Default, optionsOf(o.Fields)}
	}
	return shown
}

// nodeKind finds a type of node. Of two with one name the later stands.
func (s *Server) nodeKind(name string) *plan.Node {
	for _, kind := range slices.Backward(s.options.Registry.Nodes) {
		if kind.Type == name {
			return &kind
		}
	}
	return nil
}

// getNodes leaves out the keys that a form does not set: a node's type, and a pipeline's nodes.
func getNodes(r *request) (any, error) {
	type nodeJSON struct {
		Type    string       `json:"type"`
		Summary string       `json:"summary"`
		Target  bool         `json:"target"`
		Options []optionJSON `json:"options"`
	}
	without := func(name string, options []plan.Option) []plan.Option {
		return slices.DeleteFunc(options, func(o plan.Option) bool { return o.Name == name })
	}
	nodes := []nodeJSON{}
	for _, declared := range r.server.options.Registry.Nodes {
		if slices.ContainsFunc(nodes, func(n nodeJSON) bool { return n.Type == declared.Type }) {
			continue
		}
		kind := r.server.nodeKind(declared.Type)
		options := kind.Options
		if kind.Target { // it takes none of the common keys
			options = slices.Concat(options, without("type", pipeline.HostOptions(kind)))
		}
		nodes = append(nodes, nodeJSON{kind.Type, kind.Summary, kind.Target, optionsOf(options)})
	}
	return map[string]any{
		"nodes":    nodes,
		"common":   optionsOf(without("type", pipeline.HostOptions(&plan.Node{}))),
		"pipeline": optionsOf(without("nodes", config.PipelineOptions())),
	}, nil
}

func getFunctions(r *request) (any, error) {
	type functionJSON struct {
		Name      string `json:"name"`
		Signature string `json:"signature"`
		Summary   string `json:"summary"`
	}
	functions := []functionJSON{}
	for _, f := range slices.Backward(r.server.options.Registry.Functions) {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if isWord(name) { // operators are functions too
				functions = append(functions, functionJSON{name, strings.Join(f.Signatures, "\n"), f.Summary})
			}
		}
	}
	slices.SortStableFunc(functions, func(a, b functionJSON) int { return cmp.Compare(a.Name, b.Name) })
	return map[string]any{"functions": slices.CompactFunc(functions, func(a, b functionJSON) bool { return a.Name == b.Name })}, nil
}
