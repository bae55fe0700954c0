package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// clusterOf returns the cluster that a pipeline gets in a workspace, or the first thing that is wrong on the way.
func clusterOf(t *testing.T, workspace, pipeline, flag string) (Cluster, *Workspace, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(WorkspaceFile, []byte(workspace), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := OpenWorkspace(".")
	if err != nil {
		return Cluster{}, nil, err
	}
	p := w.Decode(w.Path("p.toml"), mustParse(t, pipeline+"\n[nodes.a]\n"), nil)
	if err := p.Problems.Err(); err != nil {
		return Cluster{}, w, err
	}
	c, err := p.Cluster(flag)
	return c, w, err
}

func TestChoosingACluster(t *testing.T) {
	t.Setenv("WEFT_TEST_TOKEN", "from-the-environment")
	const workspace = `
[clusters.big]
master = "yarn"
staging = "s3://bucket/tmp"
worker_memory = "1.5GiB"
start_timeout = "90s"
config = { spark.executor.cores = 4, "spark.speculation" = true, "spark.sql.caseSensitive" = false }
[clusters.far]
remote = "sc://far:443/;token=${env:WEFT_TEST_TOKEN};x-secret=written-out"
[clusters.unused]
remote = "sc://other/;token=${env:WEFT_TEST_UNSET}"
`
	const pipeline = "compute_cluster = 'big'\n[config]\nspark.executor.cores = 8"
	c, _, err := clusterOf(t, workspace, pipeline, "")
	got := fmt.Sprintln(c.Name, c.Master, c.Staging, c.WorkerMemory>>20, c.StartTimeout, c.Settings, err)
	if got != "big yarn s3://bucket/tmp 1536 1m30s map[spark.executor.cores:8 spark.speculation:true spark.sql.caseSensitive:false] <nil>\n" {
		t.Errorf("the pipeline's: %s", got)
	}
	c, w, err := clusterOf(t, workspace, pipeline, "far")
	if err != nil || c.Master != "" || !strings.Contains(c.Remote, "from-the") || w.Secrets.Text(c.Remote) != "sc://far:443/;token=***;x-secret=***" {
		t.Errorf("the flag's: %+v, %v", c, err)
	}
	c, w, err = clusterOf(t, workspace, "", "")
	if err != nil || c.Master != LocalMaster || !c.Local() || c.Staging != filepath.ToSlash(w.Path(".weft/staging")) {
		t.Errorf("with none chosen: %+v, %v", c, err)
	}
}

func TestBadClusters(t *testing.T) {
	t.Setenv("WEFT_TEST_TOKEN", "from-the-environment")
	const yarn = "master = 'yarn'\n"
	for _, c := range []struct{ table, pipeline, want string }{
		{"", "", `the cluster "big" needs master or remote`},
		{"mastr = 'yarn'", "", `weft.toml:2:1: unknown key "mastr" (did you mean "master"?)`},
		{yarn + "remote = 'sc://x'", "", `weft.toml:3:1: the cluster "big" has both master and remote`},
		{"master = 'sc://x'", "", "whose key is remote"},
		{"master = ' '", "", "master: it must not be empty"},
		{"remote = 'x:15002'", "", "remote: it must be a URL"},
		{"remote = 'sc://x'\nspark_submit = 'y'", "", "spark_submit is not used with remote"},
		{"remote = 'sc://x/;token=${env:WEFT_TEST_UNSET}'", "", "WEFT_TEST_UNSET is not set"},
		{yarn + "worker_binary = 'absent'", "", "worker_binary: there is no file absent"},
		{yarn + "worker_memory = 'lots'", "", `"lots" is not a size`},
		{yarn + "worker_memory = '1MB'", "", "at least 16MiB"},
		{yarn + "start_timeout = 'soon'", "", "weft.toml:3:17: start_timeout"},
		{yarn + "config.ansi = false", "", `"ansi" is not a setting of Spark`},
		{yarn + "config.spark.jars = ['a']", "", "spark.jars must be a string, a number or a boolean, not a list"},
		{yarn + "config.spark.submit.deployMode = 'cluster'", "", `spark.submit.deployMode must be "client"`},
		{yarn + "config.spark.sql.ansi.enabled = false", "", `weft needs spark.sql.ansi.enabled to be "true" (set ansi under [config]`},
		{yarn + "config.spark.driver.extraJavaOptions = '-Dk=${env:WEFT_TEST_TOKEN}'", "", "cannot hold a secret"},
		{yarn, "config.spark.sql.caseSensitive = true", `p.toml:1:34: weft needs spark.sql.caseSensitive to be "false"`},
		{yarn, "config.spark.master = 'local'", "spark.master would change which Spark is used"},
		{yarn, "compute_cluster = 'bigg'", `p.toml:1:19: unknown cluster "bigg" (did you mean "big"?)`},
	} {
		if _, _, err := clusterOf(t, "[clusters.big]\n"+c.table, c.pipeline, "big"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.table, c.pipeline, err, c.want)
		}
	}
}
