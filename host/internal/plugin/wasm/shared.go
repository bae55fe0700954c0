package wasm

// This file lends the fuel, the cache and the sandbox to the runtime of Extism plugins.

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
)

// Compiler compiles a module that has been given fuel. Closing what it returns closes the cache.
type Compiler func(ctx context.Context, rewritten []byte, cache wazero.CompilationCache) (plugin.Module, error)

// LoadWith is Runtime.Load with another compiler.
func LoadWith(ctx context.Context, cacheDir string, r *plugin.Registration, code []byte, compile Compiler) (plugin.Module, error) {
	throughCache := func(ctx context.Context, rewritten []byte, cached cacheEntry) (m plugin.Module, err error) {
		cache := wazero.NewCompilationCache()
		if cached != "" {
			if cache, err = wazero.NewCompilationCacheWithDir(string(cached)); err != nil {
				return nil, err
			}
		}
		if m, err = compile(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), rewritten, cache); err != nil {
			cache.Close(ctx)
		}
		return m, err
	}
	return unlessStopped(ctx, func(ctx context.Context) (plugin.Module, error) {
		return rewriteAndCompile(ctx, Runtime{CacheDir: cacheDir}, r.SHA256, code, throughCache)
	})
}

// Sandbox holds a guest to a registration's limits and grants, along with a kernel: a trusted module that is
// instantiated first, and whose memory counts against the same limit.
type Sandbox struct {
	sandbox
	kernel    memory
	allocated int
}

// NewSandbox reserves the memories and opens the granted folder.
func NewSandbox(r *plugin.Registration, log func(abi.Log)) (_ *Sandbox, err error) {
	s := &Sandbox{sandbox: sandbox{limits: r.Limits, log: log}}
	limit := max(min(r.Limits.Memory, maxMemory), pageSize)
	for _, m := range []*memory{&s.kernel, &s.memory} {
		if m.bytes, err = reserve(int(limit)); err != nil {
			s.Close()
			return nil, fmt.Errorf("reserve its %s of memory: %w", limit, err)
		}
	}
	if s.files, err = openFolder(r.FilesPath); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees the memories, once the modules are closed.
func (s *Sandbox) Close() {
	for _, m := range []*memory{&s.kernel, &s.memory} {
		if m.bytes != nil {
			release(m.bytes)
			m.bytes = nil
		}
	}
	s.files.close()
}

// Config is all that the guest gets from WASI.
func (s *Sandbox) Config() wazero.ModuleConfig { return s.config() }

// Guard runs one call into the guest, and explains its failure.
func (s *Sandbox) Guard(ctx context.Context, call func() error) error {
	return s.guard(ctx, func() error {
		// wazero recovers from Stop in a call, but not while it makes a module's memory.
		defer func() {
			if s.stopped != nil {
				_ = recover()
			}
		}()
		return call()
	})
}

// Stop ends the guest's call, from a host function.
func (s *Sandbox) Stop(err error) { s.stop(err) }

// CheckTime stops a call that has run past its limit, or whose run was stopped.
func (s *Sandbox) CheckTime() { s.checkTime() }

// Log passes on an entry, within the limit on logging.
func (s *Sandbox) Log(entry abi.Log) {
	s.chargeLog(len(entry.Text))
	s.log(entry)
}

// Allocate implements experimental.MemoryAllocator.
func (s *Sandbox) Allocate(_, _ uint64) experimental.LinearMemory {
	if s.allocated++; s.allocated == 1 {
		return &share{sandbox: s, own: &s.kernel, other: &s.memory}
	}
	return &share{sandbox: s, own: &s.memory, other: &s.kernel}
}

// share is one of a Sandbox's two memories.
type share struct {
	sandbox    *Sandbox
	own, other *memory
	started    bool
}

func (m *share) Reallocate(size uint64) []byte {
	s := m.sandbox
	m.own.limit = uint64(max(0, min(s.limits.Memory, maxMemory)-plugin.Size(len(m.other.bytes))))
	grown := m.own.Reallocate(size)
	// Only a guest that runs can cope with a refusal.
	if grown == nil && (!m.started || m.own == &s.kernel) {
		s.memory.exhausted = true
		s.stop(errors.New("it needs more"))
	}
	m.started = true
	return grown
}

func (*share) Free() {}

// Crash puts an error of wazero's into a line.
func Crash(err error) error { return crash(err) }
