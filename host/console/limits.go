package console

import (
	"context"
	"net/http"
	"time"
)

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

// gate bounds the heavy requests that are served, and those that wait.
type gate struct{ admitted, served chan struct{} }

func newGate() gate {
	return gate{make(chan struct{}, mostHeavy+mostWaiting), make(chan struct{}, mostHeavy)}
}

func (g gate) enter(ctx context.Context) error {
	select {
	case g.admitted <- struct{}{}:
		select {
		case g.served <- struct{}{}:
			return nil
		case <-ctx.Done():
			<-g.admitted
		}
	default:
	}
	return refuse(http.StatusTooManyRequests, "the server is busy with other previews and reads: try again shortly")
}

func (g gate) leave() {
	<-g.served
	<-g.admitted
}
