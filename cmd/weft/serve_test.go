//go:build unix

package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// served is a weft serve on loopback, in a folder whose p.toml would run for hours.
type served struct {
	t          *testing.T
	command    *exec.Cmd
	log        *bytes.Buffer
	client     *http.Client
	url, token string
}

func startServing(t *testing.T, files map[string]string, args ...string) *served {
	t.Helper()
	s := &served{t: t, client: http.DefaultClient}
	s.command, s.log = endlessCommand(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	for name, text := range files {
		s.check(os.WriteFile(filepath.Join(s.command.Dir, name), []byte(text), 0o600))
	}
	stdout, err := s.command.StdoutPipe()
	s.check(err)
	s.check(s.command.Start())
	t.Cleanup(func() { _ = s.command.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	link := regexp.MustCompile(`^(https?://127\.0\.0\.1:\d+)/#token=(\w+)\n$`).FindStringSubmatch(line)
	if link == nil {
		t.Fatalf("printed %q", line)
	}
	s.url, s.token = link[1], link[2]
	return s
}

func (s *served) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *served) call(method, path, body string, status int) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	s.check(err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	response, err := s.client.Do(request)
	s.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if s.check(err); response.StatusCode != status {
		s.t.Fatalf("%s %s: got %d, want %d: %s", method, path, response.StatusCode, status, answer)
	}
	return string(answer)
}

func (s *served) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *served) stop(signal os.Signal) string {
	s.t.Helper()
	s.check(s.command.Process.Signal(signal))
	if err := s.command.Wait(); err != nil || strings.Contains(s.log.String(), s.token) {
		s.t.Fatalf("got %v, and the log\n%s", err, s.log)
	}
	return s.log.String()
}

func TestServeCancelsItsRunsWhenStopped(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		s := startServing(t, nil, "--grace", "0", "--log-level", "debug")
		s.call("GET", "/healthz", "", 200)
		s.call("POST", "/api/v1/runs", `{"file": "p.toml"}`, 202)
		s.await("a staged file", func() bool { return len(outputFiles(s.command)) > 0 })
		for line := range strings.Lines(s.stop(signal)) {
			if !json.Valid([]byte(line)) {
				t.Errorf("the log has the line %q", line)
			}
		}
		runs := exec.CommandContext(t.Context(), "weft", "runs")
		runs.Dir = s.command.Dir
		if listed, err := runs.Output(); !strings.Contains(string(listed), "cancelled") || len(outputFiles(s.command)) > 0 {
			t.Errorf("%v left %v, and the runs %s (%v)", signal, outputFiles(s.command), listed, err)
		}
	}
}

func TestServeFollowsSchedulesUnlessToldNotTo(t *testing.T) {
	files := map[string]string{"often.toml": `run_interval = "1 second"
[nodes]
a = { type = "source", path = "in.csv" }
out = { type = "target", input = "a", path = "out/copy.csv" }`}
	idle, busy := startServing(t, files, "--no-schedule"), startServing(t, files, "--log-format", "text")
	busy.await("a scheduled run", func() bool { return strings.Contains(busy.call("GET", "/api/v1/runs", "", 200), "succeeded") })
	if runs := idle.call("GET", "/api/v1/runs", "", 200); strings.Contains(runs, "often") {
		t.Errorf("--no-schedule ran %s", runs)
	}
	idle.stop(os.Interrupt)
	if log := busy.stop(os.Interrupt); !strings.Contains(log, "level=INFO msg=stopped") {
		t.Errorf("the log is %s", log)
	}
}

func TestServeReadsOnlyAllowedPaths(t *testing.T) {
	allowed, other := t.TempDir(), t.TempDir()
	files := map[string]string{}
	for name, folder := range map[string]string{"allowed.toml": allowed, "other.toml": other} {
		files[name] = "[nodes.a]\ntype = 'source'\npath = '" + filepath.Join(folder, "in.csv") + "'\n"
		if err := os.WriteFile(filepath.Join(folder, "in.csv"), []byte("id\n7\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := startServing(t, files, "--allow-path", allowed)
	if rows := s.call("GET", "/api/v1/pipeline/preview?file=allowed.toml", "", 200); !strings.Contains(rows, `[["7"]]`) {
		t.Errorf("got %s", rows)
	}
	s.call("GET", "/api/v1/pipeline/preview?file=other.toml", "", 422)
	s.stop(os.Interrupt)
}

func TestServeOverTLS(t *testing.T) {
	// This one only lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s := startServing(t, map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		".key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}, "--tls-cert", "cert.pem", "--tls-key", ".key.pem")
	if s.client = lender.Client(); !strings.HasPrefix(s.url, "https:") {
		t.Errorf("the link is %s", s.url)
	}
	s.call("GET", "/api/v1/session", "", 200)
	s.stop(os.Interrupt)
}

func TestServeWarnsBeyondLoopbackWithoutTLS(t *testing.T) {
	for _, c := range []struct {
		ip     net.IP
		secure *tls.Config
		warns  bool
	}{{net.IPv6loopback, nil, false}, {net.IPv4zero, nil, true}, {net.IPv4zero, &tls.Config{}, false}} {
		var log bytes.Buffer
		warnIfExposed(slog.New(slog.NewTextHandler(&log, nil)), &net.TCPAddr{IP: c.ip}, c.secure)
		if strings.Contains(log.String(), "without TLS") != c.warns {
			t.Errorf("%v logged %q", c, &log)
		}
	}
}
