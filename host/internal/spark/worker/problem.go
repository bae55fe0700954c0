package worker

import (
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
)

// sealedMark stands between the text of a task's error, which is for Spark's logs, and its sealed problems.
const sealedMark = " weft-problems:"

// Problem is a diagnostic on its way to the client.
type Problem struct {
	Severity            diag.Severity
	Node, Message, Hint string
	// The span's source is that of the operator SourceOp, or if that is -1, Source.
	SourceOp   int
	Source     *diag.Source
	Start, End int
	// Causes are positions in knownCauses.
	Causes []int
}

func knownCauses() []error {
	return []error{table.ErrConflict, table.ErrNoTable, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, context.DeadlineExceeded}
}

// problemsOf returns the diagnostics without secrets.
func (p *Plan) problemsOf(list diag.List) []Problem {
	problems := make([]Problem, len(list))
	for i, d := range p.Redact(list) {
		problem := Problem{Severity: d.Severity, Node: d.Node, Message: d.Message, Hint: d.Hint, Start: d.Span.Start, End: d.Span.End}
		problem.SourceOp = slices.IndexFunc(p.Ops, func(op *plan.Op) bool { return op.Span.Source == d.Span.Source })
		if problem.SourceOp < 0 {
			problem.Source = d.Span.Source
		}
		for number, cause := range knownCauses() {
			if errors.Is(list[i], cause) {
				problem.Causes = append(problem.Causes, number)
			}
		}
		problems[i] = problem
	}
	return problems
}

// Diagnostic returns the problem in terms of the client's operators.
func (p Problem) Diagnostic(ops []*plan.Op) *diag.Diagnostic {
	span := diag.Span{Source: p.Source, Start: p.Start, End: p.End}
	if p.SourceOp >= 0 && p.SourceOp < len(ops) {
		span.Source = ops[p.SourceOp].Span.Source
	}
	var causes []error
	for number, cause := range knownCauses() {
		if slices.Contains(p.Causes, number) {
			causes = append(causes, cause)
		}
	}
	return &diag.Diagnostic{Severity: p.Severity, Span: span, Node: p.Node, Message: p.Message, Hint: p.Hint, Cause: errors.Join(causes...)}
}

// raised returns the message of the exception that a failed task ends in.
func (p *Plan) raised(key Key, err error) string {
	list := diag.At(diag.Span{}, err)
	text := strings.Join(strings.Fields(p.Redact(list).Error()), " ")
	sealed, err := key.Seal(p.problemsOf(list))
	if err != nil {
		return text
	}
	const shown = 1000
	return strings.ToValidUTF8(text[:min(len(text), shown)], "") + sealedMark + base64.RawURLEncoding.EncodeToString(sealed)
}

// Raised returns the diagnostics in the message of a failed task, or nil if it has none.
func Raised(message string, key Key, ops []*plan.Op) diag.List {
	for _, rest := range strings.Split(message, sealedMark)[1:] {
		if end := strings.IndexAny(rest, " \r\n"); end >= 0 {
			rest = rest[:end]
		}
		var problems []Problem
		if sealed, err := base64.RawURLEncoding.DecodeString(rest); err != nil || key.Open(sealed, &problems) != nil {
			continue
		}
		list := make(diag.List, len(problems))
		for i, problem := range problems {
			list[i] = problem.Diagnostic(ops)
		}
		return list
	}
	return nil
}
