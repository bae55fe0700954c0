package config

import (
	"net/url"
	"time"

	"github.com/weft/weft/host/diag"
)

// readCatalog sets Catalog, and makes its password a secret.
func (w *Workspace) readCatalog() (problems diag.List) {
	written := w.expander().value(w.file.Get("catalog"), &problems)
	if len(problems) > 0 || !written.IsSet() {
		return problems
	}
	address, err := url.Parse(written.String())
	if err != nil || (address.Scheme != "postgres" && address.Scheme != "postgresql") || address.Opaque != "" || address.Fragment != "" {
		// The error has no place, since it would show the line, and in a bad URL nobody can tell which part is the password.
		return diag.List{diag.Errorf(diag.Span{}, "catalog in %s is not a PostgreSQL URL", WorkspaceFile).
			WithHint("write postgres://user:password@host/database, with a password's punctuation percent-encoded")}
	}
	hidePasswords(address, w.Secrets)
	w.Catalog = written.String()
	return nil
}

func hidePasswords(address *url.URL, secrets *Redactor) {
	password, _ := address.User.Password()
	for _, secret := range []string{password, address.Query().Get("password"), address.Query().Get("sslpassword")} {
		secrets.Add(secret)
	}
}

// Settings returns what a pipeline of a domain starts with, for work on tables that no pipeline does.
func (w *Workspace) Settings(domain string) (Settings, *time.Location, error) {
	p := &Pipeline{Workspace: w, Settings: DefaultSettings()}
	p.configure(w.file.Get("config"), w.expander())
	p.configure(w.file.Get("domains").Get(domain).Get("config"), w.expander())
	zone, _ := ParseZone(p.Settings["time_zone"].String()) // checked when it was set
	return p.Settings, zone, p.Problems.Err()
}
