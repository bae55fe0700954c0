//go:build unix

package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
	serve "github.com/weft/weft/abi/process"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/vec"
)

// TestMain lets the test's own program be the extension, its worker, and a host to be killed.
func TestMain(m *testing.M) {
	switch role := os.Args[len(os.Args)-1]; {
	case role == "worker":
		time.Sleep(time.Minute)
	case role == "host":
		host()
	case role == "broken":
		fmt.Println("no module named grpc")
		os.Exit(3)
	case role == "unbound":
		fmt.Println("lost the race")
		os.Exit(wire.StatusNoPort)
	case os.Getenv(wire.EnvProtocol) != "":
		fmt.Println("a print before the handshake")
		serve.Serve(testPlugin())
	default:
		os.Exit(m.Run())
	}
}

func host() {
	m, _ := loadSelf(registration())
	in, _ := m.Start(context.Background(), func(abi.Log) {})
	pids, _ := act(context.Background(), in, "spawn")
	fmt.Println(pids, m.(*module).dir)
	_, _ = act(context.Background(), in, "freeze")
}

func testPlugin() *guest.Plugin {
	return &guest.Plugin{
		Classes: []guest.Class{{Name: "copy", Plan: planCopy}, {Name: "firsts", Plan: planFirsts}},
		Functions: []guest.Function{{Name: "act", Args: []string{"what string"}, Result: "string",
			Call: func(_ int, args []*guest.Column, out *guest.Builder) error {
				result, err := perform(args[0].String(0))
				out.AppendString(result)
				return err
			},
		}},
	}
}

func planCopy(p *guest.Plan) error {
	var from []*guest.Column
	var to []*guest.Builder
	for _, f := range p.Schema() {
		from, to = append(from, p.Read(f.Name)), append(to, p.Write(f.Name, f.Type.String()))
	}
	p.OnBatch(func(rows int) error {
		for i := range from {
			for row := range rows {
				to[i].AppendFrom(from[i], row)
			}
		}
		return nil
	})
	return nil
}

func planFirsts(p *guest.Plan) error {
	p.KeyBy("text")
	p.PickRows()
	p.OnGroup(func(g guest.Group) error {
		if g.First {
			p.Pick(g.Start)
		}
		return nil
	})
	return nil
}

func perform(what string) (string, error) {
	switch what {
	case "fail":
		return "", errors.New("no good")
	case "die":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(7)
	case "sleep":
		time.Sleep(time.Minute)
	case "freeze":
		// A stopped process cannot watch its own lifeline.
		return "", exec.Command("/bin/sh", "-c", fmt.Sprint("kill -s STOP ", os.Getpid())).Run()
	case "print":
		fmt.Println(strings.Repeat("x", 1<<20))
		fmt.Print("\xffdone")
	case "flood":
		for {
			fmt.Println("again")
		}
	case "hoard":
		return strings.Repeat("x", 96<<20)[:1], nil
	case "large":
		return strings.Repeat("x", 2<<20), nil
	case "garble":
		return "\xff", nil
	case "environment":
		return strings.Join(os.Environ(), "\n"), nil
	case "port":
		return os.Getenv(wire.EnvPort), nil
	case "spawn":
		worker := exec.Command(os.Args[0], "worker")
		worker.Stdout = os.Stdout
		// As a daemon does, where weft can find one.
		worker.SysProcAttr = &syscall.SysProcAttr{Setsid: runtime.GOOS == "linux"}
		if err := worker.Start(); err != nil {
			return "", err
		}
		return fmt.Sprint(os.Getpid(), worker.Process.Pid), nil
	}
	return "", nil
}

func registration() *plugin.Registration {
	return &plugin.Registration{
		Name: "self", Settings: plugin.Settings{FirstPort: 25400, LastPort: 25500, MaxTries: 3},
		Limits: plugin.Limits{Memory: plugin.DefaultMemory, Time: plugin.DefaultTime, Output: plugin.DefaultOutput},
	}
}

func loadSelf(r *plugin.Registration, args ...string) (plugin.Module, error) {
	return load(r, func(string) (program, error) {
		path, err := os.Executable()
		return program{path: path, args: args}, err
	})
}

func texts(values ...string) vec.Batch {
	all := vec.Strings{Offsets: []int{0}}
	for _, value := range values {
		all.Data = append(all.Data, value...)
		all.Offsets = append(all.Offsets, len(all.Data))
	}
	return vec.Batch{Rows: len(values), Columns: []*vec.Column{vec.NewStrings(vec.Type{Kind: vec.String}, all, nil)}}
}

func act(ctx context.Context, in plugin.Instance, what string) (string, error) {
	result, err := in.Function(ctx, 0, abi.Type{Kind: abi.String}, texts(what))
	if err != nil {
		return "", err
	}
	return string(result.Strings().Data), nil
}
