package console

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// exposition is text in Prometheus's format. Its client library would slow the start of every command.
type exposition struct{ strings.Builder }

// family starts a metric, whose samples must follow at once.
func (x *exposition) family(name, kind, help string) {
	fmt.Fprintf(x, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

// sample takes labels as names and values in turn.
func (x *exposition) sample(name string, value float64, labels ...string) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+escape.Replace(strings.ToValidUTF8(pair[1], "\ufffd"))+`"`)
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(x, name, strconv.FormatFloat(value, 'f', -1, 64))
}

type requestKind struct {
	route  string
	status int
}

type requestSum struct {
	count int64
	took  time.Duration
}

// requestCounts sums the requests since the server started.
type requestCounts struct {
	mutex sync.Mutex
	sums  map[requestKind]requestSum
}

func (c *requestCounts) add(route string, status int, took time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.sums == nil {
		c.sums = map[requestKind]requestSum{}
	}
	kind := requestKind{route, status}
	c.sums[kind] = requestSum{c.sums[kind].count + 1, c.sums[kind].took + took}
}

func (c *requestCounts) expose(x *exposition) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	kinds := slices.SortedFunc(maps.Keys(c.sums), func(a, b requestKind) int {
		return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.status, b.status))
	})
	x.family("weft_http_requests_total", "counter", "Requests answered.")
	for _, kind := range kinds {
		x.sample("weft_http_requests_total", float64(c.sums[kind].count), "route", kind.route, "status", strconv.Itoa(kind.status))
	}
	x.family("weft_http_request_seconds_total", "counter", "Time spent on requests.")
	for _, kind := range kinds {
		x.sample("weft_http_request_seconds_total", c.sums[kind].took.Seconds(), "route", kind.route, "status", strconv.Itoa(kind.status))
	}
}

func (s *Server) serveMetrics(e *exchange, r *http.Request) {
	var x exposition
	_, err := s.call(e, r, route{role: viewer, handle: func(r *request) (any, error) {
		s.requests.expose(&x)
		exposeRuns(&x, r)
		return nil, nil
	}})
	if err != nil {
		e.fail(err)
		return
	}
	e.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(e, x.String()) // the client has gone
}

func serveHealth(e *exchange, _ *http.Request) {
	e.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(e, "ok\n") // the client has gone
}
