package fuel

// The opcodes that are added, or that get special treatment.
const (
	opBlock     = 0x02
	opLoop      = 0x03
	opIf        = 0x04
	opEnd       = 0x0b
	opCall      = 0x10
	opGlobalGet = 0x23
	opGlobalSet = 0x24
	opI32Const  = 0x41
	opI32LtS    = 0x48
	opI32Sub    = 0x6b
	opI32ShrU   = 0x76
	opRefFunc   = 0xd2
	opMisc      = 0xfc
	opVector    = 0xfd
	emptyBlock  = 0x40
)

// What one unit of fuel buys, as powers of two.
const (
	codeBytesShift    = 8
	memoryBytesShift  = 6
	tableEntriesShift = 3
)

func (m *rewriter) code(e *editor) {
	e.vector(func() {
		from := e.at
		body := e.sized()
		if m.fromGo {
			body = straighten(body)
		}
		body, err := edit(body, m.body)
		if err != nil {
			e.fail("%w", err)
		}
		e.replace(from, nil)
		e.out = appendSized(e.out, body)
	})
}

// body charges on entry and at each loop header. The charge grows with the function's size, which bounds the code that
// can run before the next one.
func (m *rewriter) body(e *editor) {
	var locals uint64
	e.vector(func() {
		locals += uint64(e.u32())
		e.valueType()
	})
	if m.locals += locals; locals > maxFunctionLocals || m.locals > maxModuleLocals {
		e.fail("it has too many locals: the limits are %d in a function and %d in all", maxFunctionLocals, maxModuleLocals)
	}
	// A full tank must pay for a round of any loop.
	amount := appendI32([]byte{opI32Const}, min(1+uint32(len(e.data)>>codeBytesShift), Refill))
	e.insert(m.charge(amount))
	m.chargeLoops(e, amount)
}

// charge returns code that takes the value of amount from the tank, and refuels if that empties it.
func (m *rewriter) charge(amount []byte) []byte {
	if m.unmetered {
		return nil
	}
	return append(m.refill(append(m.isEmptyAfter(amount), opIf, emptyBlock)), opEnd)
}

// isEmptyAfter returns code that takes the value of amount from the tank, and gives whether that emptied it.
func (m *rewriter) isEmptyAfter(amount []byte) []byte {
	code := append(indexed(nil, opGlobalGet, m.tank), amount...)
	code = indexed(append(code, opI32Sub), opGlobalSet, m.tank)
	return append(indexed(code, opGlobalGet, m.tank), opI32Const, 0, opI32LtS)
}

func (m *rewriter) refill(code []byte) []byte {
	return indexed(indexed(code, opCall, m.refuel), opGlobalSet, m.tank)
}

// chargeLength puts a charge for the length on top of the stack before the instruction that began at from.
func (m *rewriter) chargeLength(e *editor, from int, shift byte) {
	length := m.tank + 1
	code := indexed(nil, opGlobalSet, length)
	code = append(code, m.charge(append(indexed(nil, opGlobalGet, length), opI32Const, shift, opI32ShrU))...)
	e.replace(from, append(indexed(code, opGlobalGet, length), e.data[from:e.at]...))
}

func indexed(code []byte, op byte, index uint32) []byte { return appendU32(append(code, op), index) }

func (m *rewriter) constant(e *editor) {
	for e.err == nil && m.instruction(e) != opEnd {
	}
}

// instruction passes one instruction and returns its first byte. An unknown one is refused, since it could hide a loop.
func (m *rewriter) instruction(e *editor) byte {
	from := e.at
	op := e.byte()
	switch {
	case op >= 0x45 && op <= 0xc4: // numeric
	case op >= 0x20 && op <= 0x26, op == opBr, op == opBrIf, op == 0x3f, op == 0x40: // variables, table.get and set, br, memory
		e.u32()
	case op >= 0x28 && op <= 0x3e, op == 0x11: // loads and stores, call_indirect
		e.u32()
		e.u32()
	case op == opI32Const:
		e.number(5)
	case op == 0x42: // i64.const
		e.number(10)
	case op == 0x43: // f32.const
		e.bytes(4)
	case op == 0x44: // f64.const
		e.bytes(8)
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == 0x1a, op == 0x1b, op == 0xd1:
		// unreachable, nop, else, end, return, drop, select, ref.is_null
	case op == opBlock, op == opLoop, op == opIf:
		e.blockType()
	case op == opCall, op == opRefFunc:
		m.function(e)
	case op == opBrTable:
		e.vector(func() { e.u32() })
		e.u32()
	case op == 0x1c: // typed select
		e.vector(e.valueType)
	case op == 0xd0: // ref.null
		e.valueType()
	case op == opMisc:
		m.miscInstruction(e, from)
	case op == opVector:
		e.vectorInstruction()
	default:
		e.fail("the instruction 0x%02x is not part of WebAssembly 2.0", op)
	}
	return op
}

func (r *reader) blockType() {
	from := r.at
	r.number(5)
	if r.err != nil {
		return
	}
	// A negative number is a type, and must be one byte: other types have more to them.
	if first, last := r.data[from], r.data[r.at-1]; last&0x40 != 0 && first != emptyBlock && !isValueType(first) {
		r.fail("the block type 0x%02x is not part of WebAssembly 2.0", first)
	}
}

func (m *rewriter) miscInstruction(e *editor, from int) {
	switch op := e.u32(); op {
	case 0, 1, 2, 3, 4, 5, 6, 7: // saturating conversions
	case 9, 13, 16: // data.drop, elem.drop, table.size
		e.u32()
	case 8, 10: // memory.init, memory.copy
		e.u32()
		fallthrough
	case 11: // memory.fill
		e.u32()
		m.chargeLength(e, from, memoryBytesShift)
	case 12, 14: // table.init, table.copy
		e.u32()
		fallthrough
	case 15, 17: // table.grow, table.fill
		e.u32()
		m.chargeLength(e, from, tableEntriesShift)
	default:
		e.fail("the instruction 0xfc %d is not part of WebAssembly 2.0", op)
	}
}

func (r *reader) vectorInstruction() {
	from := r.at
	op := r.u32()
	// wazero reads only the first byte of the number, so any but the shortest form would mean something else to it.
	if op > 255 || r.at-from != 1+int(op>>7) {
		r.fail("the instruction 0xfd %d is not part of WebAssembly 2.0", op)
	}
	switch {
	case op <= 11, op == 92, op == 93: // loads and stores
		r.u32()
		r.u32()
	case op == 12, op == 13: // const, shuffle
		r.bytes(16)
	case op >= 21 && op <= 34: // lanes
		r.byte()
	case op >= 84 && op <= 91: // loads and stores of a lane
		r.u32()
		r.u32()
		r.byte()
	}
}
