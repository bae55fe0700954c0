package fuel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
	w "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
)

var errStopped = errors.New("stopped")

// single is a module whose one function, run, gives an i32. The sections go between the functions and the exports.
func single(code w.Code, sections ...w.Code) []byte {
	return w.Module(w.Section(w.Types, w.Type(0, 1)), w.Section(w.Functions, w.Code{0}), w.Join(sections...),
		w.Section(w.Exports, w.Export("run", 0)), w.Section(w.Bodies, w.Body(code)))
}

// indirect names functions in every way that a module can, and gives 1234 only if each is renumbered.
func indirect() []byte {
	const add, callIndirect, refFunc, tableSet, globalGet, globalSet = 0x6a, 0x11, 0xd2, 0x26, 0x23, 0x24
	viaTable := func(slot int32) w.Code { return w.Join(w.I32(slot), w.Code{callIndirect, 0, 0, add}) }
	offset := func(slot int32) w.Code { return append(w.I32(slot), w.End) }
	return w.Module(
		w.Section(w.Types, w.Type(0, 1), w.Type(0, 0)),
		w.Section(w.Imports, w.Import("test", "thousand", 0)),
		w.Section(w.Functions, w.Code{0}, w.Code{0}, w.Code{0}, w.Code{1}),
		w.Section(w.Tables, w.Code{0x70, 0, 4}),
		w.Section(w.Globals, w.Join(w.Code{0x7f, 1}, offset(0)), w.Code{0x70, 0, refFunc, 3, w.End}),
		w.Section(w.Exports, w.Export("run", 1)),
		w.Code{w.Start, 1, 4},
		w.Section(w.Elements, w.Join(w.Code{0}, offset(0), w.Code{1, 2}), w.Join(w.Code{4}, offset(1), w.Code{1, refFunc, 3, w.End})),
		w.Section(w.Bodies,
			w.Body(w.I32(2), w.Code{globalGet, 1, tableSet, 0}, w.I32(3), w.Code{refFunc, 2, tableSet, 0},
				w.Call(0), w.Code{globalGet, 0, add}, w.Call(3), w.Code{add}, viaTable(0), viaTable(1), viaTable(2), viaTable(3)),
			w.Body(w.I32(100)), w.Body(w.I32(10)), w.Body(w.I32(4), w.Code{globalSet, 0})),
	)
}

// run calls a rewritten module's export run, and stops it when it asks for more than so many refills.
func run(ctx context.Context, config wazero.RuntimeConfig, rewritten []byte, refills int) (uint64, error) {
	runtime := wazero.NewRuntimeWithConfig(ctx, config.WithMemoryLimitPages(64))
	defer runtime.Close(ctx)
	refuel := func() int32 {
		if refills--; refills < 0 {
			panic(errStopped)
		}
		return fuel.Refill
	}
	_, err := runtime.NewHostModuleBuilder(fuel.ImportModule).NewFunctionBuilder().WithFunc(refuel).Export(fuel.ImportName).Instantiate(ctx)
	if err == nil {
		_, err = runtime.NewHostModuleBuilder("test").NewFunctionBuilder().WithFunc(func() int32 { return 1000 }).Export("thousand").Instantiate(ctx)
	}
	var module api.Module
	if err == nil {
		module, err = runtime.Instantiate(ctx, rewritten)
	}
	if err != nil || module.ExportedFunction("run") == nil {
		return 0, err
	}
	results, err := module.ExportedFunction("run").Call(ctx)
	return append(results, 0)[0], err
}

type runCase struct {
	module  []byte
	want    uint64
	stopped bool
}

func runCases() map[string]runCase {
	memory, table := w.Section(w.Memories, w.Code{0, 64}), w.Section(w.Tables, w.Code{0x70, 0, 1})
	null := w.Code{0xd0, 0x70}
	grow := func(entries int32) w.Code { return w.Join(null, w.I32(entries), w.Code{0xfc, 15, 0}) }
	often := func(code ...w.Code) w.Code { return w.Join(slices.Repeat(w.Join(code...), 20), w.I32(0)) }
	// Each function calls the next twice, so there are 2^40 calls and no loop.
	var kinds, bodies []w.Code
	for i := range byte(40) {
		kinds, bodies = append(kinds, w.Code{0}), append(bodies, w.Body(w.Call(i+1), w.Call(i+1)))
	}
	tree := w.Module(w.Section(w.Types, w.Type(0, 0)), w.Section(w.Functions, append(kinds, w.Code{0})...),
		w.Section(w.Exports, w.Export("run", 0)), w.Section(w.Bodies, append(bodies, w.Body())...))
	// The constant is made of the bytes of a loop, and the instruction after it has a two-byte number.
	vector := w.Join(w.Code{0xfd, 12}, slices.Repeat(w.Code{3, 0x40}, 8), w.Code{0xfd, 0xa0, 1, 0xfd, 22, 0})
	return map[string]runCase{
		"an empty module":       {module: w.Module()},
		"no memory, no globals": {module: single(w.I32(7)), want: 7},
		"function indices":      {module: indirect(), want: 1234},
		"vector immediates":     {module: single(vector), want: 3},
		"a fill keeps its size": {module: single(w.Join(w.I32(0, 1, 3), w.Code{0xfc, 11, 0}, w.I32(0), w.Code{0x28, 2, 0}), memory), want: 0x010101},
		"a table grows":         {module: single(grow(10), table), want: 1},
		"but not past the cap":  {module: single(grow(fuel.MaxTableEntries), table), want: 1<<32 - 1},
		"a loop":                {module: single(w.Join(w.Forever(), w.I32(0))), stopped: true},
		"calls without a loop":  {module: tree, stopped: true},
		"fills without a loop":  {module: single(often(w.I32(0, 0, 1<<22), w.Code{0xfc, 11, 0}), memory), stopped: true},
		"copies without a loop": {module: single(often(w.I32(0, 0, 1<<22), w.Code{0xfc, 10, 0, 0}), memory), stopped: true},
		"table fills, no loop":  {module: single(w.Join(grow(1<<19), w.Code{w.Drop}, often(w.I32(0), null, w.I32(1<<19), w.Code{0xfc, 17, 0})), table), stopped: true},
		"a loop when it starts": {stopped: true, module: w.Module(w.Section(w.Types, w.Type(0, 0)), w.Section(w.Functions, w.Code{0}),
			w.Code{w.Start, 1, 0}, w.Section(w.Bodies, w.Body(w.Forever())))},
	}
}

