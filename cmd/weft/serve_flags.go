package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/console"
)

type serveSettings struct {
	listen, certificate string
	logFormat, logLevel *string
	noSchedule          bool
	grace               time.Duration
	options             console.Options
}

func serveFlags(command *cobra.Command) *serveSettings {
	s := &serveSettings{grace: 20 * time.Second, options: console.Options{Workspace: "."}}
	flags, runs := command.Flags(), &s.options.Runs
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "listen at `HOST:PORT`; port 0 takes any free one")
	flags.StringVar(&s.certificate, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&s.options.KeyFile, "tls-key", "", "the PEM `FILE` of the certificate's key")
	flags.StringArrayVar(&s.options.AllowHosts, "allow-host", nil, "also answer to this `NAME`, such as a proxy's; may be repeated")
	flags.StringArrayVar(&s.options.AllowPaths, "allow-path", nil, "let pipelines use this `PATH` outside the workspace; may be repeated")
	flags.BoolVar(&s.noSchedule, "no-schedule", false, "start no pipeline by its schedule")
	flags.Var(parsed("DURATION", &s.grace, parseGrace), "grace", "how long runs may go on after a signal to stop (default 20s)")
	flags.Var(parsed("N", &runs.Options.Workers, countUpTo(maxThreads)), "threads", "workers (default: one for each processor)")
	flags.Var(parsed("SIZE", &runs.Options.Memory, parseSize), "memory", "the memory of all runs together, such as 4GiB (default: 75% of the machine's)")
	s.logFormat = choiceFlag(command, "log-format", "how to write the log", "json", "text")
	s.logLevel = choiceFlag(command, "log-level", "the least level to log", "info", "debug", "warn", "error")
	return s
}

func parseGrace(text string) (time.Duration, error) {
	if text == "0" || text == "0s" {
		return 0, nil
	}
	return host.ParseDuration(text)
}

// resolve checks the flags, and returns the server's options and, for HTTPS, its certificate.
func (s *serveSettings) resolve() (options console.Options, secure *tls.Config, err error) {
	options = s.options
	name, port, err := net.SplitHostPort(s.listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return options, nil, fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:8080, not %q", s.listen)
	}
	for _, allowed := range options.AllowHosts {
		if allowed == "" || strings.ContainsAny(allowed, "/*@, ") {
			return options, nil, fmt.Errorf("--allow-host takes one name, such as weft.example.com or weft.example.com:8443, not %q", allowed)
		}
	}
	if name != "" && net.ParseIP(name) == nil && !strings.EqualFold(name, "localhost") {
		options.AllowHosts = append(slices.Clip(options.AllowHosts), net.JoinHostPort(name, port))
	}
	for _, path := range options.AllowPaths {
		if _, err := os.Stat(path); err != nil {
			return options, nil, fmt.Errorf("--allow-path: %w", err)
		}
	}
	if options.Log, err = s.logger(); err != nil {
		return options, nil, err
	}
	secure, err = s.loadCertificate()
	return options, secure, err
}

func (s *serveSettings) logger() (*slog.Logger, error) {
	var level slog.Level
	err := level.UnmarshalText([]byte(*s.logLevel))
	if *s.logFormat == "text" {
		return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})), err
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})), err
}

func (s *serveSettings) loadCertificate() (*tls.Config, error) {
	if s.certificate == "" && s.options.KeyFile == "" {
		return nil, nil
	} else if s.certificate == "" || s.options.KeyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(s.certificate, s.options.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate cannot be used: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// origin returns where a browser on this machine finds the server.
func (s *serveSettings) origin(bound *net.TCPAddr) string {
	name, _, _ := net.SplitHostPort(s.listen) // checked by resolve
	if bound.IP.IsUnspecified() {
		name = ""
	}
	scheme := "http://"
	if s.certificate != "" {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(cmp.Or(name, "127.0.0.1"), strconv.Itoa(bound.Port))
}
