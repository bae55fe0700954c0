package console

import (
	"path/filepath"
	"slices"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/access"
)

func sessionRoutes() []route {
	return []route{{pattern: "GET /session", role: viewer, handle: getSession}}
}

type sessionJSON struct {
	Name      string        `json:"name"`
	Roles     access.Grants `json:"roles"`
	Workspace string        `json:"workspace"`
	Version   string        `json:"version"`
	TimeZone  string        `json:"time_zone"`
	Domains   []string      `json:"domains"`
	Tags      []string      `json:"tags"`
}

func getSession(r *request) (any, error) {
	infos, err := r.seenInfos()
	if err != nil {
		return nil, err
	}
	domains, tags := r.config.Domains(), []string{}
	for _, info := range infos {
		domains, tags = append(domains, info.Domain), append(tags, info.Tags...)
	}
	for _, grant := range r.caller.grants {
		domains = append(domains, grant.Domain)
	}
	domains = slices.DeleteFunc(domains, func(domain string) bool { return domain == allDomains || domain == "" || !r.sees(domain) })
	slices.Sort(domains)
	slices.Sort(tags)
	// A setting that cannot be read, such as a missing secret, is for the pipelines to report.
	_, zone, _ := r.config.Settings("")
	return sessionJSON{
		r.caller.name, r.caller.grants, filepath.Base(r.server.root), r.server.options.Version, zone.String(),
		slices.Compact(domains), slices.Compact(tags),
	}, nil
}

// seenInfos gives the name, domain and tags of each pipeline that the caller may see, but for those that are not TOML.
func (r *request) seenInfos() (infos []host.Info, err error) {
	all, err := r.allPipelines()
	for _, saved := range all {
		if p := saved.decoded; p != nil && r.sees(saved.domain()) {
			hide := p.Workspace.Secrets.Text
			info := host.Info{Name: hide(p.Name), Domain: hide(saved.domain())}
			for _, tag := range p.Tags {
				info.Tags = append(info.Tags, hide(tag))
			}
			infos = append(infos, info)
		}
	}
	return infos, err
}
