package extism

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm"
)

// guest is one running copy of a plugin, with its kernel.
type guest struct {
	sandbox *wasm.Sandbox
	limits  plugin.Limits
	plugin  *sdk.Plugin
	// self leads watchers back to the guest. It is never cancelled: fuel stops the guest, not wazero.
	self context.Context
	// finished says that the guest has exited, and cannot be called again.
	finished bool

	// The rest belongs to the call under way.
	blocks     blocks
	allocating uint64
	// unnoted is the size of the input, until it is among the blocks.
	unnoted int
	failed  bool
}

func (m *module) startGuest(ctx context.Context, log func(abi.Log)) (*guest, error) {
	sandbox, err := wasm.NewSandbox(m.registration, log)
	if err != nil {
		return nil, err
	}
	g := &guest{sandbox: sandbox, limits: m.registration.Limits}
	g.self = context.WithValue(context.Background(), guestKey{}, g)
	if err := sandbox.Guard(ctx, func() error { return g.instantiate(m.compiled) }); err != nil {
		g.close()
		return nil, fmt.Errorf("while starting, %w", err)
	}
	g.plugin.SetLogger(func(level sdk.LogLevel, text string) {
		sandbox.Log(abi.Log{Level: abi.LevelInfo + abi.Level(level-sdk.LogLevelInfo), Text: text})
	})
	return g, nil
}

func (g *guest) instantiate(compiled *sdk.CompiledPlugin) error {
	// A module's start function needs fuel before the SDK has a plugin, and the SDK's host functions insist on one.
	ctx := context.WithValue(g.self, sdk.PluginCtxKey("plugin"), &sdk.Plugin{})
	var err error
	g.plugin, err = compiled.Instance(experimental.WithMemoryAllocator(ctx, g.sandbox), sdk.PluginInstanceConfig{ModuleConfig: g.sandbox.Config()})
	if err == nil {
		return nil
	}
	_, from, _ := strings.Cut(err.Error(), "module[")
	if from, missing := strings.CutSuffix(from, "] not instantiated"); missing {
		return fmt.Errorf("it imports host functions from %q, which the sandbox does not offer", from)
	}
	return wasm.Crash(err)
}

// call runs a function over one input. An error that the plugin itself reports is an *abi.Error.
func (g *guest) call(ctx context.Context, function string, input []byte) (output []byte, err error) {
	g.blocks, g.unnoted, g.failed, g.finished = g.blocks[:0], len(input), false, function == exportMain
	err = g.sandbox.Guard(ctx, func() error {
		if len(input) > maxBlock-1 {
			return errors.New("its input is over 2GiB, the most that a plugin can be given at once")
		}
		var status uint32
		var err error
		status, output, err = g.plugin.CallWithContext(g.self, function, input)
		switch {
		case err != nil && !g.failed:
			return wasm.Crash(err)
		case err != nil:
			return &abi.Error{Text: g.plugin.GetError() + g.laterCrash(err)}
		case status != 0:
			return &abi.Error{Text: fmt.Sprintf("it returned the status %d", int32(status))}
		case g.failed:
			return &abi.Error{Text: "it failed without saying why"}
		}
		return nil
	})
	return output, err
}

// laterCrash tells of a trap that followed the plugin's own message, as a panic does in some PDKs.
func (g *guest) laterCrash(err error) string {
	if err.Error() == g.plugin.GetError() {
		return ""
	}
	return "; " + wasm.Crash(err).Error()
}

// noteInput adds the input's block, whose address only the context of a host call tells.
func (g *guest) noteInput(ctx context.Context) {
	if g.unnoted > 0 {
		start, _ := ctx.Value(sdk.InputOffsetKey("inputOffset")).(uint64)
		g.blocks.add(start, uint64(g.unnoted))
		g.unnoted = 0
	}
}

func (g *guest) close() {
	if g.plugin != nil {
		g.plugin.Close(g.self)
		g.plugin = nil
	}
	g.sandbox.Close()
}

func overOutput(limits plugin.Limits) error {
	return fmt.Errorf("its output for one batch is over its limit of %s", limits.Output)
}
