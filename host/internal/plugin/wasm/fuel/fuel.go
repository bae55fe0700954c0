// Package fuel rewrites a WebAssembly module so that it returns to its host at short intervals.
//
// Go cannot preempt compiled WebAssembly: an endless loop in a guest would block the next garbage collection, and with
// it the whole process. wazero's own remedy leaves machine code at every loop header, which is many times slower. A
// rewritten module counts down a global instead, and calls one added import when it runs out. The host stops the guest
// by panicking there.
package fuel

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
)

// A rewritten module imports ImportModule.ImportName, of type () -> i32, which must return Refill.
const (
	ImportModule = "weft_fuel"
	ImportName   = "refuel"
	// Refill lasts about a tenth of a millisecond in a tight loop.
	Refill = 1 << 17
)

// Version changes whenever Rewrite's output does, so that caches of it go stale.
const Version = 4

// The limits on a module.
const (
	MaxTableEntries   = 1 << 20
	maxTables         = 8
	maxFunctionLocals = 50_000
	maxModuleLocals   = 1 << 24
)

const header = "\x00asm\x01\x00\x00\x00"

// The ids of sections.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
	sectionCount
)

// Rewrite returns a valid WebAssembly 2.0 module with fuel added, its tables capped, its data segments joined, and no
// custom section but the names of its functions.
func Rewrite(ctx context.Context, module []byte) ([]byte, error) {
	return (&rewriter{}).module(ctx, module)
}

// RewriteUnmetered makes every change of Rewrite but the charges, so that a benchmark can tell what they cost. Nothing
// can stop the module that it returns.
func RewriteUnmetered(ctx context.Context, module []byte) ([]byte, error) {
	return (&rewriter{unmetered: true}).module(ctx, module)
}

func (m *rewriter) module(ctx context.Context, module []byte) ([]byte, error) {
	if !bytes.HasPrefix(module, []byte(header)) {
		return nil, errors.New("it is not a WebAssembly module")
	}
	parts, err := split(module[len(header):])
	if err != nil {
		return nil, err
	}
	// The rewriter reads first because it bounds every count, which wazero allocates for on trust.
	rewritten, err := m.rewrite(parts)
	if err != nil {
		return nil, err
	}
	// An invalid module could name the added globals, and so become a valid one that refills itself.
	if err := validate(ctx, parts.plain); err != nil {
		return nil, fmt.Errorf("it is not valid WebAssembly: %w", err)
	}
	return rewritten, nil
}

func validate(ctx context.Context, module []byte) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%v", value)
		}
	}()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	_, err = runtime.CompileModule(ctx, module)
	return err
}

// sections is a module taken apart.
type sections struct {
	bodies [sectionCount][]byte // nil where absent
	names  []byte
	plain  []byte // the module without its custom sections
	fromGo bool
}

func split(body []byte) (*sections, error) {
	s := &sections{plain: append(make([]byte, 0, len(header)+len(body)), header...)}
	r := &reader{data: body}
	for r.more() {
		id, content := r.byte(), r.sized()
		switch {
		case r.err != nil:
		case id >= sectionCount:
			r.fail("section %d is not part of WebAssembly 2.0", id)
		case id == customSection:
			switch custom := (&reader{data: content}); string(custom.sized()) {
			case "name":
				s.names = content[custom.at:]
			case "producers":
				s.fromGo = bytes.Contains(content, []byte("Go cmd/compile"))
			}
		case s.bodies[id] != nil || len(content) == 0:
			r.fail("section %d is empty or repeated", id)
		default:
			s.bodies[id] = content
			s.plain = appendSized(append(s.plain, id), content)
		}
	}
	return s, r.err
}

func (m *rewriter) rewrite(s *sections) ([]byte, error) {
	m.fromGo = s.fromGo
	out := append(make([]byte, 0, len(s.plain)+len(s.plain)/8), header...)
	// In the order of the binary format, in which each section needs only counts from those before it.
	for _, step := range []struct {
		id     byte
		edit   func(*editor)
		always bool
	}{
		{typeSection, m.types, true}, {importSection, m.imports, true}, {functionSection, m.functions, false},
		{tableSection, m.tables, false}, {memorySection, m.memories, false}, {globalSection, m.globals, true},
		{exportSection, m.exports, false}, {startSection, m.function, false}, {elementSection, m.elements, false},
		{dataCountSection, func(e *editor) { e.u32() }, false}, {codeSection, m.code, false}, {dataSection, m.data, false},
	} {
		body := s.bodies[step.id]
		if body == nil && !step.always {
			continue
		}
		if body == nil {
			body = []byte{0}
		}
		edited, err := edit(body, step.edit)
		if err != nil {
			return nil, err
		}
		// Without a count of the segments, no instruction can name one.
		if step.id == dataSection && s.bodies[dataCountSection] == nil {
			edited = joinSegments(edited)
		}
		out = appendSized(append(out, step.id), edited)
	}
	return m.appendNames(out, s.names), nil
}
