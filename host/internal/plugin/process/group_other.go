//go:build !unix

package process

import (
	"errors"
	"os"
	"os/exec"
)

var errNoGroups = errors.New("out-of-process extensions need the process groups of a Unix system")

type watcher struct{ lifeline *os.File }

func watch(string, ...string) (*watcher, error) { return nil, errNoGroups }

func (*watcher) start(*exec.Cmd) (func(), error) { return nil, errNoGroups }

func (*watcher) release() {}

func readReady(uintptr, []byte) int { return 0 }

func writeProgram(string, []byte) error { return errNoGroups }
