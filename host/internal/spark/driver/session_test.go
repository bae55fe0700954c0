package driver

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/sparksql"
)

const secret = "sesame-4471-open"

func start(t *testing.T, cluster config.Cluster) *Session {
	t.Helper()
	session, err := Start(t.Context(), Options{
		Cluster: cluster, LogFile: filepath.Join(t.TempDir(), "spark.log"),
		Session: sparksql.Session(expr.Settings{ANSI: true, Zone: time.FixedZone("Asia/Tokyo", 9*60*60)}),
		Hide:    func(text string) string { return strings.ReplaceAll(text, secret, "***") },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}
