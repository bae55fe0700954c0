package console

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/internal/access"
)

// page asks for a path outside the API.
func (f *fixture) page(token, path string) reply {
	f.t.Helper()
	r := f.newRequest(token, "GET", "", nil)
	r.URL.Path = path
	return f.send(r)
}

func (r reply) holds(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%s lacks %s: %s", r.asked, text, r.body)
		}
	}
	return r
}

func (r reply) lacks(text string) reply {
	r.t.Helper()
	if strings.Contains(r.body, text) {
		r.t.Errorf("%s shows %s: %s", r.asked, text, r.body)
	}
	return r
}

func TestHostAndOrigin(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.AllowHosts = []string{"Weft.example"} })
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"localhost:8080", "", 200},
		{"[::1]:8080", "http://[::1]:8080", 200},
		{"weft.example:8443", "https://weft.example:8443", 200},
		{"127.0.0.1:8080", "https://weft.example", 200},
		{"localhost.other.example", "", 403},
		{"127.0.0.1.other.example", "", 403},
		{"weft.example.other.example", "", 403},
		{"other.example", "http://other.example", 403},
		{"localhost:8080", "http://localhost:3000", 403},
		{"localhost:8080", "https://weft.example:3000", 403},
		{"localhost:8080", "null", 403},
	} {
		for _, path := range []string{"/", "/healthz", "/metrics", apiPrefix + "/session"} {
			r := f.newRequest(f.admin, "GET", "", nil)
			if r.URL.Path, r.Host = path, c.host; c.origin != "" {
				r.Header.Set("Origin", c.origin)
			}
			if got := f.send(r); got.status != c.status || got.header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s with %+v: got %d, %v", path, c, got.status, got.header)
			}
		}
	}
}

func TestPagesAndHealthNeedNoToken(t *testing.T) {
	f := newFixture(t)
	f.page("", "/healthz").want(200)
	policy := f.page("", "/").want(200).header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'; script-src 'self';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	script := f.page("", "/app.js").want(200)
	again := f.newRequest("", "GET", "", nil)
	again.URL.Path = "/app.js"
	again.Header.Set("If-None-Match", script.header.Get("ETag"))
	f.send(again).want(304)
	for _, path := range []string{"/weft.toml", "/data/orders.csv", "/../console.go"} {
		f.page(f.admin, path).want(404)
	}
	f.page("", "/metrics").want(401)
	f.call("", "GET", "/nothing", nil).want(401)
	f.call(f.admin, "PATCH", "/session", nil).want(404).holds("there is no route PATCH")
}

func TestTokensEndAtOnce(t *testing.T) {
	f := newFixture(t)
	secret, err := f.workspace().CreateToken(t.Context(), host.Token{Name: "ci", Role: "editor", Domains: []string{"hr"}})
	f.check(err)
	f.call(secret, "GET", "/session", nil).want(200).
		holds(`"name":"ci"`, `"roles":[{"domain":"hr","role":"editor"}]`, `"domains":["hr"]`, `"tags":["staff"]`)
	files, _ := filepath.Glob(filepath.Join(f.root, ".weft", "catalog.db*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds the token", file)
		}
	}
	stored, err := f.server.keys.current().Tokens(t.Context())
	f.check(err)
	f.call(stored[0].Hash, "GET", "/session", nil).want(401)
	f.check(f.workspace().RevokeToken(t.Context(), "CI"))
	f.call(secret, "GET", "/session", nil).want(401)

	expired, secret := access.NewToken("old", stored[0].Grants)
	expired.Expires = time.Now().Add(-time.Second)
	_, err = f.server.keys.current().AddToken(t.Context(), expired)
	f.check(err)
	f.call(secret, "GET", "/session", nil).want(401)
}

