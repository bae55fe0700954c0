package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

const (
	// LocalMaster runs Spark within one process, on all of this machine's cores.
	LocalMaster = "local[*]"
	// DefaultStartTimeout is how long Spark may take to answer, and to give a job an executor.
	DefaultStartTimeout = 5 * time.Minute

	minWorkerMemory = 16 << 20
)

// Cluster is where a pipeline runs on Spark.
type Cluster struct {
	// Name is "" if no cluster was chosen.
	Name string
	// One of Master and Remote is set. Remote may hold a token.
	Master, Remote string
	// Staging is the location of a folder that the client and the executors share.
	Staging string
	// WorkerBinary is the absolute path of the executors' weft, or "" for the running one.
	WorkerBinary string
	// WorkerMemory is the bytes that each task's worker may use, or 0 if the cluster does not say.
	WorkerMemory int64
	// Submit and Python are programs, or "" for those on the PATH.
	Submit, Python string
	StartTimeout   time.Duration
	// Settings are Spark's: the cluster's, and the pipeline's over them.
	Settings map[string]string
}

// Local reports whether Spark runs within one process on this machine.
func (c Cluster) Local() bool { return c.Master == "local" || strings.HasPrefix(c.Master, "local[") }

func clusterOption() plan.Option {
	return plan.Option{Name: "clusters", Kind: plan.Table, Keyed: true, Summary: "Spark clusters, by name.", Fields: []plan.Option{
		{Name: "master", Summary: "What spark-submit takes as --master: spark://HOST:PORT, yarn, k8s://URL or local[*]."},
		{Name: "remote", Summary: "In place of master, a Spark Connect server: sc://HOST:PORT, perhaps with /;token=..."},
		{Name: "config", Kind: plan.Any, Keyed: true, Summary: "Spark's settings. The spark.* keys of [config] override them."},
		{Name: "staging", Default: ".weft/staging", Summary: "A folder or URL for passing files, which weft and the executors both reach."},
		{Name: "worker_binary", Summary: "The build of weft for the executors, if their platform is not this machine's."},
		{Name: "worker_memory", Summary: "How much memory weft's worker may use in each task, such as 1GiB."},
		{Name: "spark_submit", Summary: "The spark-submit to use with master. By default the one on the PATH."},
		{Name: "python", Summary: "The Python that runs the driver. By default Spark's choice, or python3 with remote."},
		{Name: "start_timeout", Summary: "How long to wait for Spark to answer, and for an executor. By default 5m."},
	}}
}

// checkClusters finds what is wrong in any cluster, as far as that needs no secret.
func (w *Workspace) checkClusters() (problems diag.List) {
	for _, table := range w.file.Get("clusters").Items() {
		master, remote := table.Get("master"), table.Get("remote")
		switch submit := table.Get("spark_submit"); {
		case master.IsSet() && remote.IsSet():
			problems.Add(diag.Errorf(remote.KeySpan, "the cluster %q has both master and remote", table.Key).WithHint("keep one of them"))
		case !master.IsSet() && !remote.IsSet():
			problems.Add(table.Errorf("the cluster %q needs master or remote", table.Key).
				WithHint(`write master = "spark://HOST:7077", or remote = "sc://HOST:15002" for Spark Connect`))
		case remote.IsSet() && submit.IsSet():
			problems.Add(diag.Errorf(submit.KeySpan, "spark_submit is not used with remote").WithHint("python names the program that connects"))
		}
		for _, setting := range flatten("", table.Get("config")) {
			if !strings.HasPrefix(setting.Key, sparkPrefix) {
				problems.Add(diag.Errorf(setting.KeySpan, "%q is not a setting of Spark", setting.Key).
					WithHint("their names start with " + sparkPrefix + " and weft's own go under [config]"))
			}
		}
	}
	return problems
}

// findCluster returns a cluster's table as it is written.
func (w *Workspace) findCluster(name string, span diag.Span) (plan.Value, error) {
	if table := w.file.Get("clusters").Get(name); table.IsSet() {
		return table, nil
	}
	var names []string
	for _, table := range w.file.Get("clusters").Items() {
		names = append(names, table.Key)
	}
	hint := diag.Suggest(name, names)
	if !isNearMiss(hint) {
		hint = "declare it in " + WorkspaceFile + `, as [clusters.NAME] with master = "..." or remote = "..."`
	}
	return plan.Value{}, diag.Errorf(span, "unknown cluster %q", name).WithHint(hint)
}

