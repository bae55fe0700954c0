package pipeline

import (
	"path"
	"strings"

	"github.com/weft/weft/host/internal/lake"
)

// Reaches reports whether the access may touch the table of a name, or what lies at its location, which has no links.
// Either may be "".
func (a Access) Reaches(name, location string) bool {
	switch {
	case name != "" && strings.EqualFold(a.Table, name):
		return true
	case a.Location == "" || location == "":
		return false
	case lake.Overlap(strings.ToLower(a.Location), strings.ToLower(location)):
		return true
	}
	pattern, steps := strings.Split(strings.ToLower(a.Location), "/"), strings.Split(strings.ToLower(location), "/")
	for i := range min(len(pattern), len(steps)) {
		if before, _, hasChoice := strings.Cut(pattern[i], "{"); hasChoice { // a choice may span folders
			matched, _ := path.Match(strings.ReplaceAll(before, "[!", "[^")+"*", steps[i])
			return matched
		} else if pattern[i] == "**" {
			return true
		} else if matched, _ := path.Match(strings.ReplaceAll(pattern[i], "[!", "[^"), steps[i]); !matched && pattern[i] != steps[i] {
			return false
		}
	}
	return true
}
