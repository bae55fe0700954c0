package cloud

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

func openGCS(ctx context.Context, name string, s settings) (*blob.Bucket, error) {
	client := &http.Client{}
	switch {
	case s("gcs_service_account") != "":
		account, err := google.JWTConfigFromJSON([]byte(s("gcs_service_account")), storage.ScopeReadWrite)
		if err != nil {
			return nil, errors.New("gcs_service_account is not the JSON key of a service account")
		}
		client = account.Client(ctx)
	case s("gcs_access_token") != "":
		client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: s("gcs_access_token")}))
	case s.credentials() == ambient:
		var err error
		if client, err = google.DefaultClient(ctx, storage.ScopeReadWrite); err != nil {
			return nil, err
		}
	case s.credentials() != anonymous:
		return nil, noCredentials("gcs_service_account or gcs_access_token")
	}
	// The client brings its own credentials, so the SDK must not look for any.
	options := []option.ClientOption{option.WithHTTPClient(client), option.WithoutAuthentication(), storage.WithJSONReads()}
	if endpoint := s("gcs_endpoint"); endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	service, err := storage.NewClient(ctx, options...)
	if err != nil {
		return nil, err
	}
	// Without a bound the SDK retries an unreachable server for ever. Every write of ours is safe to repeat.
	service.SetRetry(storage.WithMaxAttempts(4), storage.WithPolicy(storage.RetryAlways))
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: service})
}

func isForbiddenByGCS(b *blob.Bucket, err error) bool {
	var refusal *googleapi.Error
	return b.ErrorAs(err, &refusal) && refusal.Code == http.StatusForbidden
}
