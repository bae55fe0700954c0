//go:build unix

package driver

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup also keeps a terminal's Ctrl-C from Spark, so that weft can stop it in good order.
func ownGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func askGroupToEnd(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
