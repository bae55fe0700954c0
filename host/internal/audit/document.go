package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/lazy"
	"github.com/weft/weft/host/plan"
)

const mask = "***"

var (
	bareKey = lazy.Regexp(`^[A-Za-z0-9_-]+$`)
	// likeAnotherType matches a string that needs its quotes to be told from a number, a flag, a date or a list.
	likeAnotherType = lazy.Regexp(`^(?:|true|false|[+-]?(?:inf|nan)|[+-]?\d[\d_.:eExT+Z-]*|(?s:[\[{"].*))$`)
	secretKey       = lazy.Regexp(`(?i)(?:passw(?:or)?ds?|passphrase|pwd|secrets?|token|credential|^credentials|service.account|` +
		`(?:api|access|private|account|azure|secret|license|signing|encryption).?key|hook(?:.url)?|slack(?:.url)?|authorization|^pass|^auth)$`)
	// secretInText finds a URL's password, a credential in a URL or a connection string, and the path of a webhook.
	secretInText = lazy.Regexp(`(?i)://[^:/\s]*:(\S+)@|` +
		`(?:password|pwd|token|secret|signature|\bsig|(?:api|access|account).?key)=([^&;\s"']+)|` +
		`://(?:hooks\.[^/\s]+|[^/\s]*webhook[^/\s]*|\S+/webhooks?)/([^\s"']+)|\bbearer +([^\s"']{8,})`)
	reference      = lazy.Regexp(`\$\{([^}]*)\}`)
	onlyReferences = lazy.Regexp(`^(?:\$\{[^}]*\})+$`)
)

// FieldsOf returns a TOML document's values as they are written, each under its path, with secrets hidden. A list is
// one value unless it holds tables.
func FieldsOf(document plan.Value) []Field {
	f := flattener{secretParams: map[string]bool{}}
	// A parameter is secret if a secret is made of it, and so are those that it is made of in turn.
	for known := -1; known < len(f.secretParams); {
		known, f.fields = len(f.secretParams), nil
		for _, member := range document.Items() {
			f.add([]string{member.Key}, quoteKey(member.Key), member, false)
		}
	}
	return f.fields
}

type flattener struct {
	fields       []Field
	secretParams map[string]bool
}

func (f *flattener) add(path []string, name string, v plan.Value, secret bool) {
	secret = secret || f.isSecret(path)
	_, isTable := v.Data.(plan.Members)
	switch items := v.Items(); {
	case isTable && len(items) > 0:
		for _, member := range items {
			f.add(append(slices.Clip(path), member.Key), name+"."+quoteKey(member.Key), member, secret)
		}
	case slices.ContainsFunc(items, holdsTable):
		for i, item := range items {
			f.add(path, fmt.Sprintf("%s[%d]", name, i), item, secret)
		}
	default:
		written := Field{Name: name, Text: spell(v, func(text string) string { return text })}
		shown := spell(v, func(text string) string { return f.hide(text, secret) })
		if _, isFlag := v.Data.(bool); secret && !isFlag && !isTable && v.String() == "" && len(items) == 0 {
			shown = mask
		}
		f.fields = append(f.fields, written.showing(shown))
	}
}

func holdsTable(v plan.Value) bool {
	_, isTable := v.Data.(plan.Members)
	return isTable || slices.ContainsFunc(v.Items(), holdsTable)
}

func (f *flattener) isSecret(path []string) bool {
	last := path[len(path)-1]
	switch {
	case len(path) == 2 && path[0] == "params" && f.secretParams[last]:
		return true
	case len(path) == 2 && path[0] == "nodes":
		return false // a node's name
	case len(path) == 4 && path[0] == "nodes" && slices.Contains([]string{"rename", "types", "rules", "mapping"}, path[2]):
		return false // a column's or a rule's
	}
	return secretKey().MatchString(last)
}

func (f *flattener) hide(text string, secret bool) string {
	if secret {
		return f.hideAll(text)
	}
	if !strings.ContainsAny(text, ":= ") {
		return text
	}
	var shown strings.Builder
	from := 0
	for _, match := range secretInText().FindAllStringSubmatchIndex(text, -1) {
		start, end := max(match[2], match[4], match[6], match[8]), max(match[3], match[5], match[7], match[9])
		shown.WriteString(text[from:start] + f.hideAll(text[start:end]))
		from = end
	}
	return shown.String() + text[from:]
}

// hideAll shows a secret only if it is nothing but references.
func (f *flattener) hideAll(secret string) string {
	for _, match := range reference().FindAllStringSubmatch(secret, -1) {
		if !strings.Contains(match[1], ":") {
			f.secretParams[match[1]] = true
		}
	}
	if onlyReferences().MatchString(secret) {
		return secret
	}
	return mask
}

func quoteKey(key string) string {
	if bareKey().MatchString(key) {
		return key
	}
	return strconv.Quote(key)
}

// spell writes a value as TOML does, but a string without its quotes where that is plain.
func spell(v plan.Value, hide func(string) string) string {
	if text, isText := v.Data.(diag.Text); isText && !likeAnotherType().MatchString(text.Value) {
		return hide(text.Value)
	}
	return literal(v, hide)
}

func literal(v plan.Value, hide func(string) string) string {
	switch data := v.Data.(type) {
	case diag.Text:
		return strconv.Quote(hide(data.Value))
	case plan.Members:
		return "{}"
	case plan.List:
		items := make([]string, len(data))
		for i, item := range data {
			items[i] = literal(item, hide)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case bool, int64:
		return fmt.Sprint(data)
	}
	return v.Span.Source.Text[v.Span.Start:v.Span.End]
}
