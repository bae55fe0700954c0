//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// watcher is a shell, in a process group of its own, that acts when the lifeline ends. Since only weft holds the
// other end, that happens however weft dies.
type watcher struct {
	shell *exec.Cmd
	// lifeline is the end to read, and held the end that weft holds.
	lifeline, held *os.File
}

// watch starts a watcher. On a system without a shell only the lifeline is made, which the SDKs watch too.
func watch(action string, args ...string) (*watcher, error) {
	lifeline, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// It ignores the signals that a child may send to its whole group.
	shell := exec.Command("/bin/sh", append([]string{"-c", `trap '' HUP INT TERM; read line; ` + action, "weft-watcher"}, args...)...)
	shell.Stdin, shell.Env, shell.SysProcAttr = lifeline, []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); os.IsNotExist(err) {
		shell = nil
	} else if err != nil {
		lifeline.Close()
		held.Close()
		return nil, err
	}
	return &watcher{shell, lifeline, held}, nil
}

// start runs a command in the watcher's group, and returns what kills that group.
func (w *watcher) start(command *exec.Cmd) (kill func(), err error) {
	group := 0
	if w.shell != nil {
		group = w.shell.Process.Pid
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := command.Start(); err != nil {
		return nil, err
	}
	if group == 0 {
		group = command.Process.Pid
	}
	return func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = command.Process.Kill()
	}, nil
}

// release ends the lifeline, and waits for the watcher to act.
func (w *watcher) release() {
	w.lifeline.Close()
	w.held.Close()
	if w.shell != nil {
		_ = w.shell.Wait()
	}
}

// readReady reads from a pipe without waiting. It returns 0 at the end, and -1 when nothing is ready.
func readReady(descriptor uintptr, buffer []byte) int {
	for {
		switch n, err := syscall.Read(int(descriptor), buffer); err {
		case nil:
			return n
		case syscall.EAGAIN:
			return -1
		case syscall.EINTR:
		default:
			return 0
		}
	}
}

// writeProgram holds off forks, since a program cannot run while any process has it open for writing.
func writeProgram(path string, code []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, code, 0o700)
}