// chooseCluster reads the key compute_cluster.
func (p *Pipeline) chooseCluster(written plan.Value) {
	if p.ComputeCluster = written.String(); written.IsSet() && !p.IsSent() {
		_, err := p.Workspace.findCluster(p.ComputeCluster, written.Span)
		p.Problems.Add(err)
	}
}

// Cluster returns the cluster that flag names, or else the pipeline's, or else this machine. Only now are its secrets read.
func (p *Pipeline) Cluster(flag string) (Cluster, error) {
	w := p.Workspace
	c := Cluster{
		Name: cmp.Or(flag, p.ComputeCluster), Master: cmp.Or(p.Settings.Text("spark.master"), LocalMaster),
		Staging: filepath.ToSlash(w.Path(".weft/staging")), StartTimeout: DefaultStartTimeout,
	}
	var table plan.Value
	var problems diag.List
	if c.Name != "" {
		written, err := w.findCluster(c.Name, diag.Span{})
		if err != nil {
			return Cluster{}, err
		}
		if table = w.expander().value(written, &problems); len(problems) == 0 {
			problems = c.read(w, table)
		}
	}
	if len(problems) == 0 {
		problems = c.configure(p, table.Get("config"))
	}
	if len(problems) > 0 {
		return Cluster{}, w.Secrets.Diagnostics(problems)
	}
	return c, nil
}

func (c *Cluster) read(w *Workspace, table plan.Value) (problems diag.List) {
	c.Master = ""
	for _, member := range table.Items() {
		var err error
		switch text := member.String(); {
		case member.Key == "config":
		case strings.TrimSpace(text) == "":
			err = errors.New("it must not be empty")
		case member.Key == "master":
			if c.Master = text; strings.HasPrefix(text, "sc://") {
				err = errors.New("sc:// is Spark Connect, whose key is remote")
			}
		case member.Key == "remote":
			w.hideRemote(text)
			if c.Remote = text; !strings.HasPrefix(text, "sc://") {
				err = errors.New("it must be a URL such as sc://HOST:15002")
			}
		case member.Key == "staging":
			c.Staging, err = w.Locate(text)
		case member.Key == "worker_binary":
			c.WorkerBinary = w.Path(text)
			if info, failed := os.Stat(c.WorkerBinary); failed != nil || !info.Mode().IsRegular() {
				err = fmt.Errorf("there is no file %s", text)
			}
		case member.Key == "worker_memory":
			c.WorkerMemory, err = parseMemory(text)
		case member.Key == "spark_submit":
			c.Submit = w.program(text)
		case member.Key == "python":
			c.Python = w.program(text)
		case member.Key == "start_timeout":
			c.StartTimeout, err = ParseDuration(text)
		}
		if err != nil {
			problems.Add(member.Errorf("%s: %w", member.Key, err))
		}
	}
	return problems
}

// program leaves a bare name for the PATH to find.
func (w *Workspace) program(written string) string {
	if filepath.Base(written) == written {
		return written
	}
	return w.Path(written)
}

// hideRemote makes the credentials among a Spark Connect URL's parameters secret, even where they were written out.
func (w *Workspace) hideRemote(address string) {
	for parameter := range strings.SplitSeq(address, ";") {
		if name, value, _ := strings.Cut(parameter, "="); isCredential(name) && !wholeReference.MatchString(value) {
			w.Secrets.Add(value)
		}
	}
}

func parseMemory(text string) (int64, error) {
	match := regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([MGT])(I?B)?$`).FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
	}
	size, _ := strconv.ParseFloat(match[1], 64) // the pattern has checked it
	unit := 1024.0
	if match[3] == "B" {
		unit = 1000
	}
	for range strings.Index("KMGT", match[2]) + 1 {
		size *= unit
	}
	if size < minWorkerMemory {
		return 0, fmt.Errorf("it must be at least %dMiB", minWorkerMemory>>20)
	}
	return int64(size), nil
}
