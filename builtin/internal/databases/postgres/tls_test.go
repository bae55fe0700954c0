//go:build integration

package postgres_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/databases/postgres"
	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/database/postgrestest"
)

// selfSigned returns a certificate for 127.0.0.1, and its key.
func selfSigned() (certificate, key []byte) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "weft test"
	signed := must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
}

func TestIntegrationTLS(t *testing.T) {
	certificate, key := selfSigned()
	stranger, _ := selfSigned()
	root := t.TempDir()
	check(os.WriteFile(filepath.Join(root, "ca.pem"), certificate, 0o600))
	check(os.WriteFile(filepath.Join(root, "other.pem"), stranger, 0o600))
	url := strings.TrimSuffix(postgrestest.StartTLS(t, certificate, key).URL, "disable")
	byName := strings.Replace(url, "127.0.0.1", "localhost", 1)
	for url, want := range map[string]string{
		url + "disable": "false", url + "prefer": "true", url + "require": "true",
		url + "verify-full&sslrootcert=ca.pem": "true", byName + "verify-ca&sslrootcert=ca.pem": "true",
		byName + "verify-full&sslrootcert=ca.pem": "x509", url + "verify-ca&sslrootcert=other.pem": "x509", url + "verify-full": "x509",
	} {
		f := fixture{t, url, must(postgres.Driver().Open(database.Config{URL: url, Root: root}))}
		if _, err := f.db.Tables(t.Context()); want == "x509" {
			if f.wantError(err, want); f.db.Passing(err) && strings.Contains(url, "127.0.0.1") {
				t.Errorf("%v is passing", err)
			}
		} else if got := must(f.read("select ssl from pg_stat_ssl where pid = pg_backend_pid()")).Columns[0].Text(0); got != want {
			t.Errorf("%s: TLS is %s", url, got)
		}
	}
}
