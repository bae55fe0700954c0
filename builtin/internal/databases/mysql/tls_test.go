//go:build integration

package mysql

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/database"
)

// writeCertificates makes two that sign themselves, "server" and "other", for 127.0.0.1.
func writeCertificates(t *testing.T) (folder string) {
	folder = t.TempDir()
	for _, name := range []string{"server", "other"} {
		key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		}
		for suffix, block := range map[string]*pem.Block{
			".pem": {Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))},
			".key": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
		} {
			if err := os.WriteFile(filepath.Join(folder, name+suffix), pem.EncodeToMemory(block), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return folder
}

func (s live) testTLS(t *testing.T) {
	const query = "SELECT variable_value <> '' AS encrypted FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'"
	base, _, _ := strings.Cut(s.url, "?")
	for _, c := range []struct{ host, options, want string }{
		{"127.0.0.1", "sslmode=disable", "0"}, {"127.0.0.1", "", "1"}, {"127.0.0.1", "sslmode=require", "1"},
		{"127.0.0.1", "sslrootcert=server.pem", "1"}, {"localhost", "sslmode=verify-ca&sslrootcert=server.pem", "1"},
		{"localhost", "sslrootcert=server.pem", ""}, {"127.0.0.1", "sslmode=verify-full", ""},
		{"127.0.0.1", "sslmode=verify-ca&sslrootcert=other.pem", ""}, {"127.0.0.1", "sslmode=require&sslrootcert=other.pem", ""},
	} {
		db := must(open(database.Config{URL: strings.Replace(base, "127.0.0.1", c.host, 1) + "?" + c.options, Root: s.certificates}))
		got, err := ask(t.Context(), db, query)
		if got != c.want || db.Passing(err) || c.want == "" && !strings.Contains(err.Error(), "x509") {
			t.Errorf("%s?%s: got %q and %v", c.host, c.options, got, err)
		}
	}
}
