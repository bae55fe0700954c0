// Package extism runs plugins that were written with an Extism PDK, within the sandbox of package wasm.
// docs/plugins-extism.md is its manual.
package extism

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"

	sdk "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm"
	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
)

const (
	hostModule = "extism:host/env"
	// exportMain is the one entry of a plugin that is built as a program.
	exportMain = "_start"
	// outputVariable makes the SDK send what a guest prints to the terminal, past the limits and with its secrets.
	outputVariable   = "EXTISM_ENABLE_WASI_OUTPUT"
	maxVariableBytes = 16 << 20
)

// Runtime is the runtime "extism". It must be asked before wasm.Runtime, which accepts any module.
type Runtime struct {
	// CacheDir is as for wasm.Runtime.
	CacheDir string
}

// Name implements plugin.Runtime.
func (Runtime) Name() string { return "extism" }

// Accepts implements plugin.Runtime, for a module that imports from Extism's host.
func (Runtime) Accepts(_ string, code []byte) bool {
	const importSection = 2
	rest, isModule := bytes.CutPrefix(code, []byte("\x00asm\x01\x00\x00\x00"))
	for isModule && len(rest) > 0 {
		size, width := binary.Uvarint(rest[1:])
		if width <= 0 || size > uint64(len(rest)-1-width) {
			break
		}
		content := rest[1+width:]
		if rest[0] == importSection {
			return bytes.Contains(content[:size], []byte(hostModule))
		}
		rest = content[size:]
	}
	return false
}

// Load implements plugin.Runtime.
func (r Runtime) Load(ctx context.Context, registration *plugin.Registration, code []byte) (plugin.Module, error) {
	if _, isSet := os.LookupEnv(outputVariable); isSet {
		return nil, errors.New("unset " + outputVariable + ": it would let the plugin print past the sandbox")
	}
	// The SDK has one level for the whole process, and by default drops every entry.
	sdk.SetLogLevel(sdk.LogLevelInfo)
	return wasm.LoadWith(ctx, r.CacheDir, registration, code,
		func(ctx context.Context, rewritten []byte, cache wazero.CompilationCache) (plugin.Module, error) {
			return compile(ctx, registration, rewritten, cache)
		})
}

type module struct {
	registration *plugin.Registration
	compiled     *sdk.CompiledPlugin
	cache        wazero.CompilationCache
	// callable says whether an export has the signature of an Extism function. The SDK shows no signatures, so they
	// are noted as it compiles: first its kernel's, which the guest's then replace.
	callable map[string]bool
}

func compile(ctx context.Context, registration *plugin.Registration, code []byte, cache wazero.CompilationCache) (plugin.Module, error) {
	refuel := sdk.NewHostFunctionWithStack(fuel.ImportName,
		func(_ context.Context, _ *sdk.CurrentPlugin, stack []uint64) { stack[0] = fuel.Refill }, nil, []sdk.ValueType{sdk.ValueTypeI32})
	refuel.SetNamespace(fuel.ImportModule)
	// With no AllowedHosts there is no HTTP. AllowedPaths does not confine and Timeout is slow, so the sandbox does both.
	manifest := sdk.Manifest{Wasm: []sdk.Wasm{sdk.WasmData{Data: code}}, Memory: &sdk.ManifestMemory{MaxVarBytes: maxVariableBytes}}
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache).WithDebugInfoEnabled(false)
	m := &module{registration: registration, cache: cache, callable: map[string]bool{}}
	var err error
	m.compiled, err = sdk.NewCompiledPlugin(experimental.WithFunctionListenerFactory(ctx, m), manifest,
		sdk.PluginConfig{RuntimeConfig: config, EnableWasi: true}, []sdk.HostFunction{refuel})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// NewFunctionListener implements experimental.FunctionListenerFactory. Only the host's functions are watched.
func (m *module) NewFunctionListener(f api.FunctionDefinition) experimental.FunctionListener {
	if f.GoFunction() != nil {
		return watcherOf(f.ModuleName(), f.ExportNames()[0])
	}
	for _, name := range f.ExportNames() {
		results := f.ResultTypes()
		m.callable[name] = len(f.ParamTypes()) == 0 && (len(results) == 0 || slices.Equal(results, []api.ValueType{api.ValueTypeI32}))
	}
	return nil
}

// functionsOf picks, in order, the exports that are the plugin's own functions rather than its compiler's.
func (m *module) functionsOf(guest *sdk.Plugin) []string {
	var names []string
	for name := range guest.Module().ExportedFunctions() {
		begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if m.callable[name] && !slices.ContainsFunc([]string{"_", "asyncify_", "hs_", "go_scheduler"}, begins) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && guest.FunctionExists(exportMain) {
		return []string{exportMain}
	}
	slices.Sort(names)
	return names
}

// TakesAnyProperty implements plugin.Configurable: a plugin does not declare the keys of its config.
func (*module) TakesAnyProperty() {}

func (m *module) Close() {
	m.compiled.Close(context.Background())
	m.cache.Close(context.Background())
}
