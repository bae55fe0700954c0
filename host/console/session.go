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

// seenInfos describes the pipelines that the caller may see, but for those that are not TOML.
func (r *request) seenInfos() (infos []host.Info, err error) {
	files, err := r.workspace.Pipelines()
	for _, file := range files {
		if p, err := r.workspace.Load(file, host.Options{}); err == nil && r.sees(p.Info().Domain) {
			infos = append(infos, p.Info())
		}
	}
	return infos, err
}
