package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/access"
	"github.com/weft/weft/host/internal/config"
)

// request is a call of the API by someone whose token is valid.
type request struct {
	*http.Request
	// ctx names the caller as the actor, and ends with the request or its time limit.
	ctx    context.Context
	server *Server
	caller caller
	// workspace and config are read afresh for each request, so that they follow weft.toml.
	workspace *host.Workspace
	config    *config.Workspace
	// typing lets the request miss a pipeline file that is only seconds old.
	typing bool
}

// caller is the holder of a token.
type caller struct {
	name   string
	grants access.Grants
}

// can reports whether the caller has a role in a domain. The domain "" needs it in all of them.
func (r *request) can(role access.Role, domain string) bool {
	return r.caller.grants.Allow(role, domain)
}

// sees reports whether a list may hold something of a domain.
func (r *request) sees(domain string) bool { return r.can(viewer, domain) }

// need checks the caller's role in the domain of something that exists, such as `table "a.b"`. If they cannot even
// see the domain, the error is notFound(what), so that it does not tell what is there.
func (r *request) need(role access.Role, domain, what string) error {
	if !r.sees(domain) {
		return notFound(what)
	}
	return r.needRole(role, domain)
}

// needRole checks the caller's role in a domain that they named themselves.
func (r *request) needRole(role access.Role, domain string) error {
	switch {
	case r.can(role, domain):
		return nil
	case domain == "" || domain == allDomains:
		return refuse(http.StatusForbidden, "this needs the role %s in all domains", role)
	}
	return refuse(http.StatusForbidden, "this needs the role %s in the domain %q", role, domain)
}

// query returns a parameter of the URL, or "".
func (r *request) query(name string) string { return r.URL.Query().Get(name) }

// integer returns a parameter of the URL that is a whole number from 0 up, or fallback if it is absent.
func (r *request) integer(name string, fallback int64) (int64, error) {
	text := r.query(name)
	if text == "" {
		return fallback, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 0 {
		return 0, badRequest("%s must be a whole number from 0 up, not %q", name, text)
	}
	return number, nil
}

// limit returns the URL's limit, as checkLimit does.
func (r *request) limit() (int64, error) {
	asked, err := r.integer("limit", 0)
	if err != nil {
		return 0, err
	}
	return checkLimit(asked)
}

// checkLimit returns how many rows or entries to give. For 0 that is defaultRows.
func checkLimit(asked int64) (int64, error) {
	switch {
	case asked == 0:
		return defaultRows, nil
	case asked < 0 || asked > mostRows:
		return 0, badRequest("limit must be from 1 to %d, not %d", mostRows, asked)
	}
	return asked, nil
}

// decode reads the JSON body. An unknown member is an error, and a number in an `any` is a json.Number.
func (r *request) decode(into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			return badRequest("the body has more after its JSON value")
		}
	}
	return bodyError(err)
}

func bodyError(err error) error {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB", large.Limit>>20)
	} else if errors.Is(err, io.EOF) {
		return badRequest("this needs a body")
	}
	return badRequest("the body cannot be read: %v", err)
}

// list returns items that are [] in JSON, and not null, if there are none.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
