package console

import "time"

// The limits of a request, which docs/serve.md states.
const (
	defaultRows = 100
	mostRows    = 1000
	// mostRowBytes bounds the text of the rows in one answer.
	mostRowBytes    = 16 << 20
	mostBodyBytes   = 4 << 20
	mostModuleBytes = 64 << 20
	// mostHeavy requests are served at once, and mostWaiting more wait their turn.
	mostHeavy   = 4
	mostWaiting = 32
	requestTime = time.Minute
)
