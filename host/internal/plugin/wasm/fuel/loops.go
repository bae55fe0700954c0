package fuel

// A call in a loop makes the compiler keep the loop's variables in memory, so a loop leaves itself to refuel:
//
//	block                          ;; done
//	  loop                         ;; again
//	    block                      ;; empty
//	      loop
//	        charge; br_if empty
//	        ...the loop's own code
//	      end
//	      br done
//	    end
//	    refuel; br again
//	  end
//	end
const wrappingBlocks = 3

// nesting holds, for the function and each open block, how many blocks were added outside its label.
type nesting []uint32

func (n *nesting) open(added uint32) { *n = append(*n, (*n)[len(*n)-1]+added) }

// close ends the innermost block, and reports whether it was wrapped.
func (n *nesting) close() bool {
	last := len(*n) - 1
	if last == 0 {
		return false
	}
	wrapped := (*n)[last] != (*n)[last-1]
	*n = (*n)[:last]
	return wrapped
}

// depth renumbers a branch. One that leaves the function is invalid, and stays so.
func (n nesting) depth(old uint32) uint32 {
	last := len(n) - 1
	if uint64(old) > uint64(last) {
		return old
	}
	return old + n[last] - n[last-int(old)]
}

// chargeLoops passes the rest of a function's body, and takes the amount from the tank at each loop header.
func (m *rewriter) chargeLoops(e *editor, amount []byte) {
	blocks := nesting{0}
	for e.more() {
		from := e.at
		if op := e.data[from]; op == opBr || op == opBrIf || op == opBrTable {
			if e.byte() == opBrTable {
				e.vector(func() { e.change(blocks.depth) })
			}
			e.change(blocks.depth)
			continue
		}
		switch op := m.instruction(e); {
		case e.err != nil:
		case op == opLoop && e.data[from+1] == emptyBlock && !m.unmetered:
			e.replace(from, []byte{opBlock, emptyBlock, opLoop, emptyBlock, opBlock, emptyBlock, opLoop, emptyBlock})
			e.insert(append(m.isEmptyAfter(amount), opBrIf, 1))
			blocks.open(wrappingBlocks)
		case op == opLoop:
			e.insert(m.charge(amount))
			fallthrough
		case op == opBlock, op == opIf:
			blocks.open(0)
		case op == opEnd && blocks.close():
			e.insert(append(m.refill([]byte{opBr, 2, opEnd}), opBr, 0, opEnd, opEnd))
		}
	}
}
