package sparksql

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weft/weft/host/vec"
)

// Names returns what a schema's columns are called in SQL: their own names, as far as those are plain and distinct.
// A name depends only on its column and those before it. Each needs Quote, since it may be a keyword.
func Names(schema vec.Schema) []string {
	names, taken := make([]string, len(schema)), map[string]bool{}
	for i, field := range schema {
		base := cmp.Or(strings.TrimLeft(strings.Map(plainRune, field.Name), "_"), "c")
		name := base
		for n := i; taken[strings.ToLower(name)]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		names[i], taken[strings.ToLower(name)] = name, true
	}
	return names
}

func plainRune(r rune) rune {
	if ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') {
		return r
	}
	return '_'
}

// Quote returns a name as an identifier.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Columns returns Names, quoted.
func Columns(schema vec.Schema) []string {
	names := Names(schema)
	for i, name := range names {
		names[i] = Quote(name)
	}
	return names
}
