package host

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/spark/bundle"
	"github.com/weft/weft/host/internal/spark/worker"
)

const secretWorkspace = `
-- weft.toml --
[config]
s3_secret_access_key = "${env:WEFT_TEST_STORE}"
"spark.hadoop.password" = "only-for-spark"

[domains.sales.config]
spark.sql.session.timeZone = "Asia/Tokyo"

[domains.staff.config]
azure_key = "another-domain"

[connections.payroll]
url = "postgres://etl:unused-password@127.0.0.1:1/payroll"

[clusters.big]
remote = "sc://127.0.0.1:1/;token=cluster-token"
-- salt.txt --
from-a-file
-- in.csv --
id
1
-- p.toml --
domain = "sales"
compute_cluster = "big"

[params]
least = 0

[nodes.src]
type = "source"
path = "in.csv"
where = "id > ${least} and string(id) not in ('${file:salt.txt}', '${env:WEFT_TEST_SALT}')"

[nodes.first]
type = "target"
input = "src"
table = "a.first"

[nodes.second]
type = "target"
input = "src"
table = "a.second"
-- other.toml --
[nodes.src]
type = "source"
path = "${env:WEFT_TEST_OTHER}"
`

func secretPipeline(t testing.TB) *Pipeline {
	t.Setenv("WEFT_TEST_STORE", "store-key")
	t.Setenv("WEFT_TEST_SALT", "from-a-variable")
	t.Setenv("WEFT_TEST_OTHER", "another-pipeline")
	dir := writeWorkspace(t, txtar.Parse([]byte(secretWorkspace)))
	w, err := Open(dir, builtin.Registry())
	must(t, err)
	_, err = w.Load(filepath.Join(dir, "other.toml"), Options{})
	must(t, err)
	p, err := w.Load(filepath.Join(dir, "p.toml"), Options{Params: map[string]string{"least": "-5"}})
	must(t, err)
	return p
}

func TestABundleHoldsOnlyItsPipelinesSecrets(t *testing.T) {
	p := secretPipeline(t)
	must(t, os.Remove(filepath.Join(p.workspace.Root(), "salt.txt")))
	t.Setenv("WEFT_TEST_SALT", "changed since")
	made, err := seal(t, p, bundle.Goal{})
	must(t, err)
	for _, unused := range []string{"only-for-spark", "another-domain", "unused-password", "cluster-token", "another-pipeline"} {
		if bytes.Contains(made.bundle, []byte(unused)) {
			t.Errorf("the bundle holds %s", unused)
		}
	}
	t.Setenv("WEFT_TEST_STORE", "the executor's own")
	again := made.replay(t, p)
	if zone := again.Env.Zone.String(); zone != "Asia/Tokyo" {
		t.Errorf("the worker's zone is %s", zone)
	}
	said := again.Redact(diag.List{diag.Errorf(diag.Span{}, "store-key, from-a-file, from-a-variable")})
	if got := said[0].Message; got != "***, ***, ***" {
		t.Errorf("the worker would say %q", got)
	}
}

func TestAWorkerLeavesOutCommittedTargets(t *testing.T) {
	p := secretPipeline(t)
	made, err := seal(t, p, bundle.Goal{Committed: []string{"a.first"}})
	must(t, err)
	if got := describePlan(made.replay(t, p).Ops); strings.Contains(got, "a.first") || !strings.Contains(got, "a.second") {
		t.Errorf("the plan is\n%s", got)
	}
}

func TestAWorkerRefusesAnotherVersion(t *testing.T) {
	made, err := seal(t, secretPipeline(t), bundle.Goal{})
	must(t, err)
	_, rest, _ := bytes.Cut(made.bundle, []byte("\n"))
	_, err = replay(t.Context(), builtin.Registry(), append([]byte("weft v0.0.1\n"), rest...), nil, worker.Limits{})
	if err == nil || !strings.Contains(err.Error(), "the run was started by weft v0.0.1") {
		t.Errorf("the error is %v", err)
	}
}

func BenchmarkReplay(b *testing.B) {
	made, err := seal(b, secretPipeline(b), bundle.Goal{})
	must(b, err)
	for b.Loop() {
		again, err := replay(b.Context(), builtin.Registry(), made.bundle, nil, worker.Limits{})
		must(b, err)
		again.Close()
	}
}
