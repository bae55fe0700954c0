//go:build !unix

package driver

import (
	"os"
	"os/exec"
)

// Without process groups, the rest of the driver ends when it finds its socket closed.

func ownGroup(*exec.Cmd) {}

func askGroupToEnd(*os.Process) {}

func killGroup(leader *os.Process) { _ = leader.Kill() }
