package config

import (
	"net/url"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

// OpenLineage says where the events of runs go. At least one of File and URL is set.
type OpenLineage struct {
	// File is an absolute path.
	File, URL, Key, Namespace string
	// Timeout bounds the sending of one event.
	Timeout time.Duration
}

func openLineageOption() plan.Option {
	return plan.Option{Name: "openlineage", Kind: plan.Table, Summary: "Where the OpenLineage events of runs go.", Fields: []plan.Option{
		{Name: "file", Summary: "A local file to which each event is appended, as a line of JSON."},
		{Name: "url", Summary: "Where each event is posted. Without a path it is /api/v1/lineage."},
		{Name: "api_key", Summary: "Sent to the url as a bearer token."},
		{Name: "namespace", Default: "weft", Summary: "The namespace of the jobs."},
		{Name: "timeout", Default: "5 seconds", Summary: "How long to wait for the url to take an event."},
	}}
}

// OpenLineage returns nil if no events are wanted. Only now are its secrets read.
func (w *Workspace) OpenLineage() (*OpenLineage, error) {
	table := w.file.Get("openlineage")
	if !table.IsSet() {
		return nil, nil
	}
	var problems diag.List
	if table = w.expander().value(table, &problems); len(problems) > 0 {
		return nil, problems
	}
	w.hideOpenLineage(table)
	o, problems := w.readOpenLineage(table, func(v plan.Value) bool { return v.IsSet() })
	return o, problems.Err()
}

// checkOpenLineage finds the errors that do not depend on a secret.
func (w *Workspace) checkOpenLineage() diag.List {
	table := w.file.Get("openlineage")
	if !table.IsSet() {
		return nil
	}
	_, problems := w.readOpenLineage(table, func(v plan.Value) bool { return v.IsSet() && !strings.Contains(v.String(), "${") })
	return problems
}

func (w *Workspace) hideOpenLineage(table plan.Value) {
	if key := table.Get("api_key").String(); !strings.Contains(key, "${") {
		w.Secrets.Add(key)
	}
	w.HideURL(table.Get("url").String())
}

func (w *Workspace) readOpenLineage(table plan.Value, judged func(plan.Value) bool) (o *OpenLineage, problems diag.List) {
	file, address, key, timeout := table.Get("file"), table.Get("url"), table.Get("api_key"), table.Get("timeout")
	o = &OpenLineage{Key: strings.TrimSpace(key.String()), Namespace: table.Get("namespace").String()}
	if !file.IsSet() && !address.IsSet() {
		problems.Add(diag.Errorf(table.KeySpan, `openlineage needs the key "file" or "url"`))
	} else if key.IsSet() && !address.IsSet() {
		problems.Add(diag.Errorf(key.KeySpan, `api_key needs the key "url"`))
	}
	if judged(file) {
		if o.File = w.Path(file.String()); strings.TrimSpace(file.String()) == "" || strings.Contains(file.String(), "://") {
			problems.Add(file.Errorf("file must be a local path"))
		}
	}
	if judged(address) {
		parsed, err := url.Parse(strings.TrimSpace(address.String()))
		switch {
		case err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
			problems.Add(address.Errorf("url must start with http:// or https://, and name a host"))
		case parsed.Path == "" || parsed.Path == "/":
			parsed.Path = "/api/v1/lineage"
			fallthrough
		default:
			o.URL = parsed.String()
		}
	}
	if judged(timeout) {
		var err error
		o.Timeout, err = ParseDuration(timeout.String())
		problems = append(problems, diag.At(timeout.Span, err)...)
	}
	if strings.TrimSpace(o.Namespace) == "" {
		problems.Add(table.Get("namespace").Errorf("namespace must not be empty"))
	}
	return o, problems
}
