package openlineage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/weft/weft/host/internal/config"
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if to.Key != "" {
		request.Header.Set("Authorization", "Bearer "+to.Key)
	}
	// A redirect would take the event, and perhaps the key, to a place that nobody chose.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status/100 != 2 {
		return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
	return nil
}

// withoutURL drops the URL from an error, since its path or query may be a credential.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
