package cloud

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

func openGCS(ctx context.Context, name string, s settings) (*blob.Bucket, error) {
	client := &http.Client{}
	switch {
	case s("gcs_service_account") != "":
		account, err := google.JWTConfigFromJSON([]byte(s("gcs_service_account")), storage.DevstorageReadWriteScope)
		if err != nil {
			return nil, errors.New("gcs_service_account is not the JSON key of a service account")
		}
		client = account.Client(ctx)
	case s("gcs_access_token") != "":
		client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: s("gcs_access_token")}))
	case s.credentials() == ambient:
		var err error
		if client, err = google.DefaultClient(ctx, storage.DevstorageReadWriteScope); err != nil {
			return nil, err
		}
	case s.credentials() != anonymous:
		return nil, noCredentials("gcs_service_account or gcs_access_token")
	}
	// The client brings its own credentials, so the SDK must not look for any.
	options := []option.ClientOption{option.WithHTTPClient(client), option.WithoutAuthentication()}
	if endpoint := s("gcs_endpoint"); endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	service, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, err
	}
	return blob.NewBucket(gcsBucket{objects: service.Objects, name: name}), nil
}

// Without a bound an unreachable server would be tried for ever. Every request of ours is safe to repeat.
const gcsTries = 4

func gcsPauses() *gax.Backoff { return &gax.Backoff{Initial: 250 * time.Millisecond} }

// isPassing reports whether a request that failed may succeed if it is sent again.
func isPassing(err error) bool {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code == http.StatusRequestTimeout || refusal.Code == http.StatusTooManyRequests || refusal.Code >= 500
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal.Response.StatusCode >= 500
	}
	return err != nil && !errors.Is(err, context.Canceled)
}

func retried[T any](ctx context.Context, request func(...googleapi.CallOption) (T, error)) (T, error) {
	for try, pauses := 1, gcsPauses(); ; try++ {
		answer, err := request()
		if try == gcsTries || !isPassing(err) || gax.Sleep(ctx, pauses.Pause()) != nil {
			return answer, err
		}
	}
}
