package nodes

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

func onBadRowOption(what string) plan.Option {
	return plan.Option{
		Name: "on_bad_row", Choices: []string{"fail", "quarantine"}, Default: "fail",
		Summary: "Whether " + what + " stops the run, or goes to the node's quarantine table.",
	}
}

var notInTableName = regexp.MustCompile(`[^A-Za-z0-9]`)

func quarantineName(b plan.Builder) string {
	run := b.Run()
	return "quarantine." + notInTableName.ReplaceAllString(run.Domain+"_"+run.Pipeline+"_"+b.Name(), "_")
}

// setAsideOf returns the SetAside of a node's Scan or Transform, which is nil unless on_bad_row asks for it.
func setAsideOf(b plan.Builder) func(rows int64) {
	option := b.Options().Get("on_bad_row")
	if option.String() != "quarantine" {
		return nil
	}
	return func(rows int64) {
		b.Warn(option.Span, fmt.Sprintf("bad rows set aside for %s: %d", quarantineName(b), rows))
	}
}

// quarantine has a run append the rows that an operator sets aside to the node's quarantine table.
func quarantine(b plan.Builder, from *plan.Op, option plan.Value) error {
	if !from.SetsAside() {
		return nil
	}
	rejected, text := plan.NewRejected(from), vec.String.Type()
	rejected.Inputs[0] = rowsOf(from)
	refs := expr.Refs(rejected.Schema)
	reason, refs := refs[len(refs)-1], refs[:len(refs)-1]
	row, file, line := rowAsJSON(refs, rejected.Schema[:len(refs)]), expr.Lit(text, nil), expr.Lit(vec.Int64.Type(), nil)
	if _, scans := from.Spec.(*plan.Scan); scans {
		row, file, line = refs[0], refs[1], refs[2]
		rejected = plan.NewSort(rejected, []expr.SortKey{{Expr: file}, {Expr: line}})
		if b.Options().Get("watermark").IsSet() {
			rejected = onceEach(rejected)
		}
	}
	rows := plan.NewProject(rejected, []string{"row", "reason", "file", "line", "run_id"},
		[]*expr.Expr{row, reason, file, line, expr.Lit(text, b.Run().ID)})
	write, err := b.Sync(rows, plan.Sync{
		Table: diag.Text{Value: quarantineName(b), Span: option.Span}, Side: true, Properties: plan.Properties{Mode: table.Append},
	})
	if err != nil {
		return diag.At(option.Span, err)
	}
	b.Also(write)
	return nil
}

// onceEach keeps the bad rows of an incremental source from being recorded by every run. They have no value to go by,
// so all tie at one mark, and are told apart by their text and file.
func onceEach(rejected *plan.Op) *plan.Op {
	tied := plan.NewProject(rejected, append(rejected.Schema.Names(), "tie"), append(expr.Refs(rejected.Schema), expr.Lit(vec.Int8.Type(), 0)))
	return plan.NewWatermark(tied, plan.Watermark{Column: expr.Ref(tied.Schema, len(rejected.Schema)), Identity: []int{0, 1}})
}

// rowAsJSON spells rows as JSON Lines do, which unlike to_json keep NULLs and microseconds.
func rowAsJSON(columns []*expr.Expr, schema vec.Schema) *expr.Expr {
	spell := func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
		var lines bytes.Buffer
		writer, err := json.Format().Create(&lines, schema, format.WriteOptions{})
		if err != nil {
			return nil, err
		}
		add, err := writer.Encode([]vec.Batch{{Columns: args, Rows: rows}})
		if err == nil {
			err = add()
		}
		if err == nil {
			err = writer.Close()
		}
		texts := vec.MakeStrings(rows, lines.Len())
		for line := range bytes.Lines(lines.Bytes()) {
			texts.AppendBytes(line[:len(line)-1])
		}
		return vec.NewStrings(vec.String.Type(), texts, nil), err
	}
	return &expr.Expr{Op: expr.Call, Name: "row_as_json", Type: vec.String.Type(), Args: columns, Kernel: spell}
}
