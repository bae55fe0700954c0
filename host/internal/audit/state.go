package audit

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/catalog"
)

// The kinds of things that the trail is about.
const (
	Pipeline  = "pipeline"
	Table     = "table"
	Extension = "extension"
	Grant     = "grant"
	Token     = "token"
)

// Kinds lists them.
func Kinds() []string { return []string{Pipeline, Table, Extension, Grant, Token} }

// State is a thing at one moment. It has no fields if the thing does not exist.
type State struct {
	Name   string  `json:"name"`
	Domain string  `json:"domain,omitempty"`
	File   string  `json:"file,omitempty"`
	Fields []Field `json:"fields"`
}

// Field is a value that is set.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Check is set if Text hides something. It tells that a secret has changed, and is too short to tell what it is.
	Check string `json:"check,omitempty"`
}

func (f Field) check() string {
	if f.Check != "" {
		return f.Check
	}
	return fmt.Sprintf("%.2x", sha256.Sum256([]byte(f.Name+"\x00"+f.Text)))
}

// showing returns the field with a text in which more may be hidden.
func (f Field) showing(text string) Field {
	if text != f.Text {
		f.Text, f.Check = text, f.check()
	}
	return f
}

// same holds also if only one of the two knew of a secret.
func (f Field) same(other Field) bool {
	if f.Check == "" && other.Check == "" {
		return f.Text == other.Text
	}
	return f.check() == other.check()
}

// StateOf returns the state of a thing with some fields.
func StateOf(name, domain string, fields map[string]string) State {
	s := State{Name: name, Domain: domain}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		s.Set(field, fields[field])
	}
	return s
}

// Set adds a field, unless its text is empty.
func (s *State) Set(name, text string) {
	if text != "" {
		s.Fields = append(s.Fields, Field{Name: name, Text: text})
	}
}

func (s State) hiding(hide func(string) string) State {
	s.Name, s.Domain, s.Fields = hide(s.Name), hide(s.Domain), slices.Clone(s.Fields)
	for i, field := range s.Fields {
		s.Fields[i] = field.showing(hide(field.Text))
	}
	return s
}

// Change is a thing before and after.
type Change struct {
	Kind          string
	Before, After State
	// RunID names the run that made it, if one did.
	RunID string
}

// entries returns one for each field that differs, without an actor.
func (c Change) entries() (entries []catalog.AuditEntry) {
	about := c.After
	if len(about.Fields) == 0 {
		about = c.Before
	}
	add := func(action, field, before, after string) {
		e := catalog.AuditEntry{
			Action: action, Kind: c.Kind, Name: about.Name, Domain: about.Domain, File: about.File, RunID: c.RunID,
			Field: field, Old: before, New: after,
		}
		if domain, isGrant := strings.CutPrefix(field, grantPrefix); isGrant && c.Kind == Extension {
			e.Kind, e.Domain, e.Field = Grant, domain, "domain"
		} else if field == "domain" && c.Before.Domain != about.Domain {
			e.LeftDomain = c.Before.Domain
		}
		entries = append(entries, e)
	}
	left := make(map[string]Field, len(c.Before.Fields))
	for _, field := range c.Before.Fields {
		left[field.Name] = field
	}
	for _, field := range c.After.Fields {
		if old, existed := left[field.Name]; !existed {
			add("create", field.Name, "", field.Text)
		} else if !old.same(field) {
			add("update", field.Name, old.Text, field.Text)
		}
		delete(left, field.Name)
	}
	for _, field := range c.Before.Fields {
		if _, gone := left[field.Name]; gone {
			add("delete", field.Name, field.Text, "")
		}
	}
	return entries
}

// grantPrefix starts the fields of an extension that stand for its grants.
const grantPrefix = "grants."

// SetGrant adds a grant to an extension's state. Its changes are entries of the kind Grant.
func (s *State) SetGrant(domain string) { s.Set(grantPrefix+domain, domain) }
