package fuel

import (
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"

	w "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
)

// program turns any bytes into a valid function of nested blocks, loops and branches, which ends. Global 0 is a hash of
// the path that it took, and global 1 counts the rounds of its loops.
type program struct {
	choices []byte
	code    w.Code
	// carries says, for each open label from the function's own, whether a branch to it takes a value.
	carries []bool
}

func (p *program) choose(n int) int {
	if len(p.choices) == 0 {
		return 0
	}
	choice := int(p.choices[0]) % n
	p.choices = p.choices[1:]
	return choice
}

func (p *program) emit(code ...byte) { p.code = append(p.code, code...) }

// mark stirs the place into the hash.
func (p *program) mark() {
	const multiply, add = 0x6c, 0x6a
	p.emit(w.Join(w.Code{opGlobalGet, 0}, w.I32(1000003), w.Code{multiply}, w.I32(int32(len(p.code))), w.Code{add, opGlobalSet, 0})...)
}

// below pushes a number below n that depends on the path.
func (p *program) below(n byte) {
	const remainder = 0x70
	p.emit(opGlobalGet, 0, opI32Const, 9, opI32ShrU, opI32Const, n, remainder)
}

func (p *program) statements() {
	for p.mark(); ; p.mark() {
		switch choice := p.choose(12); {
		case choice < 2:
			return
		case choice < 8 && len(p.carries) < 12:
			p.nested([]byte{opBlock, opLoop, opIf}[choice%3], p.choose(3) == 0)
		default:
			p.branch(choice)
		}
	}
}

func (p *program) nested(op byte, hasResult bool) {
	const opElse, opReturn = 0x05, 0x0f
	if op == opIf {
		p.below(2)
	}
	p.emit(op, map[bool]byte{false: emptyBlock, true: typeI32}[hasResult])
	p.carries = append(p.carries, hasResult && op != opLoop)
	if op == opLoop {
		p.emit(opGlobalGet, 1, opI32Const, 1, opI32Sub, opGlobalSet, 1)
		p.emit(opGlobalGet, 1, opI32Const, 0, opI32LtS, opIf, emptyBlock, opGlobalGet, 0, opReturn, opEnd)
	}
	arm := func() {
		if p.statements(); hasResult {
			p.emit(opGlobalGet, 0)
		}
	}
	if arm(); op == opIf {
		p.emit(opElse)
		arm()
	}
	p.carries = p.carries[:len(p.carries)-1]
	if p.emit(opEnd); hasResult {
		p.emit(opGlobalSet, 0)
	}
}

func (p *program) branch(choice int) {
	last := len(p.carries) - 1
	depth := p.choose(len(p.carries))
	p.emit(opGlobalGet, 0)
	switch choice {
	case 8:
		p.emit(opBr, byte(depth))
	case 9:
		var alike w.Code
		for other := range p.carries {
			if p.carries[last-other] == p.carries[last-depth] {
				alike = append(alike, byte(other))
			}
		}
		p.below(byte(len(alike) + 1))
		p.emit(w.Join(w.Code{opBrTable}, w.Sized(alike), w.Code{byte(depth)})...)
	default:
		p.below(2)
		p.emit(opBrIf, byte(depth), w.Drop)
	}
}

func branching(choices []byte) []byte {
	p := &program{choices: choices, carries: []bool{true}}
	for len(p.choices) > 0 {
		p.nested(opLoop, false)
	}
	global := func(value int32) w.Code { return w.Join(w.Code{typeI32, 1}, w.I32(value), w.Code{opEnd}) }
	return w.Module(w.Section(w.Types, w.Type(0, 1)), w.Section(w.Functions, w.Code{0}), w.Section(w.Globals, global(1), global(200)),
		w.Section(w.Exports, w.Export("run", 0)), w.Section(w.Bodies, w.Body(p.code, w.Code{opGlobalGet, 0})))
}

// pathHash runs a module with so little fuel that its loops often leave to get more.
func pathHash(t *testing.T, module []byte, refill int32) uint32 {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(t.Context())
	refuel := runtime.NewHostModuleBuilder(ImportModule).NewFunctionBuilder().WithFunc(func() int32 { return refill })
	if _, err := refuel.Export(ImportName).Instantiate(t.Context()); err != nil {
		t.Fatal(err)
	}
	started, err := runtime.Instantiate(t.Context(), module)
	if err != nil {
		t.Fatal(err)
	}
	results, err := started.ExportedFunction("run").Call(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return uint32(results[0])
}

// FuzzBranches checks that a rewritten function is valid, and takes the path that the original takes.
func FuzzBranches(f *testing.F) {
	for seed := range byte(200) {
		choices := make([]byte, 10+int(seed))
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(choices)
		f.Add(choices)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		module := branching(choices[:min(len(choices), 400)])
		rewritten, err := Rewrite(t.Context(), module)
		if err != nil {
			t.Fatal(err)
		}
		round := int32(1 + len(module)>>codeBytesShift)
		if got, want := pathHash(t, rewritten, 2*round), pathHash(t, module, 0); got != want {
			t.Fatalf("the path's hash is %d, and was %d", got, want)
		}
	})
}
