//go:build unix

// Package postgrestest starts a real PostgreSQL server on loopback for a test.
package postgrestest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Password is that of the server's one user, "weft".
const Password = "loopback-only"

// Server is a running server with an empty database.
type Server struct {
	// URL holds the user and the password, and ends in a query.
	URL string
}

// Start runs a server until the test ends. Settings are such as "wal_level=logical". It fails the test if PostgreSQL is
// not installed.
func Start(t testing.TB, settings ...string) Server {
	t.Helper()
	return start(t, nil, settings)
}

// StartTLS runs a server that also takes TLS, with a certificate and its key in PEM.
func StartTLS(t testing.TB, certificate, key []byte) Server {
	t.Helper()
	return start(t, map[string][]byte{"server.crt": certificate, "server.key": key}, []string{"ssl=on"})
}

func start(t testing.TB, dataFiles map[string][]byte, settings []string) Server {
	t.Helper()
	// The server's user may not enter the test's own temporary folder.
	folder, err := os.MkdirTemp("", "weft-postgres-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	programs, owner := programFolder(t), unprivileged(t, folder)
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs, name), args...)
		c.Dir, c.SysProcAttr = folder, &syscall.SysProcAttr{Credential: owner}
		return c
	}
	passwordFile := filepath.Join(folder, "password")
	check(t, os.WriteFile(passwordFile, []byte(Password), 0o644))
	if out, err := command("initdb", "--pgdata=data", "--username=weft", "--pwfile="+passwordFile, "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	for name, content := range dataFiles {
		path := filepath.Join(folder, "data", name)
		check(t, os.WriteFile(path, content, 0o600))
		if owner != nil {
			check(t, os.Chown(path, int(owner.Uid), int(owner.Gid)))
		}
	}
	port := freePort(t)
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	serve(t, command("postgres", args...), func() bool {
		return command("pg_isready", "--host=127.0.0.1", "--port="+port, "--username=weft", "--dbname=postgres").Run() == nil
	})
	return Server{fmt.Sprintf("postgres://weft:%s@127.0.0.1:%s/postgres?sslmode=disable", Password, port)}
}

// serve starts the server, and waits until it is ready.
func serve(t testing.TB, server *exec.Cmd, ready func() bool) {
	log, err := os.Create(filepath.Join(server.Dir, "log"))
	check(t, err)
	defer log.Close()
	server.Stderr = log
	check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait() // it reports the signal
	})
	for deadline := time.Now().Add(time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("PostgreSQL did not start:\n%s", text)
		}
	}
}

// programFolder looks where Debian puts the server, and then on the PATH.
func programFolder(t testing.TB) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	found, err := exec.LookPath("initdb")
	if err != nil {
		t.Fatalf("PostgreSQL is not installed (see .ci/install): %v", err)
	}
	return filepath.Dir(found)
}

// unprivileged returns the user to run as, and gives it the folder. PostgreSQL refuses to run as root.
func unprivileged(t testing.TB, folder string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(t, err)
	check(t, os.Chown(folder, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
