package console

import (
	"slices"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/audit"
)

func auditRoutes() []route {
	return []route{{pattern: "GET /audit", role: viewer, handle: listAudit}}
}

type auditAnswer struct {
	Entries []host.AuditEntry `json:"entries"`
}

func listAudit(r *request) (_ any, err error) {
	filter := host.AuditFilter{Name: r.query("name"), Actor: r.query("actor"), Kinds: host.AuditKinds()}
	if filter.Limit, err = r.limit(); err != nil {
		return nil, err
	}
	if filter.Before, err = r.integer("before", 0); err != nil {
		return nil, err
	}
	if kind := r.query("kind"); kind != "" {
		if !slices.Contains(filter.Kinds, kind) {
			return nil, badRequest("the audit trail has no kind %q", kind)
		}
		filter.Kinds = []string{kind}
	}
	if !r.narrowAudit(&filter, r.query("domain")) {
		return auditAnswer{[]host.AuditEntry{}}, nil
	}
	if err := r.workspace.NoticeChanges(r.ctx); err != nil {
		r.server.log.Warn("the audit trail may lack the latest changes to files", "error", err.Error())
	}
	entries, err := r.workspace.Audit(r.ctx, filter)
	return auditAnswer{list(entries)}, err
}

// narrowAudit leaves what the caller may see, so that a page of entries is full. It reports whether that is anything.
func (r *request) narrowAudit(filter *host.AuditFilter, domain string) bool {
	if !r.can(admin, allDomains) {
		filter.Kinds = slices.DeleteFunc(filter.Kinds, func(kind string) bool { return kind == audit.Token })
	}
	if domain != "" {
		filter.Domains = []string{domain}
	} else if !r.sees(allDomains) {
		for _, grant := range r.caller.grants {
			filter.Domains = append(filter.Domains, grant.Domain)
		}
	}
	return len(filter.Kinds) > 0 && (domain == "" || r.sees(domain))
}
