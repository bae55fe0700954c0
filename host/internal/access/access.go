// Package access says what the holder of a token may do.
package access

import (
	"fmt"
	"slices"
)

// Role is what may be done in a domain. Each includes those before it.
type Role string

// The roles.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
	Admin  Role = "admin"
)

// AllDomains stands for every domain, present and future.
const AllDomains = "*"

// rank is negative for what is no role.
func (r Role) rank() int { return slices.Index([]Role{Viewer, Editor, Admin}, r) }

// Includes reports whether r is at least the other role. What is no role includes none, and is included in none.
func (r Role) Includes(other Role) bool { return other.rank() >= 0 && r.rank() >= other.rank() }

// ParseRole returns the role of a name.
func ParseRole(name string) (Role, error) {
	if Role(name).rank() < 0 {
		return "", fmt.Errorf("there is no role %q: use viewer, editor or admin", name)
	}
	return Role(name), nil
}

// Grant is a role in one domain, or in AllDomains.
type Grant struct {
	Domain string `json:"domain"`
	Role   Role   `json:"role"`
}

// Grants are the roles of one token.
type Grants []Grant

// Allow reports whether the grants give a role in a domain. What has no domain needs the role in all of them.
func (g Grants) Allow(role Role, domain string) bool {
	return slices.ContainsFunc(g, func(held Grant) bool {
		return held.Role.Includes(role) && (held.Domain == AllDomains || held.Domain == domain && domain != "")
	})
}

// AllowSomewhere reports whether the grants give a role in any domain.
func (g Grants) AllowSomewhere(role Role) bool {
	return slices.ContainsFunc(g, func(held Grant) bool { return held.Role.Includes(role) })
}
