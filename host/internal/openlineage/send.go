package openlineage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/webhook"
)

// Send gives an event to the file and to the URL, and returns what went wrong with each.
func Send(ctx context.Context, to *config.OpenLineage, event Event) (failures []error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		return []error{err}
	}
	if to.File != "" {
		if err := appendLine(to.File, line.Bytes()); err != nil {
			failures = append(failures, fmt.Errorf("was not written: %w", err))
		}
	}
	if to.URL != "" {
		if err := post(ctx, to, line.Bytes()); err != nil {
			failures = append(failures, fmt.Errorf("was not sent: %w", err))
		}
	}
	return failures
}

// appendLine makes one write to a file opened for appending, so that the lines of several processes do not mix.
func appendLine(path string, line []byte) error {
	if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode()&os.ModeNamedPipe != 0) {
		return fmt.Errorf("%s is not a file", path) // opening a pipe that nobody reads would never end
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { //nolint:gosec // the umask decides, as for a target's file
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666) //nolint:gosec // likewise
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

func post(ctx context.Context, to *config.OpenLineage, body []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, to.Timeout, fmt.Errorf("the server did not answer within %s", to.Timeout))
	defer cancel()
	return webhook.Post(ctx, to.URL, to.Key, body)
}
