package host

import (
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

// Error is everything that went wrong in one call.
type Error struct {
	// Invalid says that a pipeline or a request is wrong, and that this was found before anything was written.
	// Otherwise the work failed, was cancelled or ran out of time.
	Invalid     bool
	Diagnostics diag.List
}

func (e *Error) Error() string { return e.Diagnostics.Error() }

// Unwrap lets errors.Is and errors.As see each diagnostic and its cause.
func (e *Error) Unwrap() []error { return e.Diagnostics.Unwrap() }

// invalid returns err, which may be nil, as an invalid request.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Invalid: true, Diagnostics: config.Distinct(diag.At(diag.Span{}, err))}
}
