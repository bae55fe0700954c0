// Command weft checks, previews and runs data pipelines written in TOML.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/registry"
)

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitInvalid
)

// app is what the commands share.
type app struct {
	registry *registry.Registry
	// stdout takes data. Everything else goes to the screen.
	stdout *output
	screen *screen
	// started is set once the command line is understood. An error before that is one of usage.
	started bool
	// result is what --json prints at the end.
	result result
	// closing is printed last, after any errors.
	closing string
	// expandHeap is nil until the runtime is tuned.
	expandHeap func()
}

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	ctx, stop := untilInterrupted()
	defer stop()
	a := &app{registry: builtin.Registry(), stdout: &output{to: os.Stdout}, screen: newScreen(os.Stderr)}
	root := a.rootCommand()
	root.SetArgs(args)
	if strings.HasPrefix(optionalArg(args, 0), cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	command, err := root.ExecuteContextC(ctx)
	if !a.started && err != nil {
		err = usageError(diag.Errorf(diag.Span{}, "%w", err).WithHint(usageHint(command, err)))
		a.result.wanted = slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
	}
	return a.finish(ctx, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "weft",
		Short: "Run data pipelines written in TOML",
		Long: `weft runs data pipelines written in TOML.

Data goes to standard output; progress, warnings and errors go to standard error.
The exit status is 0 when done, 1 if the run failed, and 2 if the command or the
pipeline is invalid, in which case nothing was written.`,
		Example: `  weft init shop
  weft check orders.toml
  weft preview orders.toml large_orders
  weft run orders.toml --set day=2026-01-31`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetVersionTemplate("weft {{.Version}}\n")
	root.SetOut(a.stdout)
	root.AddCommand(
		a.initCommand(),
		a.discoverCommand(),
		a.runCommand(),
		a.checkCommand(),
		a.previewCommand(),
		a.schemaCommand(),
		a.explainCommand(),
		a.tableCommand(),
		a.stateCommand(),
		a.runsCommand(),
		a.lineageCommand(),
		a.searchCommand(),
		a.auditCommand(),
		a.functionsCommand(),
		a.jsonSchemaCommand(),
		a.serveCommand(),
		a.tokenCommand(),
		a.pluginCommand(),
		a.workerCommand(),
	)
	addHelpCommands(root)
	return root
}

// usageError marks an error as a fault in the command, with exit status 2.
func usageError(err error) error {
	return &host.Error{Invalid: true, Diagnostics: diag.At(diag.Span{}, err)}
}

// finish reports how the command ended, and returns its exit status.
func (a *app) finish(ctx context.Context, err error) int {
	if a.stdout.readerGone() {
		a.screen.print("")
		return exitDone
	}
	if err == nil {
		err = a.stdout.err
	}
	status, word := exitFailed, string(host.Failed)
	switch failure, _ := errors.AsType[*host.Error](err); {
	case err == nil:
		status, word = exitDone, string(host.Succeeded)
	case ctx.Err() != nil:
		word = string(host.Cancelled)
	case failure != nil && failure.Invalid:
		status, word = exitInvalid, "invalid"
	}
	problems := diag.At(diag.Span{}, err)
	a.screen.printErrors(problems)
	a.screen.print(a.closing)
	if a.result.wanted {
		if err := a.result.write(a.stdout, word, problems); err != nil && !a.stdout.readerGone() {
			a.screen.printErrors(diag.At(diag.Span{}, err))
			return max(status, exitFailed)
		}
	}
	return status
}

// untilInterrupted returns a context that the first signal to stop cancels, so that the run can remove what it staged.
// A second signal ends the process at once.
func untilInterrupted() (context.Context, func()) {
	// With a handler, writing to a closed pipe is an error and not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // nohup keeps its meaning
			signal.Notify(signals, s)
		}
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		select {
		case s := <-signals:
			signal.Stop(signals)
			cancel(fmt.Errorf("stopped by a signal (%s)", s))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// output is standard output, remembering its first error.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.to.Write(p)
	}
	return n, o.err
}

// readerGone reports whether the other end of a pipe, such as head, has had enough.
func (o *output) readerGone() bool { return errors.Is(o.err, syscall.EPIPE) }
