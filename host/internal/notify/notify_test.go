package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/notify/notifytest"
)

func subscriber(address string, on ...string) config.Subscriber {
	return config.Subscriber{Slack: strings.HasPrefix(address, "http"), Address: address, On: on, Secrets: &config.Redactor{}}
}

func serverAt(port int, mode, password string) config.SMTP {
	s := config.SMTP{Server: "127.0.0.1", Port: port, TLS: mode, User: "weft", Password: password, Sender: "weft@example.com", Secrets: &config.Redactor{}}
	s.Secrets.Add(password)
	return s
}

func failureTo(ctx context.Context, server config.SMTP, subscribers ...config.Subscriber) []Result {
	notice := Notice{[]string{"failure"}, "café failed\r\nBcc: other@example.com", "<!channel> a & b\n.\nmore\x1b"}
	return Send(ctx, subscribers, func() (config.SMTP, error) { return server, nil }, notice)
}

func TestTextStaysTextAndEachAddressIsToldOnce(t *testing.T) {
	mailbox := &notifytest.Mail{Password: "open sesame"}
	hook, posts := notifytest.Webhook(t)
	results := failureTo(t.Context(), serverAt(mailbox.Start(t), config.NoTLS, "open sesame"),
		subscriber("ops@example.com", "success"), subscriber("ops@example.com", "failure"), subscriber("ops@example.com", "failure"), subscriber(hook, "failure"))
	if len(results) != 2 || results[0].Err != nil || results[1].Err != nil || len(mailbox.Messages()) != 1 {
		t.Fatalf("got %v", results)
	}
	message, err := mail.ReadMessage(strings.NewReader(mailbox.Messages()[0]))
	if err != nil || message.Header.Get("Bcc") != "" || message.Header.Get("To") != "<ops@example.com>" || !strings.Contains(mailbox.Messages()[0], "\n.\nmore") {
		t.Errorf("got %q, %v", mailbox.Messages(), err)
	}
	if got, want := posts.Messages()[0], "café failed Bcc: other@example.com\n&lt;!channel&gt; a &amp; b\n.\nmore "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEmailOverTLS(t *testing.T) {
	certified := httptest.NewTLSServer(http.NotFoundHandler())
	defer certified.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(certified.Certificate())
	for _, mode := range []string{config.StartTLS, config.ImplicitTLS} {
		mailbox := &notifytest.Mail{TLS: &tls.Config{Certificates: certified.TLS.Certificates}, Implicit: mode == config.ImplicitTLS, Password: "open sesame"}
		server := serverAt(mailbox.Start(t), mode, "open sesame")
		if err := failureTo(t.Context(), server, subscriber("ops@example.com", "failure"))[0].Err; err == nil || !strings.Contains(err.Error(), "certificate") {
			t.Errorf("%s with an unknown certificate: got %v", mode, err)
		}
		err := deliver(t.Context(), server, &tls.Config{ServerName: server.Server, RootCAs: trusted}, "ops@example.com", Notice{Subject: "s", Body: "b"})
		if err != nil || len(mailbox.Messages()) != 1 {
			t.Errorf("%s: got %v, %q", mode, err, mailbox.Messages())
		}
	}
}

func TestFailuresAreToldWithoutSecrets(t *testing.T) {
	mailbox, ops := &notifytest.Mail{Password: "open sesame"}, subscriber("ops@example.com", "failure")
	port := mailbox.Start(t)
	hook, posts := notifytest.Webhook(t)
	redirect := httptest.NewServer(http.RedirectHandler(hook, http.StatusTemporaryRedirect))
	defer redirect.Close()
	soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for want, results := range map[string][]Result{
		"did not answer in time": failureTo(soon, serverAt((&notifytest.Mail{Silent: true}).Start(t), config.NoTLS, "x"), ops),
		"wrong:  weft ***":       failureTo(t.Context(), serverAt(port, config.NoTLS, "hunter2!"), ops),
		"STARTTLS":               failureTo(t.Context(), serverAt(port, config.StartTLS, "open sesame"), ops),
		"answered 307":           failureTo(t.Context(), config.SMTP{}, subscriber(redirect.URL+"/hunter2", "failure")),
	} {
		if err := results[0].Err; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(results[0].To+err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", results, want)
		}
	}
	if len(mailbox.Messages())+len(posts.Messages()) > 0 {
		t.Errorf("got %q and %q", mailbox.Messages(), posts.Messages())
	}
}
