// Package discover drafts a pipeline for each table of a database, or each file of a folder.
package discover

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// Source is a table or a file, with what is known of it.
type Source struct {
	// Origin is a table's name or a path, as a pipeline spells it.
	Origin string
	// Name is for the target table, and no other source has it.
	Name string
	// Connection is "" for a file.
	Connection string
	Schema     vec.Schema
	Keys       []string
	// Watermark is a column that is safe to use as one. Candidate is one that is not, for the reason Doubt.
	Watermark, Candidate, Doubt string
}

// Sync says how the source's target is kept up to date.
func (s Source) Sync() table.Operation {
	switch {
	case len(s.Keys) > 0:
		return table.Merge
	case s.Watermark != "":
		return table.Append
	}
	return table.Overwrite
}

// Pipeline returns the text of a pipeline that loads the source into a table of a schema.
func (s Source) Pipeline(schema, domain string) string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	if domain != "" {
		line("domain = %s", quote(domain))
	}
	line("tags = [%s]\n\n[nodes.source]\ntype = \"source\"", quote(schema))
	if s.Connection != "" {
		line("connection = %s\ntable = %s", quote(s.Connection), quote(s.Origin))
	} else {
		line("path = %s", quote(s.Origin))
	}
	if s.Watermark != "" {
		line("# Only a change that also sets this column is seen, and no deletion.\nwatermark = { column = %s }", quote(s.Watermark))
	} else if s.Candidate != "" {
		line("# Every run reads all rows. This would read fewer, but %s:", s.Doubt)
		if len(s.Keys) == 0 {
			line(`# (it also needs sync = "append")`)
		}
		line("# watermark = { column = %s }", quote(s.Candidate))
	}
	if len(s.Schema) > 0 {
		line("schema = [")
		for _, field := range s.Schema {
			line("  %s,", quote(vec.QuoteName(field.Name)+" "+field.Type.SQL()))
		}
		line("]")
	}
	line("\n[nodes.target]\ntype = \"target\"\ninput = \"source\"\ntable = %s", quote(schema+"."+s.Name))
	if s.Sync() == table.Append {
		line("# There is no primary key, so a row that changes is added again. With natural_keys, a merge would replace it.")
	}
	line("sync = %s", quote(string(s.Sync())))
	if len(s.Keys) > 0 {
		keys := make([]string, len(s.Keys))
		for i, key := range s.Keys {
			keys[i] = quote(key)
		}
		line("natural_keys = [%s]", strings.Join(keys, ", "))
		if s.Watermark == "" {
			line("# Rows that are deleted at the source stay. Without a watermark, this marks them:\n# delete_missing = true")
		}
	}
	return out.String()
}

// quote spells a TOML string, on one line, in which no parameter or secret is filled in.
func quote(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "${", "$${") {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}

const maxName = 64

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// Plain returns a name of lower-case letters, digits and underscores, which may be empty.
func Plain(text string) string {
	words := strings.Fields(notInName.ReplaceAllString(strings.ToLower(text), " "))
	name := strings.Join(words, "_")
	return name[:min(len(name), maxName)]
}

// settleNames makes each Name plain. Those that then clash get a hash of their origin, which unlike a count does not
// pass to another source when more are found.
func settleNames(sources []Source) {
	plain, exact := map[string]int{}, map[string]int{}
	for _, s := range sources {
		plain[Plain(s.Name)]++
		exact[s.Name]++
	}
	for i, s := range sources {
		name := Plain(s.Name)
		if name == "" || (plain[name] > 1 && (name != s.Name || exact[name] > 1)) {
			sum := sha256.Sum256([]byte(s.Origin))
			name = strings.TrimPrefix(fmt.Sprintf("%s_%x", name, sum[:4]), "_")
		}
		sources[i].Name = name
	}
}
