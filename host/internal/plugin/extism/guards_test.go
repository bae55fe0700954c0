package extism

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	. "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
)

// The functions of an assembled guest.
const (
	alloc = iota
	storeByte
	storeWord
	outputSet
	logInfo
	errorSet
	fdWrite
	fdRenumber
	procExit
	run
	helper
)

type assembled struct {
	export      string
	run, helper Code
	starts      bool
	pages       byte
}

func i64(value int32) Code { return append(Code{0x42}, I32(value)[1:]...) }

func allocated(size int32) Code { return Join(i64(size), Call(alloc)) }

func (a assembled) bytes() []byte {
	const wasi, wide, narrow = "wasi_snapshot_preview1", 0x7e, 0x7f
	signature := func(params Code, results ...byte) Code { return Join(Code{0x60}, Sized(params), Sized(results)) }
	var start Code
	if a.starts {
		start = Code{Start, 1, helper}
	}
	if a.export == "" {
		a.export = "run"
	}
	return Module(
		Section(Types, signature(Code{wide}, wide), signature(Code{wide, narrow}), signature(Code{wide, wide}), signature(Code{wide}),
			Type(4, 1), Type(2, 1), Type(1, 0), Type(0, 1), Type(0, 0)),
		Section(Imports, Import(hostModule, "alloc", 0), Import(hostModule, "store_u8", 1), Import(hostModule, "store_u64", 2),
			Import(hostModule, "output_set", 2), Import(hostModule, "log_info", 3), Import(hostModule, "error_set", 3),
			Import(wasi, "fd_write", 4), Import(wasi, "fd_renumber", 5), Import(wasi, "proc_exit", 6)),
		Section(Functions, Code{7}, Code{8}),
		Section(Tables, Code{0x70, 0, 1}),
		Section(Memories, Code{0, max(1, a.pages)}),
		Section(Globals, Join(Code{wide, 1}, i64(0), Code{End})),
		Section(Exports, Export(a.export, run), Join(Sized(Code("memory")), Code{2, 0})),
		start,
		Section(Bodies, Body(a.run, I32(0)), Body(a.helper)),
		Section(Data, Join(Code{0}, I32(0), Code{End}, Sized(Words(0, 4096)))),
	)
}

func TestGuards(t *testing.T) {
	const returns = 0x0f
	drop, keep, kept := Code{Drop}, Code{0x24, 0}, Code{0x23, 0}
	growMemory, growTable := Join(I32(1), Code{0x40, 0}), Join(Code{0xd0, 0x70}, I32(1<<24), Code{0xfc, 15, 0})
	trapIfRefused := Join(I32(-1), Code{0x46, 0x04, 0x40, Unreachable, End})
	for name, c := range map[string]struct {
		guest assembled
		want  string
	}{
		"loop":                {assembled{run: Forever()}, "past its time limit"},
		"loop of host calls":  {assembled{run: Forever(allocated(0), drop)}, "past its time limit"},
		"loop at the start":   {assembled{helper: Forever(), starts: true}, "while starting, a call ran past its time limit"},
		"recursion":           {assembled{run: Call(helper), helper: Call(helper)}, "stack overflow"},
		"memory":              {assembled{run: Forever(growMemory, trapIfRefused)}, "ran out of memory, of which its limit is 8MiB"},
		"memory at the start": {assembled{pages: 127}, "while starting, it ran out of memory"},
		"blocks":              {assembled{run: Forever(allocated(1<<20), drop)}, "ran out of memory"},
		"both memories":       {assembled{pages: 80, run: Join(allocated(5<<20), drop)}, "ran out of memory"},
		"wrapping size":       {assembled{run: Join(allocated(-12), drop)}, "ran out of memory"},
		"table":               {assembled{run: Join(growTable, trapIfRefused)}, "it trapped"},
		"descriptors":         {assembled{run: Join(Call(fdRenumber, 1, 1<<30), drop)}, "renumbered a file descriptor"},
		"one output":          {assembled{run: Join(allocated(2<<20), i64(2<<20), Call(outputSet))}, "over its limit of 1MiB"},
		"a batch's output":    {assembled{run: Join(allocated(600_000), i64(600_000), Call(outputSet))}, "over its limit of 1MiB"},
		"output out of range": {assembled{run: Join(allocated(4), i64(5), Call(outputSet))}, "out of range"},
		"write to the kernel": {assembled{run: Join(i64(8), i64(0), Call(storeWord))}, "out of range"},
		"write past a block":  {assembled{run: Join(allocated(7), i64(0), Call(storeWord))}, "out of range"},
		"write to a freed block": {
			assembled{run: Join(allocated(8), keep, kept, Call(logInfo), kept, i64(0), Call(storeWord))}, "out of range",
		},
		"invalid UTF-8": {
			assembled{run: Join(allocated(1), keep, kept, Call(storeByte, 0xff), kept, i64(1), Call(outputSet))}, "not valid UTF-8",
		},
		"logging":  {assembled{run: Forever(allocated(1<<20), Call(logInfo))}, "logged more than the limit"},
		"printing": {assembled{run: Forever(Call(fdWrite, 1, 0, 1, 16), drop)}, "logged more than the limit"},
		"status":   {assembled{run: Join(I32(-3), Code{returns})}, "it returned the status -3"},
		"error with the status 0": {
			assembled{run: Join(allocated(1), keep, kept, Call(storeByte, '!'), kept, Call(errorSet))}, "!",
		},
		"exit": {assembled{run: Call(procExit, 2)}, "it exited with status 2"},
	} {
		t.Run(name, func(t *testing.T) {
			limits := plugin.Limits{Memory: 8 << 20, Time: time.Minute, Output: 1 << 20}
			if name[:4] == "loop" {
				limits.Time = 100 * time.Millisecond
			}
			m := load(t, c.guest.bytes(), limits, "")
			for range 2 {
				_, err := apply(t, m, "run", "a", "b")
				wantError(t, err, c.want)
			}
		})
	}
}

var roomy = plugin.Limits{Memory: 8 << 20, Time: time.Hour, Output: 1 << 20}

func TestCancelling(t *testing.T) {
	m := load(t, assembled{helper: Forever(), starts: true}.bytes(), roomy, "")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := m.Start(ctx, func(abi.Log) {}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestNamesAndExits(t *testing.T) {
	for export, name := range map[string]string{"_start": "main", "count-vowels": "count_vowels"} {
		guest := assembled{export: export, run: Join(allocated(1), i64(1), Call(outputSet), Call(procExit, 0))}
		results, err := apply(t, load(t, guest.bytes(), roomy, ""), name, "a", "b")
		if err != nil || results.Value(1) != "\x00" {
			t.Errorf("%s: got %v", export, err)
		}
	}
}

func TestRefusedModules(t *testing.T) {
	code := Module(Section(Types, Type(0, 0)), Section(Imports, Import("extism:host/user", "lookup", 0)))
	_, err := apply(t, load(t, code, roomy, ""), "run")
	wantError(t, err, `imports host functions from "extism:host/user"`)

	t.Setenv(outputVariable, "1")
	_, err = Runtime{}.Load(t.Context(), &plugin.Registration{}, assembled{}.bytes())
	wantError(t, err, "unset "+outputVariable)
}

func TestAccepts(t *testing.T) {
	code, r := assembled{}.bytes(), Runtime{}
	if !r.Accepts("", code) || r.Accepts("", code[:70]) || r.Accepts("", nil) || r.Accepts("", Guest{Data: Code(hostModule)}.Assemble()) {
		t.Error("only a module that imports from Extism's host is to be accepted")
	}
}
