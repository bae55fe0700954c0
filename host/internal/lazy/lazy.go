// Package lazy puts off work that would otherwise be done at every start.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern when it is first used.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
