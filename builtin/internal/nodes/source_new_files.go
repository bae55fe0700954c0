package nodes

import (
	"context"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
)

// newFiles stands for the files that are new to a target, until its mark says which those are.
type newFiles struct {
	// Dataset has the columns, and no rows.
	format.Dataset
	b     plan.Builder
	found []files.File
	open  func([]files.File) (format.Dataset, error)
	// op is what the node's readers, and its quarantine, take in place of the scan.
	op *plan.Op
}

func scanNewFiles(b plan.Builder, found []files.File, open func([]files.File) (format.Dataset, error)) (*plan.Op, error) {
	none, err := open(nil)
	if err != nil {
		return nil, err
	}
	n := &newFiles{Dataset: none, b: b, found: found, open: open}
	template := plan.NewScan(b.Options().Get("path").String(), n)
	resume := func(ctx context.Context, mark []byte) (*plan.Op, func() ([]byte, error), error) {
		return n.resume(ctx, *template.Spec.(*plan.Scan), mark)
	}
	n.op = &plan.Op{Spec: &plan.Resumable{Resume: resume, Describe: describeLedger}, Schema: template.Schema, Span: b.Options().Get("new_files").KeySpan}
	return template, nil
}

// rowsOf returns the operator that gives a source's rows, which for new files is not its scan.
func rowsOf(op *plan.Op) *plan.Op {
	if scan, ok := op.Spec.(*plan.Scan); ok {
		if n, ok := scan.Dataset.(*newFiles); ok {
			return n.op
		}
	}
	return op
}

func (n *newFiles) resume(ctx context.Context, scan plan.Scan, mark []byte) (*plan.Op, func() ([]byte, error), error) {
	ledger, err := files.DecodeLedger(mark)
	if err != nil {
		return nil, nil, diag.Errorf(n.op.Span, "%w", err).WithHint("weft state reset forgets it, and --full-refresh builds the target anew")
	}
	compare := sync.OnceValues(func() ([]files.File, error) { return ledger.Unread(ctx, n.found, n.rereads) })
	unread, err := n.pinUnread(mark, compare)
	if err != nil {
		return nil, nil, err
	}
	if scan.Dataset, err = n.open(unread); err != nil {
		return nil, nil, err
	}
	scan.Label += fmt.Sprintf(" (%d new of %d files)", len(unread), len(n.found))
	return &plan.Op{Spec: &scan, Schema: n.Schema()}, func() ([]byte, error) {
		// The comparison also brings the ledger up to date, and a pin may have stood for it.
		if _, err := compare(); err != nil {
			return nil, err
		}
		if err := ledger.Add(ctx, unread, n.b.Workers()); err != nil {
			return nil, err
		}
		return ledger.Encode()
	}, nil
}

func (n *newFiles) pinUnread(mark []byte, compare func() ([]files.File, error)) ([]files.File, error) {
	if !n.b.Pinning() || len(n.found) == 0 {
		return compare()
	}
	pin := pinOf(n.b, fmt.Sprintf("the files that are new since %x", xxh3.Hash128(mark).Bytes()))
	return files.PinnedList(pin, n.found[0].Store, compare)
}

func (n *newFiles) rereads(file files.File) (bool, error) {
	if choice := n.b.Options().Get("on_changed_file"); choice.IsSet() && choice.String() != "fail" {
		return choice.String() == "read", nil
	}
	return false, diag.Errorf(n.op.Span, "%s has changed since it was read", file.Name).
		WithHint(`on_changed_file = "read" loads all its rows again, and "skip" none; --full-refresh builds the target anew`)
}

func describeLedger(mark []byte) (string, error) {
	ledger, err := files.DecodeLedger(mark)
	if len(ledger) == 1 {
		return "1 file", err
	}
	return fmt.Sprintf("%d files", len(ledger)), err
}
