package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/weft/weft/host/database"
)

const urlForm = "write mysql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters in the password percent-encoded"

// checkOptions lets none of the driver's own options through, since some would let a server ask for local files.
func checkOptions(options url.Values) error {
	choices := map[string][]string{
		"sslmode":    {"disable", "prefer", "require", "verify-ca", "verify-full"},
		"zero_dates": {"error", "null"}, "snapshot": {"auto", "lock"},
		"sslrootcert": nil, "sslcert": nil, "sslkey": nil, "socket": nil,
	}
	for name, values := range options {
		switch allowed, known := choices[name]; {
		case !known: // it is not quoted, since it may be a piece of the password
			return errors.New("the URL has an unknown option; the options are sslmode, sslrootcert, sslcert, sslkey, socket, zero_dates and snapshot")
		case len(values) > 1:
			return fmt.Errorf("the option %s is given twice", name)
		case allowed != nil && !slices.Contains(allowed, values[0]):
			return fmt.Errorf("the option %s must be one of %s", name, strings.Join(allowed, ", "))
		}
	}
	return nil
}

func open(config database.Config) (database.Database, error) {
	address, err := url.Parse(config.URL)
	if err != nil || address.Fragment != "" || address.Opaque != "" || strings.Contains(address.Path, "@") {
		return nil, errors.New(urlForm)
	}
	options, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return nil, errors.New(urlForm)
	}
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	for _, name := range []string{"sslrootcert", "sslcert", "sslkey", "socket"} {
		if path := options.Get(name); path != "" && !filepath.IsAbs(path) {
			options.Set(name, filepath.Join(config.Root, path))
		}
	}
	c := mysql.NewConfig()
	c.User, c.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	c.Passwd, _ = address.User.Password()
	c.Net, c.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	if socket := options.Get("socket"); socket != "" {
		c.Net, c.Addr = "unix", socket
	} else if address.Hostname() == "" {
		return nil, errors.New(urlForm)
	}
	// A packet size of 0 asks the server for its own.
	c.Logger, c.ClientFoundRows, c.MaxAllowedPacket = &mysql.NopLogger{}, true, 0
	if err := secure(c, address.Hostname(), options); err != nil {
		return nil, err
	}
	return &server{config: c, zeroIsNull: options.Get("zero_dates") == "null", mayLock: options.Get("snapshot") == "lock"}, nil
}

// secure sets TLS up. A root certificate is never given in vain: it makes every mode verify the chain.
func secure(c *mysql.Config, host string, options url.Values) error {
	mode, roots := options.Get("sslmode"), options.Get("sslrootcert")
	if mode == "disable" {
		return nil
	} else if mode == "" && roots != "" {
		mode = "verify-full"
	}
	c.TLS = &tls.Config{ServerName: host, InsecureSkipVerify: mode != "verify-full"}
	c.AllowFallbackToPlaintext = roots == "" && (mode == "" || mode == "prefer")
	if roots != "" {
		text, err := os.ReadFile(roots)
		if err != nil {
			return fmt.Errorf("sslrootcert: %w", err)
		}
		if c.TLS.RootCAs = x509.NewCertPool(); !c.TLS.RootCAs.AppendCertsFromPEM(text) {
			return fmt.Errorf("sslrootcert: %s holds no PEM certificate", roots)
		}
	}
	if c.TLS.InsecureSkipVerify && (roots != "" || mode == "verify-ca") {
		c.TLS.VerifyConnection = verifyChain(c.TLS.RootCAs)
	}
	if options.Has("sslcert") || options.Has("sslkey") {
		pair, err := tls.LoadX509KeyPair(options.Get("sslcert"), options.Get("sslkey"))
		if err != nil {
			return fmt.Errorf("sslcert and sslkey: %w", err)
		}
		c.TLS.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// verifyChain checks who signed a certificate, and not whose it is.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
