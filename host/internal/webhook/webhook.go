// Package webhook posts JSON to a URL that may be a secret.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Post sends the body, with a bearer key unless that is "". Its error holds neither the URL nor the answer's body, by
// which whoever edits a pipeline could read any server.
func Post(ctx context.Context, address, key string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	// A redirect would take the body, and perhaps the key, to a place that nobody chose.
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

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
