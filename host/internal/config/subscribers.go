package config

import (
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"regexp"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// The outcomes that a subscriber may choose.
const (
	OnFailure      = "failure"
	OnSuccess      = "success"
	OnCancelled    = "cancelled"
	OnQuarantine   = "quarantine"
	OnSchemaChange = "schema_change"
)

const maxSubscribers = 50

// Subscriber is someone who is told how runs end.
type Subscriber struct {
	// Slack says that Address is a webhook's URL, and not an email address.
	Slack   bool
	Address string
	On      []string
	// Unreachable, if set, is a warning of why nothing can be sent. It does not stop the pipeline.
	Unreachable *diag.Diagnostic
	// Secrets are kept apart from the workspace's, where words such as "services" in a URL would blot out names.
	Secrets *Redactor
}

func subscribersOption() plan.Option {
	return plan.Option{Name: "subscribers", Kind: plan.Table, List: true, Summary: "Who is told how its runs end.", Fields: []plan.Option{
		{Name: "email", Summary: "An address, reached through [smtp] in weft.toml."},
		{Name: "slack", Summary: "The URL of a Slack webhook, best written as ${env:NAME}."},
		{
			Name: "on", List: true, Choices: []string{OnFailure, OnSuccess, OnCancelled, OnQuarantine, OnSchemaChange},
			Summary: "The outcomes to be told of; by default failure.",
		},
	}}
}

// readSubscribers takes the document as written, and checked. What it reads is not noted as used, so none of it is Portable.
func (p *Pipeline) readSubscribers(written, checked plan.Value) {
	if p.IsSent() {
		return
	}
	p.webhooks = writtenWebhooks(written)
	listed := checked.Get("subscribers")
	if len(listed.Items()) > maxSubscribers {
		p.Problems.Add(diag.Errorf(listed.KeySpan, "a pipeline may have at most %d subscribers", maxSubscribers))
		return
	}
	for _, table := range listed.Items() {
		e := p.Workspace.expander()
		e.secrets, e.bounds, e.references.used = &Redactor{}, p.Workspace.Bounds, nil
		_ = e.declare(checked.Get("params"), p.overrides) // its problems are known
		subscriber, err := p.subscriber(table, e)
		if err == nil {
			p.Subscribers = append(p.Subscribers, subscriber)
		} else if !errors.Is(err, errNoAddress) || !p.hasProblemWithin(table.Span) { // a misspelling is one error, not two
			p.Problems = append(p.Problems, diag.At(table.Span, err)...)
		}
	}
}

func (p *Pipeline) hasProblemWithin(span diag.Span) bool {
	for _, d := range p.Problems {
		if span.Start <= d.Span.Start && d.Span.Start < span.End {
			return true
		}
	}
	return false
}

var errNoAddress = errors.New("a subscriber needs either email or slack")

func (p *Pipeline) subscriber(table plan.Value, e *expander) (Subscriber, error) {
	s := Subscriber{Slack: table.Get("slack").IsSet(), On: []string{OnFailure}, Secrets: e.secrets}
	address := table.Get("email")
	switch {
	case s.Slack && address.IsSet():
		return s, table.Errorf("a subscriber cannot have both email and slack").WithHint("write a subscriber for each")
	case s.Slack:
		address = table.Get("slack")
	case !address.IsSet():
		return s, errNoAddress
	}
	if on := table.Get("on"); on.IsSet() {
		s.On = nil
		for _, outcome := range on.Items() {
			s.On = append(s.On, outcome.String())
		}
		if len(s.On) == 0 && !p.hasProblemWithin(on.Span) {
			return s, on.Errorf("on must not be empty")
		}
	}
	text, secret, err := e.text(address.Text())
	if err == nil {
		s.Address = strings.TrimSpace(text.Value)
		err = p.checkAddress(s)
	} else {
		secret = isAboutSecret(diag.At(address.Span, err)[0].Span)
	}
	switch {
	case err != nil && !secret:
		return s, diag.At(address.Span, err)
	case err != nil: // the fault is the machine's, and not the file's
		s.Unreachable = diag.Warningf(address.Span, "this subscriber cannot be told: %s", diag.At(address.Span, err)[0].Message)
	case !s.Slack && !p.Workspace.file.Get("smtp").IsSet():
		s.Unreachable = diag.Warningf(address.Span, "this subscriber cannot be told: %s names no mail server", WorkspaceFile).
			WithHint("add [smtp], with server and sender")
	}
	return s, nil
}

func isAboutSecret(span diag.Span) bool {
	text := written(plan.Value{Span: span})
	return strings.HasPrefix(text, "${env:") || strings.HasPrefix(text, "${file:")
}

// checkAddress never quotes the address.
func (p *Pipeline) checkAddress(s Subscriber) error {
	if !s.Slack {
		return checkEmail("email", s.Address)
	}
	s.Secrets.Add(s.Address)
	address, err := url.Parse(s.Address)
	if err != nil || address.Hostname() == "" || (address.Scheme != "https" && (address.Scheme != "http" || !isLoopback(address.Hostname()))) {
		return errors.New("slack must be a webhook's https:// URL; http:// is only for this machine")
	}
	const shortestToken = 16
	if token := address.Path[strings.LastIndexByte(address.Path, '/')+1:]; len(token) >= shortestToken {
		p.Workspace.Secrets.Add(token)
	}
	return nil
}

func checkEmail(key, address string) error {
	if _, err := mail.ParseAddress(address); err != nil || strings.ContainsAny(address, "\r\n") {
		return fmt.Errorf("%s must be one address, such as ops@example.com", key)
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// writtenWebhooks finds the URLs that are written out under subscribers, whatever the shape or the key.
func writtenWebhooks(document plan.Value) (found []diag.Span) {
	var visit func(plan.Value)
	visit = func(v plan.Value) {
		if text := v.String(); (v.Key == "slack" && text != "" && !strings.Contains(text, "${")) || strings.Contains(text, "://") {
			found = append(found, v.Span)
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	visit(document.Get("subscribers"))
	return found
}

// withoutWebhooks returns the file's text with those URLs starred. It moves no byte.
func (p *Pipeline) withoutWebhooks() string {
	text := []byte(p.source.Text)
	for _, span := range p.webhooks {
		starString(text, span)
	}
	return string(text)
}

// starString puts a string of stars in the place of one that is written at a span.
func starString(text []byte, span diag.Span) {
	if inner := span.End - span.Start - len(`""`); inner > 0 {
		copy(text[span.Start:span.End], `"`+strings.Repeat("*", inner)+`"`)
	}
}

// starWebhooks hides them in the lines that a syntax error would show.
func starWebhooks(err error) {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Span.Known() {
		d.Span.Source.Text = starSlack(d.Span.Source.Text)
	}
}

// starSlack goes by the looks of a text, which need not be TOML.
func starSlack(text string) string {
	starred := []byte(text)
	for _, match := range regexp.MustCompile(`slack\W*https?://([^\s"',}]+)`).FindAllStringSubmatchIndex(text, -1) {
		copy(starred[match[2]:match[3]], strings.Repeat("*", match[3]-match[2]))
	}
	return string(starred)
}
