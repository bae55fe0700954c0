package engine

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// fault is an error with the operator that it arose in.
type fault struct {
	at  *operator
	err error
}

func (f *fault) Error() string { return f.err.Error() }
func (f *fault) Unwrap() error { return f.err }

// blame ties an error, which may be nil, to o unless it has an operator already.
func (o *operator) blame(err error) error {
	if _, tied := errors.AsType[*fault](err); err == nil || tied {
		return err
	}
	return &fault{o, err}
}

// guard runs work, and gives its error or its panic as o's.
func (o *operator) guard(work func() error) error { return o.blame(catch(work)) }

func catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("internal error: %v%s", value, panicSite())
		}
	}()
	return work()
}

// panicSite names the innermost functions under a deferred call that recovered.
func panicSite() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	var sites []string
	for more := true; more && len(sites) < 3; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", frame.Function[strings.LastIndexByte(frame.Function, '/')+1:], frame.Line))
		}
	}
	return " (in " + strings.Join(sites, ", ") + ")"
}

// report turns a fault into diagnostics.
func report(err error) error {
	f, ok := errors.AsType[*fault](err)
	if !ok {
		return err
	}
	return Place(f.at.Op, f.err)
}

// Place turns an error, which may be nil, into diagnostics. Those without a place or a node get the operator's.
func Place(op *plan.Op, err error) error {
	if err == nil {
		return nil
	}
	list := diag.At(op.Span, err)
	for _, d := range list {
		if d.Node == "" {
			d.Node = op.Node
		}
	}
	if len(list) == 1 {
		return list[0]
	}
	return list
}
