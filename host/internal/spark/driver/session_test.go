package driver

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/host/internal/config"
)

const secret = "sesame-4471-open"

func start(t *testing.T, cluster config.Cluster) *Session {
	t.Helper()
	cluster.Staging = t.TempDir()
	session, err := Start(t.Context(), Options{
		Cluster: cluster, LogFile: filepath.Join(t.TempDir(), "spark.log"),
		Session: map[string]string{"spark.sql.session.timeZone": "Asia/Tokyo", "spark.sql.variable.substitute": "false"},
		Hide:    func(text string) string { return strings.ReplaceAll(text, secret, "***") },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}