func TestRewrittenModulesRun(t *testing.T) {
	for name, c := range runCases() {
		t.Run(name, func(t *testing.T) {
			rewritten, err := fuel.Rewrite(t.Context(), c.module)
			if err != nil {
				t.Fatal(err)
			}
			got, err := run(t.Context(), wazero.NewRuntimeConfig(), rewritten, 4)
			if errors.Is(err, errStopped) != c.stopped || !c.stopped && (err != nil || uint64(uint32(got)) != c.want) {
				t.Fatalf("got %d, %v; want %d, stopped %t", got, err, c.want, c.stopped)
			}
		})
	}
}

func TestImportedGlobalsAreCounted(t *testing.T) {
	imported := w.Join(w.Sized(w.Code("test")), w.Sized(w.Code("g")), w.Code{3, 0x7e, 0})
	rewritten, err := fuel.Rewrite(t.Context(), w.Module(w.Section(w.Types, w.Type(0, 0)), w.Section(w.Imports, imported),
		w.Section(w.Functions, w.Code{0}), w.Section(w.Bodies, w.Body())))
	if err == nil {
		err = compiles(t.Context(), rewritten)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyFunctionNamesAreKept(t *testing.T) {
	custom := func(name string, content w.Code) w.Code {
		return w.Join(w.Code{0}, w.Sized(w.Join(w.Sized(w.Code(name)), content)))
	}
	module := w.Join(single(w.Code{w.Unreachable}), custom(".debug_info", w.Code("lines")),
		custom("name", w.Section(1, w.Join(w.Code{0}, w.Sized(w.Code("culprit"))))))
	rewritten, err := fuel.Rewrite(t.Context(), module)
	if err != nil || strings.Contains(string(rewritten), ".debug_info") {
		t.Fatalf("%q, %v", rewritten, err)
	}
	if _, err := run(t.Context(), wazero.NewRuntimeConfig(), rewritten, 1); err == nil || !strings.Contains(err.Error(), "culprit") {
		t.Fatalf("the trap does not name its function: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	huge := w.Code{0xff, 0xff, 0xff, 0xff, 0x0f}
	for _, c := range []struct {
		name, want string
		module     []byte
	}{
		{"text", "not a WebAssembly module", []byte("hello, world")},
		{"cut short", "cut short", indirect()[:60]},
		{"sets the tank", "not valid WebAssembly", single(w.Join(w.I32(9), w.Code{0x24, 0}, w.I32(0)))},
		{"imports refuel", "reserved", w.Module(w.Section(w.Types, w.Type(0, 1)), w.Section(w.Imports, w.Import(fuel.ImportModule, fuel.ImportName, 0)))},
		{"tail call", "instruction 0x12", single(w.Code{0x12, 0})},
		{"atomic", "instruction 0xfe", single(w.Code{0xfe, 3, 0})},
		{"padded vector opcode", "instruction 0xfd 12", single(w.Code{0xfd, 0x8c, 0})},
		{"large table", "table of 4294967295 entries", single(w.I32(0), w.Section(w.Tables, w.Join(w.Code{0x70, 0}, huge)))},
		{"shared memory", "shared", single(w.I32(0), w.Section(w.Memories, w.Code{3, 1, 1}))},
		{"a count past the end", "cut short", w.Module(w.Code{w.Functions}, w.Sized(huge))},
		{"many locals", "too many locals", w.Module(w.Section(w.Types, w.Type(0, 0)), w.Section(w.Functions, w.Code{0}),
			w.Section(w.Bodies, w.Sized(w.Join(w.Code{1}, huge, w.Code{0x7f, w.End}))))},
	} {
		if _, err := fuel.Rewrite(t.Context(), c.module); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func compiles(ctx context.Context, module []byte) error {
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	_, err := runtime.CompileModule(ctx, module)
	return err
}

// FuzzRewrite checks that whatever is accepted is valid afterwards, and ends when it is refused fuel.
func FuzzRewrite(f *testing.F) {
	for _, c := range runCases() {
		f.Add(c.module)
	}
	f.Add(w.Guest{Call: w.Forever()}.Assemble())
	f.Fuzz(func(t *testing.T, module []byte) {
		rewritten, err := fuel.Rewrite(t.Context(), module)
		if err != nil {
			return
		}
		if err := compiles(t.Context(), rewritten); err != nil {
			t.Fatalf("the rewritten module is invalid: %v", err)
		}
		_, _ = run(t.Context(), wazero.NewRuntimeConfigInterpreter(), rewritten, 1) // a trap is as good an end as any
	})
}
