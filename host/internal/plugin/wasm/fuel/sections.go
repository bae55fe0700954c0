package fuel

import "unicode/utf8"

// The kinds of import and export.
const (
	functionKind = iota
	tableKind
	memoryKind
	globalKind
)

const (
	typeI32      = 0x7f
	typeFunction = 0x60
)

// rewriter holds the indices of what is added to a module.
type rewriter struct {
	refuelType uint32
	// refuel follows the module's own imports, so every function that it defines moves up by one.
	refuel uint32
	// tank is the global that holds the fuel. The next holds a length while it is charged for.
	tank      uint32
	locals    uint64
	fromGo    bool
	unmetered bool
}

func (m *rewriter) types(e *editor) {
	m.refuelType = e.extend(1)
	e.repeat(m.refuelType, func() {
		if e.byte() != typeFunction {
			e.fail("types other than functions are not part of WebAssembly 2.0")
		}
		e.vector(e.valueType)
		e.vector(e.valueType)
	})
	e.insert([]byte{typeFunction, 0, 1, typeI32})
}

func (m *rewriter) imports(e *editor) {
	e.repeat(e.extend(1), func() {
		module, name := e.sized(), e.sized()
		if string(module) == ImportModule {
			e.fail("it imports from %s, which is reserved", ImportModule)
		}
		switch e.byte() {
		case functionKind:
			e.u32()
			m.refuel++
		case memoryKind:
			e.limits()
		case globalKind:
			e.valueType()
			e.byte()
			m.tank++
		default:
			e.fail("its import %q is not a function, a memory or a global", name)
		}
	})
	added := appendSized(appendSized(nil, []byte(ImportModule)), []byte(ImportName))
	e.insert(appendU32(append(added, functionKind), m.refuelType))
}

func (m *rewriter) functions(e *editor) { e.vector(func() { e.u32() }) }

func (m *rewriter) memories(e *editor) { e.vector(func() { e.limits() }) }

// tables gives each table a maximum: they live on the host's heap, outside the memory limit.
func (m *rewriter) tables(e *editor) {
	count := e.u32()
	if count > maxTables {
		e.fail("it has %d tables, and the limit is %d", count, maxTables)
	}
	e.repeat(count, func() {
		e.valueType()
		from := e.at
		least, most := e.limits()
		if least > MaxTableEntries {
			e.fail("it has a table of %d entries, and the limit is %d", least, MaxTableEntries)
		}
		e.replace(from, appendU32(appendU32([]byte{1}, least), min(most, MaxTableEntries)))
	})
}

func (m *rewriter) globals(e *editor) {
	count := e.extend(2)
	m.tank += count
	e.repeat(count, func() {
		e.valueType()
		e.byte()
		m.constant(e)
	})
	mutableZero := []byte{typeI32, 1, opI32Const, 0, opEnd}
	e.insert(mutableZero)
	e.insert(mutableZero)
}

func (m *rewriter) exports(e *editor) {
	e.vector(func() {
		e.sized()
		if e.byte() == functionKind {
			m.function(e)
		} else {
			e.u32()
		}
	})
}

// function renumbers a function index.
func (m *rewriter) function(e *editor) {
	e.change(func(index uint32) uint32 {
		if index >= m.refuel {
			return index + 1
		}
		return index
	})
}

func (m *rewriter) elements(e *editor) {
	const notActive, hasTable, expressions = 1, 2, 4
	e.vector(func() {
		flags := e.u32()
		if flags > notActive|hasTable|expressions {
			e.malformed("an element segment is of an unknown kind")
		}
		if flags&(notActive|hasTable) == hasTable {
			e.u32()
		}
		if flags&notActive == 0 {
			m.constant(e)
		}
		typed := flags&(notActive|hasTable) != 0
		if flags&expressions != 0 {
			if typed {
				e.valueType()
			}
			e.vector(func() { m.constant(e) })
			return
		}
		if typed {
			e.byte()
		}
		e.vector(func() { m.function(e) })
	})
}

func (m *rewriter) data(e *editor) {
	const active, passive, activeInMemory = 0, 1, 2
	e.vector(func() {
		switch e.u32() {
		case activeInMemory:
			e.u32()
			m.constant(e)
		case active:
			m.constant(e)
		case passive:
		default:
			e.malformed("a data segment is of an unknown kind")
		}
		e.sized()
	})
}

// appendNames keeps the functions' names, which a trap's stack trace shows. Names that cannot be read are dropped.
func (m *rewriter) appendNames(out, names []byte) []byte {
	const functionNames = 1
	for r := (&reader{data: names}); r.more(); {
		id, content := r.byte(), r.sized()
		if id != functionNames {
			continue
		}
		edited, err := edit(content, func(e *editor) {
			e.vector(func() {
				m.function(e)
				if !utf8.Valid(e.sized()) {
					e.malformed("a name is not UTF-8")
				}
			})
		})
		if err != nil {
			break
		}
		section := appendSized(append(appendSized(nil, []byte("name")), functionNames), edited)
		return appendSized(append(out, customSection), section)
	}
	return out
}
