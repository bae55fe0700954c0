package sparksql

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weft/weft/host/vec"
)

// longestName cuts the names that spell out a whole expression.
const longestName = 40

// Names returns what a schema's columns are called in SQL: their own names, as far as those are plain and distinct.
// A name depends only on its column and those before it. Each needs Quote, since it may be a keyword.
func Names(schema vec.Schema) []string {
	names, taken := make([]string, len(schema)), map[string]bool{}
	for i, field := range schema {
		base := strings.Join(strings.FieldsFunc(field.Name, isSeparator), "_")
		base = cmp.Or(base[:min(len(base), longestName)], "c")
		name := base
		for n := i; taken[strings.ToLower(name)]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		names[i], taken[strings.ToLower(name)] = name, true
	}
	return names
}

func isSeparator(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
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