func TestSettingsAreFollowed(t *testing.T) {
	f := newFixture(t)
	reader := f.token(viewer)
	f.write("weft.toml", "[config]\ntime_zone = \"Asia/Tokyo\"\n[domains.legal]\n")
	f.call(reader, "GET", "/session", nil).want(200).holds(`"time_zone":"Asia/Tokyo"`, `"domains":["default","hr","legal","sales"]`)
	f.write("weft.toml", "warehous = 1\n[connections.erp]\nurl = \"postgres://etl:hunter2@db/erp\"\n")
	f.call(f.admin, "GET", "/session", nil).want(503).holds("warehous").lacks("hunter2")
	f.call(reader, "GET", "/session", nil).want(503).lacks("warehous")
	f.call("", "GET", "/session", nil).want(401)
	f.write("weft.toml", "[config]\ntime_zone = \"${env:WEFT_TEST_UNSET}\"\n")
	f.call(reader, "GET", "/session", nil).want(200)
}

func TestBodiesAreChecked(t *testing.T) {
	f := newFixture(t)
	f.server.addRoute(route{pattern: "POST /echo", role: viewer, handle: func(r *request) (any, error) {
		var body struct{ Text string }
		return &body, r.decode(&body)
	}})
	for body, status := range map[string]int{
		`{"text": "a"}`: 200, `{"txet": "a"}`: 400, `{"text": 1}`: 400, `{} {}`: 400, `{`: 400, ``: 400,
		strings.Repeat("[", 100_000): 400, `{"text": "` + strings.Repeat("a", mostBodyBytes) + `"}`: 413,
	} {
		// The length is stated for one reader, and unknown for the other.
		for _, content := range []io.Reader{strings.NewReader(body), io.MultiReader(strings.NewReader(body))} {
			r, got := httptest.NewRequest("POST", f.url+apiPrefix+"/echo", content), httptest.NewRecorder()
			r.Header = http.Header{"Authorization": {"bearer " + f.admin}, "Content-Type": {"application/json; charset=utf-8"}}
			if f.server.ServeHTTP(got, r); got.Code != status {
				t.Errorf("%.20s: got %d, want %d: %s", body, got.Code, status, got.Body)
			}
		}
	}
}

func TestHeavyRequestsTakeTurns(t *testing.T) {
	f := newFixture(t)
	release := make(chan struct{})
	f.server.addRoute(route{pattern: "GET /slow", role: viewer, heavy: true, handle: func(r *request) (any, error) {
		select {
		case <-release:
			return nil, nil
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}})
	var callers sync.WaitGroup
	for range mostHeavy + mostWaiting {
		callers.Go(func() {
			if got := f.call(f.admin, "GET", "/slow", nil); got.status != 200 {
				t.Errorf("got %d: %s", got.status, got.body)
			}
		})
	}
	for deadline := time.Now().Add(requestTime); len(f.server.heavy.admitted) < mostHeavy+mostWaiting && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	f.call(f.admin, "GET", "/slow", nil).want(429)
	f.call(f.admin, "GET", "/session", nil).want(200)
	close(release)
	callers.Wait()
	f.call(f.admin, "GET", "/slow", nil).want(200)
}

func TestARequestRunsOutOfTime(t *testing.T) {
	f := newFixture(t)
	f.server.requestTime = time.Millisecond
	f.server.addRoute(route{pattern: "GET /endless", role: viewer, handle: func(r *request) (any, error) {
		<-r.ctx.Done()
		return nil, r.ctx.Err()
	}})
	f.call(f.admin, "GET", "/endless", nil).want(504).holds("longer than 1ms")
}

func TestAPanicIsLoggedAndTokensAreNot(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	f := newFixture(t, func(o *Options) {
		o.Log = slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	f.server.addRoute(route{pattern: "GET /bug", role: viewer, heavy: true, handle: func(*request) (any, error) { panic("a slip") }})
	for range mostHeavy + 1 {
		f.call(f.admin, "GET", "/bug", nil).want(500).lacks("a slip")
	}
	f.call("", "GET", "/tables/"+f.admin+"?token="+f.admin, nil).want(401)
	f.call(f.admin, "GET", "/session", nil).want(200)
	logged, err := os.ReadFile(log.Name())
	f.check(err)
	reply{t: t, asked: "the log", body: string(logged)}.lacks(f.admin).
		holds(`"panic":"a slip"`, `"route":"GET /api/v1/tables/{name}","status":401`, `"actor":"console"`)
}
