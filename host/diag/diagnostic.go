package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the work.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// Diagnostic is one message about one place. It is an error value too.
type Diagnostic struct {
	Severity Severity
	Span     Span
	// Node names the pipeline node that the message is about, if any.
	Node    string
	Message string
	// Hint says what to do about it, such as `did you mean "amount"?`.
	Hint string
	// Cause is the error that the diagnostic was made from, if any.
	Cause error
}

// Errorf returns an error at span. A %w verb sets its cause.
func Errorf(span Span, format string, args ...any) *Diagnostic {
	err := fmt.Errorf(format, args...)
	return &Diagnostic{Span: span, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// Warningf returns a warning at span.
func Warningf(span Span, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: Warning, Span: span, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint and returns d.
func (d *Diagnostic) WithHint(hint string) *Diagnostic {
	d.Hint = hint
	return d
}

// Error returns the diagnostic on one line. Render adds the source line.
func (d *Diagnostic) Error() string {
	text := d.subject()
	if d.Span.Known() {
		text = d.Span.String() + ": " + text
	}
	if d.Hint != "" {
		text += " (" + d.Hint + ")"
	}
	return text
}

func (d *Diagnostic) Unwrap() error { return d.Cause }

func (d *Diagnostic) subject() string {
	if d.Node == "" {
		return d.Message
	}
	return fmt.Sprintf("node %q: %s", d.Node, d.Message)
}

// List is several diagnostics reported at once.
type List []*Diagnostic

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.Is and errors.As see each diagnostic.
func (l List) Unwrap() []error {
	all := make([]error, len(l))
	for i, d := range l {
		all[i] = d
	}
	return all
}

// Add appends the diagnostics in err, which may be nil.
func (l *List) Add(err error) { *l = append(*l, At(Span{}, err)...) }

// Err returns the list if it holds an error, and nil if it holds only warnings or nothing.
func (l List) Err() error {
	if slices.ContainsFunc(l, func(d *Diagnostic) bool { return d.Severity == Error }) {
		return l
	}
	return nil
}

// Sort orders the list by file and place.
func (l List) Sort() {
	name := func(d *Diagnostic) string {
		if d.Span.Known() {
			return d.Span.Source.Name
		}
		return ""
	}
	slices.SortStableFunc(l, func(a, b *Diagnostic) int {
		return cmp.Or(cmp.Compare(name(a), name(b)), cmp.Compare(a.Span.Start, b.Span.Start))
	})
}

// At returns copies of the diagnostics in err, placing at span those that have no place. Lists and joined errors
// are opened; any other error becomes one diagnostic. The result is empty for a nil err.
func At(span Span, err error) List {
	switch e := err.(type) { //nolint:errorlint // a wrapped diagnostic keeps its wrapper's words
	case nil:
		return nil
	case *Diagnostic:
		placed := *e
		if !placed.Span.Known() {
			placed.Span = span
		}
		return List{&placed}
	case interface{ Unwrap() []error }:
		var all List
		for _, inner := range e.Unwrap() {
			all = append(all, At(span, inner)...)
		}
		return all
	}
	return List{{Span: span, Message: err.Error(), Cause: err}}
}
