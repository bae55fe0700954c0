package wasm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
)

const (
	maxLogBytes plugin.Size = 4 << 20 // in one call
	// logEntryCost is added to each entry, so that endless empty ones meet the limit too.
	logEntryCost      = 16
	shownLines        = 8
	errnoNotSupported = 58
)

// sandbox holds one instance to its limits. The guest runs on the caller's goroutine, and is stopped by a panic in a
// host function, which wazero turns into an error.
type sandbox struct {
	limits plugin.Limits
	memory memory
	files  folder
	log    func(abi.Log)

	// The rest belongs to the call under way.
	ctx      context.Context
	deadline time.Time
	printed  []byte
	logged   plugin.Size
	stopped  error
}

type instanceKey struct{}

func instanceOf(ctx context.Context) *instance { return ctx.Value(instanceKey{}).(*instance) }

func addHostModules(ctx context.Context, runtime wazero.Runtime) error {
	refuel := api.GoFunc(func(ctx context.Context, stack []uint64) {
		instanceOf(ctx).checkTime()
		stack[0] = fuel.Refill
	})
	send := api.GoFunc(func(ctx context.Context, stack []uint64) {
		instanceOf(ctx).receive(uint32(stack[0]), uint32(stack[1]), uint32(stack[2]))
	})
	readFile := api.GoFunc(func(ctx context.Context, stack []uint64) {
		stack[0] = uint64(instanceOf(ctx).readFile(uint32(stack[0]), uint32(stack[1]), uint32(stack[2]), uint32(stack[3])))
	})
	_, refuelErr := runtime.NewHostModuleBuilder(fuel.ImportModule).
		NewFunctionBuilder().WithGoFunction(refuel, nil, i32s(1)).Export(fuel.ImportName).Instantiate(ctx)
	_, sendErr := runtime.NewHostModuleBuilder(abi.ImportModule).
		NewFunctionBuilder().WithGoFunction(send, i32s(3), nil).Export(abi.ImportSend).
		NewFunctionBuilder().WithGoFunction(readFile, i32s(4), i32s(1)).Export(abi.ImportReadFile).Instantiate(ctx)
	// A WASI call can do much work for one unit of fuel, so each looks at the clock.
	timed := experimental.FunctionListenerFactoryFunc(func(api.FunctionDefinition) experimental.FunctionListener {
		return experimental.FunctionListenerFunc(
			func(ctx context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
				instanceOf(ctx).checkTime()
			})
	})
	system := runtime.NewHostModuleBuilder(wasi_snapshot_preview1.ModuleName)
	wasi_snapshot_preview1.NewFunctionExporter().ExportFunctions(system)
	// wazero grows its table of descriptors to any number that a guest names, outside the memory limit.
	unsupported := api.GoFunc(func(_ context.Context, stack []uint64) { stack[0] = errnoNotSupported })
	system.NewFunctionBuilder().WithGoFunction(unsupported, i32s(2), i32s(1)).Export("fd_renumber")
	_, wasiErr := system.Instantiate(experimental.WithFunctionListenerFactory(ctx, timed))
	return errors.Join(refuelErr, sendErr, wasiErr)
}

// config is all that a guest gets. By wazero's defaults it has no other file, no socket, argument or variable, and empty input.
func (s *sandbox) config() wazero.ModuleConfig {
	return wazero.NewModuleConfig().WithName("").WithStartFunctions().WithStdout(s).WithStderr(s).WithFSConfig(s.files.mount()).
		WithRandSource(rand.Reader).WithSysWalltime().WithSysNanotime().WithNanosleep(s.sleep)
}

// guard runs one call into the guest, and explains its failure.
func (s *sandbox) guard(ctx context.Context, call func() error) error {
	s.ctx, s.deadline = ctx, time.Now().Add(s.limits.Time)
	s.printed, s.logged, s.memory.exhausted, s.files.refusal = s.printed[:0], 0, false, nil
	err := call()
	if s.stopped != nil {
		err = s.stopped
	}
	var said *abi.Error
	switch {
	case err == nil || s.files.refusal == nil:
	case errors.As(err, &said):
		said.Text += "; " + s.files.refusal.Error()
	default:
		err = fmt.Errorf("%w; %w", err, s.files.refusal)
	}
	if err == nil || errors.As(err, &said) && !s.memory.exhausted {
		for line := range strings.Lines(string(s.printed)) {
			s.log(abi.Log{Level: abi.LevelInfo, Text: line})
		}
		return err
	}
	// Go's dump of a deep stack can outlast the time limit, but the memory is still the cause.
	if s.memory.exhausted && ctx.Err() == nil {
		err = fmt.Errorf("it ran out of memory, of which its limit is %s: %w", s.limits.Memory, err)
	}
	if words := lastWords(string(s.printed)); words != "" {
		return fmt.Errorf("%w; it printed: %s", err, words)
	}
	return err
}

// lastWords returns the end of what a guest printed, less the stack dump that follows a Go guest's message.
func lastWords(printed string) string {
	for _, dump := range []string{"\n\ngoroutine ", "\n\nruntime stack:"} {
		printed, _, _ = strings.Cut(printed, dump)
	}
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}

// crash puts wazero's error into a line: the cause, and the function in which a trap happened.
func crash(err error) error {
	if err == nil {
		return nil
	}
	if exit := (*sys.ExitError)(nil); errors.As(err, &exit) {
		return fmt.Errorf("it exited with status %d", exit.ExitCode())
	}
	first, trace, traced := strings.Cut(err.Error(), "\nwasm stack trace:\n\t")
	if !traced {
		return err
	}
	if _, cause, found := strings.Cut(first, "wasm error: "); found {
		first = cause
	}
	frame, _, _ := strings.Cut(trace, "(")
	if _, name, _ := strings.Cut(frame, "."); name != "" && name[0] != '$' {
		first += ", in " + name
	}
	return errors.New("it trapped: " + first)
}

// stop ends the guest's call. It is for host functions.
func (s *sandbox) stop(err error) {
	s.stopped = err
	panic(err)
}

func (s *sandbox) checkTime() {
	if s.ctx.Err() != nil {
		s.stop(fmt.Errorf("it was stopped: %w", context.Cause(s.ctx)))
	}
	if time.Until(s.deadline) < 0 {
		s.stop(fmt.Errorf("a call ran past its time limit of %s", s.limits.Time))
	}
}

func (s *sandbox) sleep(nanoseconds int64) {
	if time.Duration(nanoseconds) > time.Until(s.deadline) {
		s.stop(fmt.Errorf("it would sleep past its time limit of %s", s.limits.Time))
	}
	timer := time.NewTimer(time.Duration(nanoseconds))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.ctx.Done():
	}
	s.checkTime()
}

func (s *sandbox) chargeLog(size int) {
	if s.logged += plugin.Size(size) + logEntryCost; s.logged > maxLogBytes {
		s.printed = s.printed[:0]
		s.stop(fmt.Errorf("it logged more than the limit of %s in one call", maxLogBytes))
	}
}

// Write takes the guest's standard output and error. They wait for the call's end, as they may explain its failure.
func (s *sandbox) Write(text []byte) (int, error) {
	s.chargeLog(len(text))
	s.printed = append(s.printed, text...)
	return len(text), nil
}
