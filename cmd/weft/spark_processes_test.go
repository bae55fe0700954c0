//go:build integration && linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// processState is empty for a process that has gone.
func processState(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}

// nextWriter returns a search for a worker that is writing a new data file of the table, and has the other files open.
func nextWriter(table string, others ...string) func() int {
	pattern := filepath.Join(table, ".*") // a file is hidden until it is finished
	abandoned, _ := filepath.Glob(pattern)
	return func() int {
		unfinished, _ := filepath.Glob(pattern)
		return stoppedWriter(slices.DeleteFunc(unfinished, func(file string) bool { return slices.Contains(abandoned, file) }), others)
	}
}

// stoppedWriter stops and returns a worker that has one of the unfinished files open, and all the others, or else 0.
func stoppedWriter(unfinished, others []string) int {
	if len(unfinished) == 0 {
		return 0
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range slices.Backward(processes) {
		if line, _ := os.ReadFile(process + "/cmdline"); !bytes.HasSuffix(line, []byte("\x00worker\x00")) {
			continue
		}
		writes := func() bool {
			open, _ := filepath.Glob(process + "/fd/*")
			for i := range open {
				open[i], _ = os.Readlink(open[i])
			}
			isOpen := func(file string) bool { return slices.Contains(open, file) }
			return slices.ContainsFunc(unfinished, isOpen) && !slices.ContainsFunc(others, func(file string) bool { return !isOpen(file) })
		}
		pid, _ := strconv.Atoi(filepath.Base(process))
		if !writes() || syscall.Kill(pid, syscall.SIGSTOP) != nil {
			continue
		}
		if writes() {
			return pid
		}
		_ = syscall.Kill(pid, syscall.SIGCONT) // it had just finished
	}
	return 0
}
