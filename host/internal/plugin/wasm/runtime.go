// Package wasm runs extensions that follow docs/abi.md, in wazero's sandbox. docs/sandbox.md lists the guards.
package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
)

const (
	pageSize = 1 << 16
	// maxMemory keeps every size within 32 bits.
	maxMemory        = 1<<32 - pageSize
	exportMemory     = "memory"
	exportInitialize = "_initialize"
)

// Runtime is the runtime "wasm".
type Runtime struct {
	// CacheDir keeps compiled modules between runs, if it is set and only this user can write there.
	CacheDir string
	// withoutFuel lets the benchmark measure what the guard costs.
	withoutFuel bool
}

// Name implements plugin.Runtime.
func (Runtime) Name() string { return "wasm" }

// Accepts implements plugin.Runtime.
func (Runtime) Accepts(_ string, code []byte) bool { return bytes.HasPrefix(code, []byte("\x00asm")) }

// Load implements plugin.Runtime.
func (r Runtime) Load(ctx context.Context, registration *plugin.Registration, code []byte) (plugin.Module, error) {
	return unlessStopped(ctx, func(ctx context.Context) (plugin.Module, error) { return r.load(ctx, registration, code) })
}

func unlessStopped(ctx context.Context, load func(context.Context) (plugin.Module, error)) (plugin.Module, error) {
	// Compiling cannot be interrupted, so a run that is stopped leaves it to finish alone.
	var m plugin.Module
	done := make(chan error, 1)
	go func() {
		var err error
		m, err = load(context.WithoutCancel(ctx))
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return m, nil
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				m.Close()
			}
		}()
		return nil, fmt.Errorf("it was stopped while compiling: %w", context.Cause(ctx))
	}
}

// rewriteAndCompile adds fuel to a module and compiles it, both through the cache.
func rewriteAndCompile[M any](ctx context.Context, r Runtime, hash string, code []byte,
	compile func(context.Context, []byte, cacheEntry) (M, error),
) (m M, err error) {
	cached := openCache(r.CacheDir, hash)
	rewrite := fuel.Rewrite
	if r.withoutFuel {
		rewrite, cached = fuel.RewriteUnmetered, ""
	}
	rewritten, found := cached.read()
	if !found {
		if rewritten, err = rewrite(ctx, code); err != nil {
			return m, err
		}
		cached.write(rewritten)
	}
	m, err = compile(ctx, rewritten, cached)
	if err != nil && cached != "" {
		// A damaged or full cache must not stop a run.
		cached.remove()
		m, err = compile(ctx, rewritten, "")
	}
	return m, err
}

func (r Runtime) load(ctx context.Context, registration *plugin.Registration, code []byte) (*module, error) {
	m, err := rewriteAndCompile(ctx, r, registration.SHA256, code, compile)
	if err != nil {
		return nil, err
	}
	m.limits, m.files = registration.Limits, registration.FilesPath
	if err := m.check(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// module is a compiled guest, with a wazero runtime of its own.
type module struct {
	runtime  wazero.Runtime
	cache    wazero.CompilationCache
	compiled wazero.CompiledModule
	limits   plugin.Limits
	files    string
}

func compile(ctx context.Context, code []byte, cached cacheEntry) (_ *module, err error) {
	m := &module{cache: wazero.NewCompilationCache()}
	if cached != "" {
		if m.cache, err = wazero.NewCompilationCacheWithDir(string(cached)); err != nil {
			return nil, err
		}
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(m.cache).WithDebugInfoEnabled(false))
	if err = addHostModules(ctx, m.runtime); err == nil {
		m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), code)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *module) Close() {
	m.runtime.Close(context.Background())
	m.cache.Close(context.Background())
}

// check looks at the module's exports and imports, before any of it runs.
func (m *module) check() error {
	exports := m.compiled.ExportedFunctions()
	if exports["_start"] != nil {
		return errors.New("it is a program with _start, not a library: build a Go plugin with \"weft plugin build\", or " +
			plugin.GoBuildCommand + "; in C, use -Wl,--no-entry; in Rust, the crate type cdylib")
	}
	for _, want := range []struct {
		name            string
		params, results int
	}{{abi.ExportVersion, 0, 1}, {abi.ExportBuffer, 1, 1}, {abi.ExportCall, 3, 1}, {exportInitialize, 0, 0}} {
		f := exports[want.name]
		if f == nil && want.name != exportInitialize {
			return fmt.Errorf("it is not a weft plugin: it does not export %s", want.name)
		}
		if f != nil && (!slices.Equal(f.ParamTypes(), i32s(want.params)) || !slices.Equal(f.ResultTypes(), i32s(want.results))) {
			return fmt.Errorf("its export %s must take %d i32 and return %d", want.name, want.params, want.results)
		}
	}
	memory := m.compiled.ExportedMemories()[exportMemory]
	if memory == nil || len(m.compiled.ImportedMemories()) > 0 {
		return fmt.Errorf("it does not export a memory of its own as %q", exportMemory)
	}
	if least := plugin.Size(memory.Min()) * pageSize; least > m.memoryLimit() {
		return fmt.Errorf("it starts with %s of memory, which is over its limit of %s", least, m.limits.Memory)
	}
	for _, f := range m.compiled.ImportedFunctions() {
		from, name, _ := f.Import()
		if !slices.Contains([]string{abi.ImportModule, fuel.ImportModule, wasi_snapshot_preview1.ModuleName}, from) {
			return fmt.Errorf("it imports %q from %q, which the sandbox does not offer", name, from)
		}
	}
	return nil
}

func (m *module) memoryLimit() plugin.Size { return min(m.limits.Memory, maxMemory) }

func i32s(count int) []api.ValueType { return slices.Repeat([]api.ValueType{api.ValueTypeI32}, count) }
