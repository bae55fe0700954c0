package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// The ways to secure a connection to the mail server.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

// SMTP is the server that takes email for subscribers.
type SMTP struct {
	Server, TLS, User, Password, Sender string
	Port                                int
	// Secrets knows those that were read for it.
	Secrets *Redactor
}

func smtpOption() plan.Option {
	return plan.Option{Name: "smtp", Kind: plan.Table, Summary: "The server that takes email for subscribers.", Fields: []plan.Option{
		{Name: "server", Required: true, Summary: "Its host name."},
		{Name: "port", Kind: plan.Any, Summary: "By default 587 for starttls, 465 for tls and 25 for none."},
		{Name: "tls", Default: StartTLS, Choices: []string{StartTLS, ImplicitTLS, NoTLS}, Summary: "How the connection is secured."},
		{Name: "user", Summary: "The name to sign in with."},
		{Name: "password", Summary: "Its password, best written as ${env:NAME}."},
		{Name: "sender", Required: true, Summary: "The address that notices come from."},
	}}
}

// checkSMTP judges what is written out. Secrets are read only when there is something to send.
func (w *Workspace) checkSMTP() (problems diag.List) {
	table := w.file.Get("smtp")
	for _, member := range table.Items() {
		if !strings.Contains(member.String(), "${") {
			problems.Add(checkSMTPValue(member))
		}
	}
	if password := table.Get("password"); password.IsSet() && !table.Get("user").IsSet() {
		problems.Add(diag.Errorf(password.KeySpan, "a password needs a user"))
	}
	return problems
}

func checkSMTPValue(v plan.Value) error {
	switch text := v.String(); v.Key {
	case "server":
		if text == "" || strings.ContainsAny(text, "/@ \t\r\n") || strings.Count(text, ":") == 1 {
			return v.Errorf("server must be a host name alone, such as smtp.example.com").WithHint("the port has a key of its own")
		}
	case "port":
		if port := portOf(v); port < 1 || port > 65535 {
			return v.Errorf("port must be a number from 1 to 65535")
		}
	case "sender":
		return diag.At(v.Span, checkEmail(v.Key, text)).Err()
	}
	return nil
}

func portOf(v plan.Value) int {
	if number, ok := v.Data.(int64); ok {
		return int(number)
	}
	number, _ := strconv.Atoi(v.String())
	return number
}

// SMTP returns the mail server. Only now are its secrets read.
func (w *Workspace) SMTP() (SMTP, error) {
	if !w.file.Get("smtp").IsSet() {
		return SMTP{}, fmt.Errorf("%s names no mail server", WorkspaceFile)
	}
	e := w.expander()
	e.secrets = &Redactor{}
	var problems diag.List
	table := e.value(w.file.Get("smtp"), &problems)
	for _, member := range table.Items() {
		if len(problems) == 0 {
			problems.Add(checkSMTPValue(member))
		}
	}
	s := SMTP{
		Server: table.Get("server").String(), TLS: table.Get("tls").String(), Port: portOf(table.Get("port")), Secrets: e.secrets,
		User: table.Get("user").String(), Password: table.Get("password").String(), Sender: table.Get("sender").String(),
	}
	if s.Secrets.Add(s.Password); s.Port == 0 {
		s.Port = map[string]int{StartTLS: 587, ImplicitTLS: 465, NoTLS: 25}[s.TLS]
	}
	return s, problems.Err()
}
