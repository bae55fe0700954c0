// Package launch knows when the process began. It imports only time, so it is initialised before nearly all the rest.
package launch

import "time"

var began = time.Now()

// Elapsed returns how long the process has run.
func Elapsed() time.Duration { return time.Since(began) }
