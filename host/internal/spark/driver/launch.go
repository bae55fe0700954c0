package driver

import (
	"cmp"
	_ "embed" // for the script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

var (
	//go:embed driver.py
	driverScript string
	//go:embed weft_backends.py
	backendsScript string
	//go:embed weft_connect.py
	connectScript string
)

const settingsFile = "spark.properties"

// findProgram returns the program that runs the script.
func findProgram(cluster config.Cluster) (string, error) {
	name, hint := cmp.Or(cluster.Submit, "spark-submit"), "install Spark 4 and put its bin folder on the PATH, or set the cluster's spark_submit"
	if cluster.Remote != "" {
		name, hint = cmp.Or(cluster.Python, "python3"), "Spark Connect needs a Python with pyspark 4: put it on the PATH, or set the cluster's python"
	}
	program, err := exec.LookPath(name)
	if home := os.Getenv("SPARK_HOME"); err != nil && home != "" && name == "spark-submit" {
		program, err = exec.LookPath(filepath.Join(home, "bin", name))
	}
	if err != nil {
		return "", diag.Errorf(diag.Span{}, "cannot find the program %s", name).WithHint(hint)
	}
	return program, nil
}

func (s *Session) launch(program string) (*process, error) {
	files := map[string]string{"driver.py": driverScript, "weft_backends.py": backendsScript, "weft_connect.py": connectScript}
	args := []string{filepath.Join(s.folder, "driver.py"), s.listener.address}
	if s.options.Cluster.Remote == "" {
		// Settings may be secret, so they go in a file. Without the second flag it would replace spark-defaults.conf.
		files[settingsFile] = properties(s.submitSettings())
		args = append([]string{"--properties-file", filepath.Join(s.folder, settingsFile), "--load-spark-defaults"}, args...)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	command := exec.Command(program, args...)
	command.Env, command.Stdout, command.Stderr, command.WaitDelay = s.environment(), s.log, s.log, time.Second
	ownGroup(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command: command, exited: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// forgetSettings removes the file of settings, which Spark has read by the time that the script runs.
func (s *Session) forgetSettings() { _ = os.Remove(filepath.Join(s.folder, settingsFile)) }

// environment is weft's own, without the pipeline's secrets and what would lead to another Spark.
func (s *Session) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains([]string{"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED", "SPARK_API_MODE"}, name) {
			return true
		}
		return value != "" && strings.Trim(s.options.Hide(value), "*") == "" && !sparkReads(name)
	})
	if s.options.Cluster.Local() && os.Getenv("SPARK_LOCAL_IP") == "" {
		env = append(env, "SPARK_LOCAL_IP="+loopback)
	}
	if os.Getenv("LC_ALL")+os.Getenv("LC_CTYPE")+os.Getenv("LANG") == "" {
		env = append(env, "LC_CTYPE=C.UTF-8") // or Java cannot open a file whose name is not ASCII
	}
	return env
}

// sparkReads reports whether a variable is meant for Spark too, even if a pipeline reads it as a secret.
func sparkReads(name string) bool {
	return slices.Contains([]string{"PATH", "HOME", "USER", "TMPDIR", "LANG", "KUBECONFIG", "JAVA_HOME", "SPARK_HOME", "SPARK_LOCAL_IP"}, name) ||
		strings.HasSuffix(name, "_CONF_DIR") || strings.HasPrefix(name, "PYSPARK_") || strings.HasPrefix(name, "PYTHON")
}

// process is spark-submit or Python, with all that it starts.
type process struct {
	command *exec.Cmd
	// err is set before exited is closed.
	exited chan struct{}
	err    error
}

// wait reports whether the process ended in time.
func (p *process) wait(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// stop first lets the JVM run its hooks, which withdraw an application that is still waiting for its cluster.
func (p *process) stop() {
	askGroupToEnd(p.command.Process)
	p.wait(exitGrace)
	killGroup(p.command.Process)
	<-p.exited
}

// death says why the driver went, when nobody told it to.
func (s *Session) death() error {
	what, cause := "Spark's driver stopped", s.log.cause()
	select {
	case <-s.ready:
	default:
		what = "Spark did not start"
	}
	select {
	case <-s.process.exited:
		if s.process.err != nil {
			what += fmt.Sprintf(" (%v)", s.process.err)
		}
	default:
	}
	if strings.Contains(cause, "--load-spark-defaults") {
		return s.explain("weft needs Spark 4 or later, and this spark-submit is older", "")
	}
	return s.explain(what, cause)
}

// explain words a failure of Spark itself, and not of a query.
func (s *Session) explain(what, cause string) error {
	if cause != "" {
		what += ": " + cause
	}
	if name := s.options.Cluster.Name; name != "" {
		what = fmt.Sprintf("cluster %q: %s", name, what)
	}
	d := diag.Errorf(diag.Span{}, "%s", s.options.Hide(what))
	if s.options.LogFile != "" {
		d.Hint = "Spark's own output is in " + config.ShortPath(s.options.LogFile)
	}
	return d
}
