package process

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = time.Second
	// maxListed is how many ports an error spells out, before it writes runs of them as ranges.
	maxListed = 200
)

// ports is where children may listen, and how often to look for room there.
type ports struct{ first, last, tries int }

// portError is why a port cannot be used.
type portError string

func (e portError) Error() string { return string(e) }

// portsError lists each port that was tried, and why it failed.
type portsError struct {
	ports
	failures map[int]string
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// find calls start with a free port. Each try looks through the whole range, and the pause between tries doubles.
func (p ports) find(ctx context.Context, start func(port int) (*child, error)) (*child, error) {
	failures, pause := map[int]string{}, firstPause
	for try := 1; ; try++ {
		if port := p.free(failures); port != 0 {
			started, err := start(port)
			taken, isTaken := errors.AsType[portError](err)
			if !isTaken {
				return started, err
			}
			failures[port] = string(taken)
		}
		if try >= p.tries {
			return nil, &portsError{p, failures}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		}
	}
}

// free returns a port that can be bound now, or 0. It begins anywhere, so that children that start together differ.
func (p ports) free(failures map[int]string) int {
	count := p.last - p.first + 1
	for i, from := 0, rand.IntN(count); i < count; i++ {
		port := p.first + (from+i)%count
		listener, err := net.Listen("tcp4", loopback(port))
		if err == nil {
			listener.Close()
			return port
		}
		if cause, ok := errors.AsType[*os.SyscallError](err); ok {
			err = cause.Err
		}
		failures[port] = err.Error()
	}
	return 0
}

func (e *portsError) Error() string {
	var text strings.Builder
	tries := strconv.Itoa(e.tries) + " tries"
	if e.tries == 1 {
		tries = "1 try"
	}
	fmt.Fprintf(&text, "it found no port to listen on at 127.0.0.1 in %s (dt_socket_max_tries); "+
		"free one of dt_socket_port_range, which is %d : %d, or widen it", tries, e.first, e.last)
	tried := slices.Sorted(maps.Keys(e.failures))
	for len(tried) > 0 {
		why, alike := e.failures[tried[0]], 1
		for alike < len(tried) && tried[alike] == tried[0]+alike && e.failures[tried[alike]] == why {
			alike++
		}
		listed := strings.ReplaceAll(strings.Trim(fmt.Sprint(tried[:alike]), "[]"), " ", ", ")
		if len(e.failures) > maxListed && alike > 2 {
			listed = fmt.Sprintf("%d to %d", tried[0], tried[alike-1])
		}
		fmt.Fprintf(&text, "\n  port %s: %s", listed, why)
		tried = tried[alike:]
	}
	return text.String()
}
