package diag

import (
	"fmt"
	"strings"
)

const (
	maxSuggestedLength = 128
	maxListedChoices   = 12
)

// Suggest returns a hint for a name that is not among the choices: the nearest one if it is near, else the choices
// themselves if they are few, else "".
func Suggest(name string, choices []string) string {
	if nearest, ok := nearest(name, choices); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(choices) == 0 || len(choices) > maxListedChoices {
		return ""
	}
	return "the choices are " + strings.Join(choices, ", ")
}

func nearest(name string, choices []string) (string, bool) {
	typed := []rune(strings.ToLower(name))
	if len(typed) > maxSuggestedLength {
		return "", false
	}
	best, bestDistance, found := "", (len(typed)+1)/3+1, false
	for _, choice := range choices {
		if d := editDistance(typed, []rune(strings.ToLower(choice))); d < bestDistance {
			best, bestDistance, found = choice, d, true
		}
	}
	return best, found
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			current[j] = min(substitution, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
