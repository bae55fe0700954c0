package driver

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

func TestLoopbackTakesOnlyTheToken(t *testing.T) {
	l, err := listenOnLoopback(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(l.address)
	port, token, _ := strings.Cut(string(written), " ")
	for _, greeting := range []string{strings.Repeat("x", len(token)) + "stranger", token + "driver"} {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, greeting)
		conn.Close()
	}
	conn := l.accept()
	defer conn.Close()
	if rest, _ := io.ReadAll(conn); string(rest) != "driver" {
		t.Errorf("accepted %q", rest)
	}
}
