package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/weft/weft/host/internal/config"
)

func sendEmail(ctx context.Context, find func() (config.SMTP, error), to string, notice Notice) error {
	server, err := find()
	if err != nil {
		return err
	}
	if err := deliver(ctx, server, &tls.Config{ServerName: server.Server, MinVersion: tls.VersionTLS12}, to, notice); err != nil {
		return errors.New(server.Secrets.Text(err.Error()))
	}
	return nil
}

func deliver(ctx context.Context, server config.SMTP, security *tls.Config, to string, notice Notice) error {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(server.Sender), message.To(to)); err != nil {
		return err
	}
	message.Subject(notice.Subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, notice.Body)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The library heeds a context only while it dials, so the end of ours closes the connection.
	dial := func(dialing context.Context, network, address string) (net.Conn, error) {
		connection, err := new(net.Dialer).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = connection.Close() })
		if server.TLS == config.ImplicitTLS {
			return tls.Client(connection, security), nil
		}
		return connection, nil
	}
	client, err := mail.NewClient(server.Server, append(optionsOf(server), mail.WithTLSConfig(security), mail.WithDialContextFunc(dial))...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, message)
}

func optionsOf(server config.SMTP) []mail.Option {
	options := []mail.Option{mail.WithPort(server.Port), mail.WithTLSPolicy(mail.NoTLS)} // dial has seen to implicit TLS
	if server.TLS == config.StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if server.User != "" {
		options = append(options, mail.WithSMTPAuthCustom(&signIn{server: server}))
	}
	return options
}

// signIn takes a way that the server offers. Without TLS, the library sends a password only to this machine.
type signIn struct {
	smtp.Auth
	server config.SMTP
}

func (s *signIn) Start(info *smtp.ServerInfo) (string, []byte, error) {
	switch user, password := s.server.User, s.server.Password; {
	case slices.Contains(info.Auth, "PLAIN"):
		s.Auth = smtp.PlainAuth("", user, password, info.Name, false)
	case slices.Contains(info.Auth, "LOGIN"):
		s.Auth = smtp.LoginAuth(user, password, info.Name, false)
	default:
		return "", nil, fmt.Errorf("weft signs in by PLAIN or LOGIN, and the server offers %v", info.Auth)
	}
	return s.Auth.Start(info)
}
