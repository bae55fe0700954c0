//go:build integration && linux

package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/rogpeppe/go-internal/testscript"
)

// sampleEvery is how many of the native engine's scripts one stands for, unless WEFT_SPARK_CASES is "all".
const sampleEvery = 14

// TestIntegrationSpark runs scripts through one long-lived Spark. Those in testdata/spark choose the engine themselves,
// and find a WebAssembly plugin at $PROBE, the master's URL in $MASTER, and a fake S3 with the bucket b at $S3.
func TestIntegrationSpark(t *testing.T) {
	cluster := startSpark(t)
	t.Run("own", func(t *testing.T) {
		dir := t.TempDir()
		probe := filepath.Join(dir, "probe.wasm")
		buildModule(t, "testdata/probe", probe)
		buckets := s3mem.New()
		if err := buckets.CreateBucket("b"); err != nil {
			t.Fatal(err)
		}
		s3 := httptest.NewServer(gofakes3.New(buckets).Server())
		t.Cleanup(s3.Close)
		runOnSpark(t, cluster, scriptsIn(t, sparkScripts), map[string]string{
			"PROBE": probe, "MASTER": cluster.Master, "S3": s3.URL, "WEFT_CACHE_DIR": filepath.Join(dir, "cache"),
		})
	})
	t.Run("submitted", func(t *testing.T) { killOnMaster(t, cluster) })
	for _, folder := range []string{"nodes", "tables", "sources"} {
		t.Run(folder, func(t *testing.T) {
			var sample []string
			for i, script := range scriptsIn(t, folder) {
				if i%sampleEvery == sampleEvery/2 || os.Getenv("WEFT_SPARK_CASES") == "all" {
					sample = append(sample, script)
				}
			}
			runOnSpark(t, cluster, sample, map[string]string{engineVariable: "spark"})
		})
	}
	t.Run("killed", func(t *testing.T) { killExecutors(t, cluster) })
}

func scriptsIn(t *testing.T, folder string) []string {
	scripts, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	return scripts
}

func runOnSpark(t *testing.T, cluster *sparkCluster, scripts []string, variables map[string]string) {
	params := scriptParams(t, scripts)
	addWaitingCommands(params)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", cluster.Bin+string(os.PathListSeparator)+env.Getenv("PATH"))
		env.Setenv(clusterVariable, cluster.Folder)
		env.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
		for name, value := range variables {
			env.Setenv(name, value)
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
