package config

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/host/diag"
)

// Connections returns the names of the workspace's databases.
func (w *Workspace) Connections() (names []string) {
	for _, connection := range w.file.Get("connections").Items() {
		names = append(names, connection.Key)
	}
	return names
}

// Connection returns the URL of a database. Only now are its secrets read.
func (w *Workspace) Connection(name string) (string, error) {
	connection := w.file.Get("connections").Get(name)
	if !connection.IsSet() {
		hint := diag.Suggest(name, w.Connections())
		if !isNearMiss(hint) {
			hint = "declare it in " + WorkspaceFile + `, as [connections.NAME] with url = "..."`
		}
		return "", diag.Errorf(diag.Span{}, "unknown connection %q", name).WithHint(hint)
	}
	var problems diag.List
	address := w.expander().value(connection.Get("url"), &problems).String()
	w.HideURL(address)
	return address, problems.Err()
}

// These find a password also in a URL that does not parse.
var (
	userPassword   = regexp.MustCompile(`(?s)://[^:/]*:(.+)@`)
	optionPassword = regexp.MustCompile(`(?i)(?:password|pwd|token|secret)=([^&\s]+)`)
	wholeReference = regexp.MustCompile(`^\$\{[^}]*\}$`)
)

// HideURL makes the passwords in a URL secrets.
func (w *Workspace) HideURL(address string) {
	if parsed, err := url.Parse(address); err == nil && !strings.Contains(address, "${") {
		hidePasswords(parsed, w.Secrets)
	}
	for _, match := range append(optionPassword.FindAllStringSubmatch(address, -1), userPassword.FindStringSubmatch(address)) {
		if match != nil && !wholeReference.MatchString(match[1]) {
			w.Secrets.Add(match[1])
		}
	}
}
