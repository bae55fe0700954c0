package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/abi"
)

const (
	maxMessageBytes = 4000
	maxLogEntries   = 1000
)

// presentable makes an extension's text fit for a terminal or a log: no secret, no control code, and not too long.
func (e *extension) presentable(text string) string {
	// The first cut bounds the search, and is long enough that no piece of a secret at its end is shown.
	text = e.secrets.Text(text[:min(len(text), 16*maxMessageBytes)])
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(text))
}

// clean returns an error of a runtime as one that may be shown. It wraps nothing that could hold a secret.
func (e *extension) clean(err error) error {
	text := e.presentable(err.Error())
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			return &stoppedError{text, cause}
		}
	}
	return errors.New(text)
}

type stoppedError struct {
	text  string
	cause error
}

func (e *stoppedError) Error() string { return e.text }

func (e *stoppedError) Unwrap() error { return e.cause }

func (e *extension) record(node string, entry abi.Log) {
	e.mutex.Lock()
	e.logged++
	count := e.logged
	e.mutex.Unlock()
	switch {
	case e.log == nil || count > maxLogEntries+1:
		return
	case count > maxLogEntries:
		entry = abi.Log{Level: abi.LevelWarning, Text: fmt.Sprintf("after %d entries, the rest of its log is left out", maxLogEntries)}
	default:
		entry = abi.Log{Level: min(entry.Level, abi.LevelError), Text: e.presentable(entry.Text)}
	}
	e.log(e.Name, node, entry)
}
