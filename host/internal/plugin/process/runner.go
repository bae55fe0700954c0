package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/host/internal/plugin"
)

// killFamily is a script that kills the processes whose environment holds $1, which finds the descendants that left
// their process group. Without /proc it finds none.
const killFamily = `for round in 1 2 3; do
	strays=$(grep -lsF -- "$1" /proc/[0-9]*/environ | cut -d/ -f3)
	[ -n "$strays" ] || break
	kill -s KILL $strays
done`

// groupRunner runs a child for go-plugin. The library's own runner would hand it weft's standard input, take any print
// for the handshake, and neither kill its children nor stop waiting for them.
type groupRunner struct {
	command *exec.Cmd
	address string
	// family is the variable, with its value, by which the child's descendants are known.
	family string

	prints    *prints
	handshake *os.File
	kill      func()
	// exited is closed once the child is dead and its group is killed.
	exited chan struct{}
}

func (r *groupRunner) Start(context.Context) error {
	watcher, err := watch("kill -s KILL 0")
	if err != nil {
		return err
	}
	kill, err := r.startIn(watcher)
	if err != nil {
		watcher.release()
		r.closeFiles()
		return err
	}
	// Killed once only: when the watcher has been waited for, the group's number may be another's.
	r.kill = sync.OnceFunc(kill)
	go func() {
		_ = r.command.Wait()
		r.kill()
		watcher.release()
		if sweeper, err := watch(killFamily, r.family); err == nil {
			sweeper.release()
		}
		r.handshake.Close()
		close(r.exited)
	}()
	return nil
}

func (r *groupRunner) startIn(w *watcher) (kill func(), err error) {
	var output, handshake *os.File
	if r.prints, output, err = collectPrints(); err != nil {
		return nil, err
	}
	defer output.Close()
	if r.handshake, handshake, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer handshake.Close()
	r.command.Stdout, r.command.Stderr, r.command.ExtraFiles = output, output, []*os.File{w.lifeline, handshake}
	return w.start(r.command)
}

func (r *groupRunner) closeFiles() {
	r.handshake.Close()
	if r.prints != nil {
		r.prints.file.Close()
	}
}

// death says how a child that has exited did so.
func (r *groupRunner) death() error {
	if last := r.prints.last(); last != "" {
		return fmt.Errorf("its process ended (%s), after printing:\n%s", r.command.ProcessState, last)
	}
	return fmt.Errorf("its process ended (%s)", r.command.ProcessState)
}

// memory is how much the child holds, apart from the files that it maps, or 0 where the system does not tell.
func (r *groupRunner) memory() plugin.Size {
	text, _ := os.ReadFile("/proc/" + r.ID() + "/statm")
	var all, resident, shared int64
	if _, err := fmt.Sscan(string(text), &all, &resident, &shared); err != nil {
		return 0
	}
	return plugin.Size((resident - shared) * int64(os.Getpagesize()))
}

func (r *groupRunner) Wait(context.Context) error {
	<-r.exited
	return nil
}

func (r *groupRunner) Kill(context.Context) error {
	r.kill()
	return nil
}

// PluginToHost keeps the token and the data from going anywhere but to the port that the child was given.
func (r *groupRunner) PluginToHost(network, address string) (string, string, error) {
	if network != "tcp" || address != r.address {
		return "", "", fmt.Errorf("it listens at %s %q, not at %s", network, address, r.address)
	}
	return network, address, nil
}

func (*groupRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (r *groupRunner) ID() string { return strconv.Itoa(r.command.Process.Pid) }

func (r *groupRunner) Name() string { return r.command.Path }

func (r *groupRunner) Stdout() io.ReadCloser { return r.handshake }

func (*groupRunner) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (*groupRunner) Diagnose(context.Context) string { return "" }
