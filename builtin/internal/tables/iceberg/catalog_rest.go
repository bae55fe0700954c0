package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weft/weft/host/table"
)

// restCatalog speaks Iceberg's REST protocol. It takes no storage credentials or addresses from the server.
type restCatalog struct {
	address string
	id      identifier
	setting func(key string) string
	client  *http.Client
}

type object = map[string]any

func newRESTCatalog(address string, id identifier, setting func(string) string) (catalog, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("iceberg_catalog must be a URL with a host, and without a user or a query; use iceberg_token or iceberg_credential to sign in")
	}
	// A redirect would take the secrets elsewhere.
	client := &http.Client{Timeout: 2 * time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &restCatalog{strings.TrimSuffix(address, "/"), id, setting, client}, nil
}

// restSession is signed in for one operation, so that no token grows old.
type restSession struct {
	*restCatalog
	token                    string
	namespaces, tables, self string
}

func (c *restCatalog) connect(ctx context.Context) (*restSession, error) {
	s := &restSession{restCatalog: c, token: c.setting("iceberg_token")}
	if credential := c.setting("iceberg_credential"); credential != "" && s.token == "" {
		id, secret, _ := strings.Cut(credential, ":")
		form := url.Values{
			"grant_type": {"client_credentials"}, "client_id": {id}, "client_secret": {secret},
			"scope": {cmp.Or(c.setting("iceberg_scope"), "catalog")},
		}
		var granted struct {
			Token string `json:"access_token"`
		}
		if _, err := s.call(ctx, http.MethodPost, "/v1/oauth/tokens", form, &granted); err != nil {
			return nil, err
		}
		s.token = granted.Token
	}
	path := "/v1/config"
	if warehouse := c.setting("iceberg_catalog_name"); warehouse != "" {
		path += "?warehouse=" + url.QueryEscape(warehouse)
	}
	var config struct{ Defaults, Overrides map[string]string }
	if _, err := s.call(ctx, http.MethodGet, path, nil, &config); err != nil {
		return nil, err
	}
	s.namespaces = strings.TrimSuffix("/v1/"+cmp.Or(config.Overrides["prefix"], config.Defaults["prefix"]), "/") + "/namespaces"
	s.tables = s.namespaces + "/" + url.PathEscape(c.id.namespace) + "/tables"
	s.self = s.tables + "/" + url.PathEscape(c.id.name)
	return s, nil
}

// call sends a form or JSON, and returns the status, with an error unless it is a success.
func (s *restSession) call(ctx context.Context, method, path string, body, result any) (status int, err error) {
	var data []byte
	kind := "application/json"
	if form, ok := body.(url.Values); ok {
		data, kind = []byte(form.Encode()), "application/x-www-form-urlencoded"
	} else if body != nil {
		if data, err = json.Marshal(body); err != nil {
			return 0, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.address+path, bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", kind)
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, fmt.Errorf("the Iceberg catalog: %w", err)
	}
	defer response.Body.Close()
	data, err = io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	if err == nil && response.StatusCode/100 != 2 {
		err = errors.New(response.Status + s.reason(data))
	} else if err == nil && result != nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		err = fmt.Errorf("the Iceberg catalog: %s %s: %w", method, s.address+path, err)
	}
	return response.StatusCode, err
}

// reason returns the server's message without the secrets that it may repeat.
func (s *restSession) reason(body []byte) string {
	var failure struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &failure) != nil || failure.Error.Message == "" {
		return ""
	}
	message := failure.Error.Message
	_, secret, _ := strings.Cut(s.setting("iceberg_credential"), ":")
	for _, hidden := range []string{s.token, secret} {
		if hidden != "" {
			message = strings.ReplaceAll(message, hidden, "***")
		}
	}
	return fmt.Sprintf(": %.500s", message)
}

func (c *restCatalog) load(ctx context.Context) (*metadata, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	var loaded struct {
		File     string          `json:"metadata-location"`
		Metadata json.RawMessage `json:"metadata"`
	}
	status, err := s.call(ctx, http.MethodGet, s.self, nil, &loaded)
	if status == http.StatusNotFound {
		return nil, table.ErrNoTable
	}
	if err != nil {
		return nil, err
	}
	return parseMetadata(locationOf(loaded.File), loaded.Metadata)
}

func (c *restCatalog) swap(ctx context.Context, base, next *metadata) error {
	s, err := c.connect(ctx)
	if err != nil {
		return err
	}
	var status int
	if base == nil {
		status, err = s.stage(ctx, next)
	}
	if err == nil {
		status, err = s.call(ctx, http.MethodPost, s.self, object{
			"identifier":   object{"namespace": []string{c.id.namespace}, "name": c.id.name},
			"requirements": requirements(base), "updates": updates(base, next),
		}, nil)
	}
	if status == http.StatusConflict {
		return table.ErrConflict
	}
	return err
}

// stage announces a table that its first commit will create, and takes the id that the server gives it.
func (s *restSession) stage(ctx context.Context, next *metadata) (int, error) {
	// This fails if the namespace exists or the user may not create one. What follows fails if that matters.
	_, _ = s.call(ctx, http.MethodPost, s.namespaces, object{"namespace": []string{s.id.namespace}}, nil)
	var staged struct {
		Metadata struct {
			UUID string `json:"table-uuid"`
		}
	}
	status, err := s.call(ctx, http.MethodPost, s.tables, object{
		"name": s.id.name, "location": next.Location, "schema": next.schema(next.SchemaID),
		"partition-spec": next.spec(next.SpecID), "stage-create": true,
	}, &staged)
	next.UUID = cmp.Or(staged.Metadata.UUID, next.UUID)
	return status, err
}

func (c *restCatalog) drop(ctx context.Context) error {
	s, err := c.connect(ctx)
	if err == nil {
		_, err = s.call(ctx, http.MethodDelete, s.self, nil, nil)
	}
	return err
}
