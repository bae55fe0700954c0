//go:build unix

// Package mariadbtest starts a real MariaDB server on loopback for a test.
package mariadbtest

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Password is that of the user "weft", who has every right.
const Password = "loopback-only"

const setup = "CREATE DATABASE weft;\nCREATE USER weft@'127.0.0.1' IDENTIFIED BY '" + Password + "';\n" +
	"GRANT ALL ON *.* TO weft@'127.0.0.1' WITH GRANT OPTION;\n"

// Server is a running server with the empty database "weft".
type Server struct {
	// URL holds the user and the password, and ends in a query.
	URL string
}

// Start runs a server until the test ends. Settings are such as "default-time-zone=+05:30". It fails the test if MariaDB
// is not installed.
func Start(t testing.TB, settings ...string) Server {
	t.Helper()
	// The test's own temporary folder may be too long for a socket's path.
	folder, err := os.MkdirTemp("", "weft-mariadb-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	common := []string{
		"--no-defaults", "--datadir=" + folder + "/data", "--tmpdir=" + folder, "--skip-name-resolve",
		"--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync",
	}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if out, err := exec.Command("mariadb-install-db", slices.Concat(common, []string{"--skip-test-db"})...).CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db (see .ci/install): %v\n%s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = cmp.Or(err, os.WriteFile(folder+"/setup.sql", []byte(setup), 0o600)); err != nil {
		t.Fatal(err)
	}
	port, log := listener.Addr().(*net.TCPAddr).Port, filepath.Join(folder, "log")
	_ = listener.Close() // it only found a free port
	args := slices.Concat(common, []string{
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--socket=" + folder + "/socket",
		"--init-file=" + folder + "/setup.sql", "--log-error=" + log + ".err",
	})
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	serve(t, args, log+".err")
	return Server{fmt.Sprintf("mysql://weft:%s@127.0.0.1:%d/weft?sslmode=disable", Password, port)}
}

// serve starts the server, and waits until its log says that it is ready.
func serve(t testing.TB, args []string, log string) {
	program, _ := exec.LookPath("mariadbd")
	server := exec.Command(cmp.Or(program, "/usr/sbin/mariadbd"), args...)
	if err := server.Start(); err != nil {
		t.Fatalf("MariaDB is not installed (see .ci/install): %v", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // it reports the signal
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		text, _ := os.ReadFile(log)
		if strings.Contains(string(text), "ready for connections") {
			return
		} else if strings.Contains(string(text), "Aborting") || time.Now().After(deadline) {
			t.Fatalf("MariaDB did not start:\n%s", text)
		}
	}
}
