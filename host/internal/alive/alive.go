// Package alive tells whether the process that left a record behind has ended.
package alive

import (
	"errors"
	"os"
	"syscall"
)

// Machine names where a process id has its meaning. Containers may share a host name, but then not this link.
func Machine() string {
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return name + " " + namespace
}

// HasEnded reports whether a process is known to be gone, which one on another machine never is.
func HasEnded(machine string, id int) bool {
	if machine != Machine() {
		return false
	}
	process, err := os.FindProcess(id)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
