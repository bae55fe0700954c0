package console

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets the pages use only what this server sends.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// checkSite refuses a request that another site's page could have made.
func (s *Server) checkSite(r *http.Request) error {
	if !s.servesHost(r.Host) {
		return refuse(http.StatusForbidden, "this server does not answer to the name %q: if it should, start it with --allow-host", r.Host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if !s.isOwnOrigin(origin, r.Host) {
			return refuse(http.StatusForbidden, "requests from the origin %q are refused", origin)
		}
	}
	return nil
}

// servesHost accepts any IP address, since DNS rebinding needs a name.
func (s *Server) servesHost(hostAndPort string) bool {
	name := hostName(hostAndPort)
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	return name != "" && slices.ContainsFunc(s.options.AllowHosts, func(allowed string) bool { return hostName(allowed) == name })
}

func hostName(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// isOwnOrigin also accepts an allowed host, since a proxy may send a Host of its own. The port must match.
func (s *Server) isOwnOrigin(origin, host string) bool {
	scheme, site, _ := strings.Cut(origin, "://")
	isSite := func(other string) bool { return strings.EqualFold(site, other) }
	return (scheme == "http" || scheme == "https") && (isSite(host) || slices.ContainsFunc(s.options.AllowHosts, isSite))
}
