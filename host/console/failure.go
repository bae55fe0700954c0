package console

import (
	"errors"
	"fmt"
	"net/http"
	"unicode/utf16"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

// refusal is an error with a status of its own.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func conflict(format string, args ...any) error { return refuse(http.StatusConflict, format, args...) }

// notFound is the error for what, such as `table "a.b"`, whether it does not exist or may not be seen.
func notFound(what string) error { return refuse(http.StatusNotFound, "there is no %s", what) }

type failureJSON struct {
	Error       string           `json:"error"`
	Diagnostics []diagnosticJSON `json:"diagnostics"`
}

// failureOf gives a refusal its own status, an invalid *host.Error 422, and anything else 500.
func failureOf(err error) (int, failureJSON) {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status, failureJSON{refused.text, []diagnosticJSON{}}
	}
	status := http.StatusInternalServerError
	if failure, ok := errors.AsType[*host.Error](err); ok && failure.Invalid {
		status = http.StatusUnprocessableEntity
	}
	return status, failureJSON{err.Error(), diagnosticsOf(diag.At(diag.Span{}, err))}
}

type diagnosticJSON struct {
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Hint     string `json:"hint"`
	Node     string `json:"node"`
	// Key and Path are left for those who know the pipeline's text to set.
	Key  string `json:"key"`
	Path []any  `json:"path,omitempty"`
	File string `json:"file"`
	placeJSON
}

type placeJSON struct {
	Line   int  `json:"line,omitempty"`
	Column int  `json:"column,omitempty"`
	From   *int `json:"from,omitempty"`
	To     *int `json:"to,omitempty"`
}

func diagnosticsOf(problems diag.List) []diagnosticJSON {
	shown := make([]diagnosticJSON, len(problems))
	for i, d := range problems {
		shown[i] = diagnosticOf(d)
	}
	return shown
}

func diagnosticOf(d *diag.Diagnostic) diagnosticJSON {
	shown := diagnosticJSON{Severity: d.Severity.String(), Message: d.Message, Hint: d.Hint, Node: d.Node}
	if span := d.Span; span.Known() {
		line, column := span.Position()
		shown.File = span.Source.Name
		shown.placeJSON = placeJSON{line, column, new(utf16Offset(span.Source.Text, span.Start)), new(utf16Offset(span.Source.Text, span.End))}
	}
	return shown
}

// utf16Offset turns an offset in bytes into one as JavaScript counts.
func utf16Offset(text string, offset int) (units int) {
	for _, r := range text[:max(0, min(offset, len(text)))] {
		units += utf16.RuneLen(r)
	}
	return units
}
