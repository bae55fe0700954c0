package host

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/access"
)

// Token lets its holder use the API of weft serve.
type Token struct {
	// Name is the actor of what is done with it.
	Name string `json:"name"`
	// Role is "viewer", "editor" or "admin".
	Role string `json:"role"`
	// Domains are those in which it has the role. None, or "*", stands for all.
	Domains []string  `json:"domains"`
	Created time.Time `json:"created"`
	// Expires is zero for a token that does not.
	Expires time.Time `json:"expires,omitzero"`
}

// CreateToken stores a token, and returns its secret. Only a hash of that is kept.
func (w *Workspace) CreateToken(ctx context.Context, token Token) (secret string, err error) {
	grants, err := token.grants()
	if err = errors.Join(err, checkTokenName(token.Name)); err != nil {
		return "", invalid(err)
	}
	stored, secret := access.NewToken(token.Name, grants)
	if stored.Expires = token.Expires.UTC(); !stored.Expires.IsZero() && !stored.Expires.After(time.Now()) {
		return "", invalid(errors.New("the token would have expired already"))
	}
	err = w.withTables(ctx, func(t *tableWork) error {
		return w.auditToken(ctx, stored.Name, nil, auditedFields(stored), func() error {
			added, err := t.catalog.AddToken(ctx, stored)
			if err == nil && !added {
				return invalid(diag.Errorf(diag.Span{}, "there is already a token %q", token.Name).WithHint("revoke it first, or choose another name"))
			}
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

func checkTokenName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`).MatchString(name) {
		return fmt.Errorf("%q cannot name a token: a name is up to 64 letters, digits and _ . @ -, and starts with a letter or digit", name)
	}
	if slices.Contains([]string{access.StartName, "schedule", "scheduler"}, strings.ToLower(name)) {
		return fmt.Errorf("%q cannot name a token: it is kept for what weft serve does itself", name)
	}
	return nil
}

func (t Token) grants() (grants access.Grants, err error) {
	role, err := access.ParseRole(t.Role)
	if err != nil {
		return nil, err
	}
	domains := slices.Compact(slices.Sorted(slices.Values(t.Domains)))
	if slices.Contains(domains, "") {
		return nil, errors.New("a domain's name must not be empty")
	} else if len(domains) == 0 || slices.Contains(domains, access.AllDomains) {
		domains = []string{access.AllDomains}
	}
	for _, domain := range domains {
		grants = append(grants, access.Grant{Domain: domain, Role: role})
	}
	return grants, nil
}

func tokenOf(stored access.Token) Token {
	token := Token{Name: stored.Name, Created: stored.Created, Expires: stored.Expires}
	for _, grant := range stored.Grants {
		token.Role, token.Domains = string(grant.Role), append(token.Domains, grant.Domain)
	}
	return token
}

func auditedFields(token access.Token) map[string]string {
	fields := map[string]string{}
	for _, grant := range token.Grants {
		fields["role in "+grant.Domain] = string(grant.Role)
	}
	if !token.Expires.IsZero() {
		fields["expires"] = token.Expires.Format(time.RFC3339)
	}
	return fields
}

// Tokens returns the tokens by name, also those that have expired.
func (w *Workspace) Tokens(ctx context.Context) ([]Token, error) {
	tokens := []Token{}
	err := w.withTables(ctx, func(t *tableWork) error {
		stored, err := t.catalog.Tokens(ctx)
		for _, token := range stored {
			tokens = append(tokens, tokenOf(token))
		}
		return err
	})
	return tokens, err
}

// RevokeToken deletes a token. A running server refuses it from its next request on.
func (w *Workspace) RevokeToken(ctx context.Context, name string) error {
	return w.withTables(ctx, func(t *tableWork) error {
		stored, err := t.catalog.Tokens(ctx)
		if err != nil {
			return err
		}
		var names []string
		for _, token := range stored {
			if strings.EqualFold(token.Name, name) {
				return w.auditToken(ctx, token.Name, auditedFields(token), nil, func() error {
					_, err := t.catalog.DeleteToken(ctx, token.Name)
					return err
				})
			}
			names = append(names, token.Name)
		}
		return invalid(diag.Errorf(diag.Span{}, "there is no token %q", name).WithHint(diag.Suggest(name, names)))
	})
}
