// Package reference makes the reference pages and the JSON Schema of pipeline files from a registry's declarations.
package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/pipeline"
	"github.com/weft/weft/host/plan"
)

const generated = "<!-- Made by `make docs` from the declarations in the code. Edit those, not this page. -->\n\n"

// Functions returns the page that lists the functions by family.
func Functions(functions []expr.Function) string {
	var page strings.Builder
	page.WriteString(generated + "# Functions\n\n`weft functions NAME` shows one of these. [Expressions](expressions.md) has the syntax.\n")
	family := ""
	for _, f := range slices.SortedFunc(slices.Values(functions), func(a, b expr.Function) int {
		return cmp.Or(cmp.Compare(a.Family, b.Family), cmp.Compare(a.Name, b.Name))
	}) {
		if f.Family != family {
			family = f.Family
			fmt.Fprintf(&page, "\n## %s\n\n| Function | Result |\n| --- | --- |\n", family)
		}
		summary := prose(f.Summary)
		if len(f.Aliases) > 0 {
			summary += " Also " + code(f.Aliases...) + "."
		}
		writeRow(&page, code(f.Signatures...), summary)
	}
	return page.String()
}

// Keys returns the page that lists the keys of a pipeline file and of each type of node.
func Keys(nodes []plan.Node) string {
	var page strings.Builder
	page.WriteString(generated + "# Keys\n\n[pipeline.schema.json](pipeline.schema.json) holds these keys as a JSON Schema. " +
		"For completion in an editor that\nuses Taplo, start a pipeline file with `#:schema` and the path of that file.\n")
	section := func(title, summary string, options []plan.Option) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Key | Value | Default | Meaning |\n| --- | --- | --- | --- |\n", title, summary)
		writeOptions(&page, "", options)
	}
	section("The file", "These stand at the top of a pipeline file.", config.PipelineOptions())
	section("Every node", "A target takes only `type` and `comment` of these.", pipeline.HostOptions(&plan.Node{}))
	for _, node := range slices.SortedFunc(slices.Values(nodes), func(a, b plan.Node) int { return cmp.Compare(a.Type, b.Type) }) {
		section(node.Type, prose(node.Summary), node.Options)
	}
	return page.String()
}

func writeOptions(page *strings.Builder, prefix string, options []plan.Option) {
	for _, option := range options {
		name, fallback := prefix+option.Name, ""
		if option.Required {
			fallback = "required"
		} else if option.Default != nil {
			fallback = code(fmt.Sprintf("%#v", option.Default))
		}
		writeRow(page, code(name), shape(option), fallback, prose(option.Summary))
		if option.Keyed {
			name += ".NAME"
		}
		writeOptions(page, name+".", option.Fields)
	}
}

func shape(option plan.Option) string {
	text := cmp.Or(map[plan.Kind]string{
		plan.Expression: "expression", plan.NamedExpression: "expression AS name", plan.ColumnName: "column", plan.TypeName: "type",
		plan.FieldSpec: "name and type", plan.Input: "node", plan.InputOrSource: "node or source", plan.Flag: "boolean",
		plan.Integer: "integer", plan.Table: "table", plan.Any: "any value",
	}[option.Kind], "string")
	if len(option.Choices) > 0 {
		text = "one of " + code(option.Choices...)
	}
	if option.List {
		text = "list, each " + text
	}
	if option.Keyed {
		text = "table, each " + text
	}
	return text
}

func code(items ...string) string { return "`" + strings.Join(items, "`, `") + "`" }

func prose(text string) string { return strings.NewReplacer("<", `\<`, "*", `\*`).Replace(text) }

func writeRow(page *strings.Builder, cells ...string) {
	for _, cell := range cells {
		page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	page.WriteString("|\n")
}
