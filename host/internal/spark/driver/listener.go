package driver

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

const tokenWait = 5 * time.Second

// listener waits for the driver, and for nobody else.
type listener struct {
	socket net.Listener
	// address is the path of a Unix socket, or of a file with a port on loopback and the token to send to it.
	address string
	token   string
}

// listen relies on the folder being private.
func listen(folder string) (*listener, error) {
	if runtime.GOOS != "windows" { // where Python has no Unix sockets
		address := filepath.Join(folder, "socket")
		if socket, err := net.Listen("unix", address); err == nil { // it fails if the path is long
			return &listener{socket: socket, address: address}, nil
		}
	}
	return listenOnLoopback(folder)
}

func listenOnLoopback(folder string) (*listener, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &listener{socket: socket, address: filepath.Join(folder, "port"), token: rand.Text()}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	if err := os.WriteFile(l.address, []byte(port+" "+l.token), 0o600); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// accept returns the driver's connection, or nil once the listener is closed.
func (l *listener) accept() net.Conn {
	defer l.close()
	for {
		conn, err := l.socket.Accept()
		if err != nil {
			return nil
		}
		token := make([]byte, len(l.token))
		_ = conn.SetReadDeadline(time.Now().Add(tokenWait))
		if _, err := io.ReadFull(conn, token); err == nil && subtle.ConstantTimeCompare(token, []byte(l.token)) == 1 {
			_ = conn.SetReadDeadline(time.Time{})
			return conn
		}
		conn.Close()
	}
}

func (l *listener) close() { l.socket.Close() }
