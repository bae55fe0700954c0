// Package notifytest has a mail server and a webhook on loopback, which keep what they are sent.
package notifytest

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Inbox holds messages.
type Inbox struct {
	mutex    sync.Mutex
	messages []string
}

func (i *Inbox) add(message string) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.messages = append(i.messages, message)
}

// Messages returns those that have come so far.
func (i *Inbox) Messages() []string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.messages)
}

// Webhook returns a URL, and the texts that are posted to it.
func Webhook(t testing.TB) (string, *Inbox) {
	inbox := &Inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		inbox.add(message.Text)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/services/T0/B0/tokenofthewebhook1234", inbox
}

// Mail is a server that speaks enough SMTP. Set its fields, and then start it.
type Mail struct {
	// TLS, if set, is offered by STARTTLS or, with Implicit, spoken from the start.
	TLS      *tls.Config
	Implicit bool
	// Password, if set, is needed.
	Password string
	// Silent never answers.
	Silent bool
	Inbox
}

// Start returns the port on 127.0.0.1.
func (m *Mail) Start(t testing.TB) int {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go m.serve(connection)
		}
	}()
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port
}

func (m *Mail) serve(connection net.Conn) {
	defer connection.Close()
	talk, admitted := textproto.NewConn(connection), m.Password == ""
	if m.Implicit {
		talk = textproto.NewConn(tls.Server(connection, m.TLS))
	}
	say := func(text string) {
		if !m.Silent {
			_ = talk.PrintfLine("%s", text) // the next read fails too
		}
	}
	say("220 ready")
	for line, err := talk.ReadLine(); err == nil; line, err = talk.ReadLine() {
		switch verb, rest, _ := strings.Cut(line, " "); {
		case verb == "EHLO" && m.TLS != nil:
			say("250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN")
		case verb == "EHLO":
			say("250-hello\r\n250 AUTH PLAIN")
		case verb == "STARTTLS":
			say("220 go on")
			talk = textproto.NewConn(tls.Server(connection, m.TLS))
		case verb == "AUTH":
			given, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(rest, "PLAIN "))
			if admitted = strings.HasSuffix(string(given), "\x00"+m.Password); admitted {
				say("235 welcome")
			} else {
				say("535 wrong: " + strings.ReplaceAll(string(given), "\x00", " "))
			}
		case verb == "QUIT":
			say("221 bye")
		case !admitted:
			say("530 sign in first")
		case verb == "DATA":
			say("354 go on")
			message, _ := talk.ReadDotBytes()
			m.add(string(message))
			say("250 kept")
		default:
			say("250 ok")
		}
	}
}
