package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host/console"
	"github.com/weft/weft/host/diag"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the console and the HTTP API, and follow schedules",
		Long: `Serve the workspace's console and HTTP API, and run its pipelines by their schedules.

It prints a link that holds an admin's token, which is valid until it stops.
For lasting tokens, see weft token.`,
		Example: `  weft serve
  weft serve --listen 127.0.0.1:0 --no-schedule
  weft serve --listen :8443 --tls-cert .tls/cert.pem --tls-key .tls/key.pem --allow-host weft.example.com`,
		Args: cobra.NoArgs,
	}
	settings := serveFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), settings) }
	return command
}

func (a *app) serve(ctx context.Context, settings *serveSettings) error {
	options, secure, err := settings.resolve()
	if err != nil {
		return usageError(err)
	}
	options.Registry, options.Version = a.registry, version()
	a.tuneRuntime(&options.Runs.Options)
	handler, err := console.New(options)
	if err != nil {
		return err
	}
	defer handler.Close()
	listener, err := net.Listen("tcp", settings.listen)
	if err != nil {
		return diag.Errorf(diag.Span{}, "%w", err).WithHint("choose another address with --listen; port 0 takes any free one")
	}
	defer listener.Close()
	address, log := listener.Addr().(*net.TCPAddr), options.Log
	warnIfExposed(log, address, secure)
	log.Info("serving", "address", address.String(), "tls", secure != nil, "schedules", !settings.noSchedule)
	// The token goes to standard output, so that it stays out of the log.
	if _, err := fmt.Fprintf(a.stdout, "%s/#token=%s\n", settings.origin(address), handler.AdminToken()); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var scheduling sync.WaitGroup
	if !settings.noSchedule {
		scheduling.Go(func() { handler.Schedule(ctx) })
	}
	server := newHTTPServer(handler, secure, log)
	failed := make(chan error, 1)
	go func() {
		if secure != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopping", "grace_seconds", settings.grace.Seconds())
	stop()
	scheduling.Wait()
	// The API stays up meanwhile, so that the last runs can be watched or cancelled.
	handler.StopRuns(settings.grace)
	err = errors.Join(err, shutDown(server))
	log.Info("stopped")
	return err
}

func warnIfExposed(log *slog.Logger, address *net.TCPAddr, secure *tls.Config) {
	if !address.IP.IsLoopback() && secure == nil {
		log.Warn("listening beyond loopback without TLS, so tokens and data cross the network in the clear: " +
			"give --tls-cert and --tls-key, or put a proxy with TLS in front")
	}
}

func newHTTPServer(handler http.Handler, secure *tls.Config, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, TLSConfig: secure, MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
}

// shutDown lets requests end for a moment, and then cuts off those that are left.
func shutDown(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
