// Package explain shows plans to people.
package explain

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/host/plan"
)

// maxIndent keeps the text of a long chain from growing with the square of its length.
const maxIndent = 40

// Text returns the plan as an indented tree, each operator above its inputs. One that several read is numbered,
// and shown once.
func Text(roots []*plan.Op) string {
	readers := map[*plan.Op]int{}
	plan.Walk(roots, func(op *plan.Op) {
		for _, input := range op.Inputs {
			readers[input]++
		}
	})
	var out strings.Builder
	numbers := map[*plan.Op]int{}
	var show func(op *plan.Op, depth int)
	show = func(op *plan.Op, depth int) {
		out.WriteString(strings.Repeat("  ", min(depth, maxIndent)))
		if number, shown := numbers[op]; shown {
			fmt.Fprintf(&out, "(#%d, shown above)\n", number)
			return
		}
		if readers[op] > 1 {
			numbers[op] = len(numbers) + 1
			fmt.Fprintf(&out, "#%d ", numbers[op])
		}
		out.WriteString(oneLine(Describe(op)))
		if op.Node != "" {
			fmt.Fprintf(&out, "  [%s]", oneLine(op.Node))
		}
		out.WriteByte('\n')
		for _, input := range op.Inputs {
			show(input, depth+1)
		}
	}
	for _, root := range roots {
		show(root, 0)
	}
	return out.String()
}

// Mermaid returns the plan as a Mermaid flowchart.
func Mermaid(roots []*plan.Op) string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	ids := map[*plan.Op]int{}
	plan.Walk(roots, func(op *plan.Op) {
		ids[op] = len(ids)
		fmt.Fprintf(&out, "  op%d[\"%s<br>%s\"]\n", ids[op], mermaidText(op.Node), mermaidText(Describe(op)))
		for _, input := range op.Inputs {
			fmt.Fprintf(&out, "  op%d --> op%d\n", ids[input], ids[op])
		}
	})
	return out.String()
}

// oneLine keeps users' text from breaking the layout or acting on a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// mermaidText writes as entities the characters that Mermaid or a browser would act on.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\"#&<>`%$\\", r) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
