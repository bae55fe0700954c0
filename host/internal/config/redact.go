package config

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/weft/weft/host/diag"
)

const (
	mask = "***"
	// fragmentBytes is the length from which part of a secret is hidden too, since messages cut long values short.
	fragmentBytes = 8
	// A secret below wordBytes is hidden only where it stands alone, or it would riddle every message.
	wordBytes = 4
)

// Redactor hides the values of secrets in text meant for people. It is safe for concurrent use.
type Redactor struct {
	mu        sync.RWMutex
	forms     []string
	fragments map[string]bool
	places    []diag.Span
}

// Add makes a value secret, as it is and as messages and URLs escape it.
func (r *Redactor) Add(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	quoted := strconv.Quote(value)
	for _, form := range []string{
		value, strings.TrimSpace(value), quoted[1 : len(quoted)-1], url.QueryEscape(value), url.PathEscape(value),
		strings.ReplaceAll(value, "'", `\'`), strings.ReplaceAll(value, "'", "''"),
	} {
		if form = foldASCII(form); strings.TrimSpace(form) != "" && !slices.Contains(r.forms, form) {
			r.addForm(form)
		}
	}
}

func (r *Redactor) addForm(form string) {
	if r.forms = append(r.forms, form); r.fragments == nil {
		r.fragments = map[string]bool{}
	}
	for i := 0; i+fragmentBytes <= len(form); i++ {
		r.fragments[form[i:i+fragmentBytes]] = true
	}
}

func (r *Redactor) addPlace(span diag.Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.places = append(r.places, span)
}

// Covers reports whether a secret was put in anywhere within a span.
func (r *Redactor) Covers(span diag.Span) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.ContainsFunc(r.places, func(place diag.Span) bool {
		return place.Source == span.Source && span.Start < place.End && place.Start < max(span.End, span.Start+1)
	})
}

// Text returns text with every secret replaced by asterisks.
func (r *Redactor) Text(text string) string { return r.redact(text, false) }

// Diagnostics returns copies of the diagnostics without secrets. One that held a secret loses its cause too.
func (r *Redactor) Diagnostics(list diag.List) diag.List {
	out := make(diag.List, len(list))
	for i, d := range list {
		// A message about the very place of a secret may quote one word of it, as a parser saw it.
		clean, words := *d, r.Covers(d.Span)
		clean.Message, clean.Hint = r.redact(d.Message, words), r.redact(d.Hint, words)
		if clean.Message != d.Message || (d.Cause != nil && r.Text(d.Cause.Error()) != d.Cause.Error()) {
			clean.Cause = nil
		}
		out[i] = &clean
	}
	return out
}

func (r *Redactor) redact(text string, words bool) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if len(r.forms) == 0 {
		return text
	}
	folded, hidden := foldASCII(text), make([]bool, len(text))
	r.markFragments(hidden, folded)
	for _, form := range r.forms {
		markWhole(hidden, folded, form, len(form) < wordBytes)
		if words {
			for word := range strings.FieldsFuncSeq(form, func(r rune) bool { return !isWordRune(r) }) {
				markWhole(hidden, folded, word, true)
			}
		}
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(mask)
		}
	}
	return strings.ToValidUTF8(out.String(), "")
}

func markWhole(hidden []bool, text, secret string, alone bool) {
	inWord := func(at int) bool { return at >= 0 && at < len(text) && isWordRune(rune(text[at])) }
	for from := 0; ; {
		n := strings.Index(text[from:], secret)
		if n < 0 {
			return
		}
		start, end := from+n, from+n+len(secret)
		if !alone || (!inWord(start-1) && !inWord(end)) {
			mark(hidden[start:end])
		}
		from = end
	}
}

func (r *Redactor) markFragments(hidden []bool, text string) {
	for i := 0; i+fragmentBytes <= len(text); i++ {
		if r.fragments[text[i:i+fragmentBytes]] {
			mark(hidden[i : i+fragmentBytes])
		}
	}
}

func mark(hidden []bool) {
	for i := range hidden {
		hidden[i] = true
	}
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// foldASCII lowers letters without moving any byte.
func foldASCII(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// writtenPassword finds a password in a URL, or a credential after its key, even on a line that is not TOML.
var writtenPassword = regexp.MustCompile(`://[^:/\s]*:(.+)@|(?i:password|pwd|token|secret|access.key|account.key)[\w."']*[ \t]*=[ \t]*["']?([^&\s"']+)`)

// starPasswords hides the passwords that are written out in a file, and moves no byte.
func starPasswords(text string) string {
	starred := []byte(text)
	for _, match := range writtenPassword.FindAllStringSubmatchIndex(text, -1) {
		if start, end := max(match[2], match[4]), max(match[3], match[5]); !wholeReference.MatchString(text[start:end]) {
			copy(starred[start:end], strings.Repeat("*", end-start))
		}
	}
	return string(starred)
}
