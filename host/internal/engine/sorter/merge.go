package sorter

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/vec"
)

// cursor reads the rows of a run that lie in a range of keys.
type cursor struct {
	// high and low are the first bytes of key, which is nil at the end.
	high, low uint64
	key       []byte

	run       *run
	nextBlock int
	block     vec.Batch
	keys      *vec.Strings
	row, end  int
	// part is the merger's part that this cursor is adding to, or -1.
	part int32
}

func (c *cursor) before(other *cursor) bool {
	if c.high != other.high {
		return c.high < other.high
	}
	if c.low != other.low {
		return c.low < other.low
	}
	return c.key != nil && (other.key == nil || bytes.Compare(c.key, other.key) < 0)
}

// settle reads the key of the current row, from a later block if need be.
func (c *cursor) settle(from, to []byte) (err error) {
	for c.row == c.end {
		if c.nextBlock == len(c.run.firstKeys) || (to != nil && bytes.Compare(c.run.firstKeys[c.nextBlock], to) >= 0) {
			c.high, c.low, c.key = math.MaxUint64, math.MaxUint64, nil
			return nil
		}
		if c.block, err = c.run.blocks.Get(c.nextBlock); err != nil {
			return err
		}
		c.nextBlock, c.keys, c.part = c.nextBlock+1, keysOf(c.block), -1
		if c.row, c.end = c.search(from), c.block.Rows; to != nil {
			c.end = c.search(to)
		}
	}
	c.key = c.keys.Bytes(c.row)
	c.high, c.low = wordAt(c.key, 0), wordAt(c.key, 8)
	return nil
}

func (c *cursor) search(key []byte) int {
	return sort.Search(c.block.Rows, func(row int) bool { return bytes.Compare(c.keys.Bytes(row), key) >= 0 })
}

// merger is a tournament between cursors, and the rows that have won since the last batch.
type merger struct {
	cursors []cursor
	// losers[i] lost the match at node i, whose children are 2i and 2i+1. The cursors are the leaves.
	losers []player
	parts  []part
	picks  []int32 // the part of each row
}

// player is a cursor with the first bytes of its key, which decide most matches.
type player struct{ high, low, cursor uint64 }

func (m *merger) playerOf(i uint64) player { return player{m.cursors[i].high, m.cursors[i].low, i} }

// replay takes a cursor that has moved up the tree, and returns the winner. Who wins a match cannot be predicted, so
// players change places by arithmetic, not by a branch.
func (m *merger) replay(i uint64) uint64 {
	high, low := m.cursors[i].high, m.cursors[i].low
	for node := (len(m.cursors) + int(i)) / 2; node > 0; node /= 2 {
		other := &m.losers[node]
		_, wins := bits.Sub64(other.low, low, 0)
		_, wins = bits.Sub64(other.high, high, wins)
		if (other.high^high)|(other.low^low) == 0 && m.cursors[other.cursor].before(&m.cursors[i]) {
			wins = 1
		}
		h, l, c := (other.high^high)&-wins, (other.low^low)&-wins, (other.cursor^i)&-wins
		other.high, other.low, other.cursor = other.high^h, other.low^l, other.cursor^c
		high, low, i = high^h, low^l, i^c
	}
	return i
}

// part is consecutive rows of one block.
type part struct {
	block    vec.Batch
	from, to int
}

// merge emits the rows of the runs whose keys are at least from and, unless to is nil, less than to.
func merge(runs []*run, from, to []byte, withKeys bool, emit func(vec.Batch) error) error {
	m := &merger{cursors: make([]cursor, len(runs))}
	for i, r := range runs {
		after, _ := slices.BinarySearchFunc(r.firstKeys, from, bytes.Compare)
		m.cursors[i] = cursor{run: r, nextBlock: max(after-1, 0)}
		if err := m.cursors[i].settle(from, to); err != nil {
			return err
		}
	}
	m.losers = make([]player, len(runs))
	blockRows := blockRowsOf(runs)
	for winner := m.play(1); m.cursors[winner].key != nil; {
		c := &m.cursors[winner]
		if c.part < 0 {
			c.part, m.parts = int32(len(m.parts)), append(m.parts, part{c.block, c.row, c.row})
		}
		m.parts[c.part].to++
		m.picks = append(m.picks, c.part)
		c.row++
		if err := c.settle(from, to); err != nil {
			return err
		}
		winner = m.replay(winner)
		if len(m.picks) == blockRows || m.cursors[winner].key == nil {
			if err := emit(m.gather(withKeys)); err != nil {
				return err
			}
		}
	}
	return nil
}

// play fills in the matches under a node, and returns their winner.
func (m *merger) play(node int) uint64 {
	if node >= len(m.cursors) {
		return uint64(node - len(m.cursors))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.cursors[loser].before(&m.cursors[winner]) {
		winner, loser = loser, winner
	}
	m.losers[node] = m.playerOf(loser)
	return winner
}

func (m *merger) gather(withKeys bool) vec.Batch {
	pieces, next := make([]vec.Batch, len(m.parts)), make([]int32, len(m.parts)+1)
	for i, p := range m.parts {
		if !withKeys {
			p.block.Columns = p.block.Columns[:len(p.block.Columns)-1]
		}
		pieces[i], next[i+1] = p.block.Slice(p.from, p.to), next[i]+int32(p.to-p.from)
	}
	rows := make([]int32, len(m.picks))
	for i, part := range m.picks {
		rows[i] = next[part]
		next[part]++
	}
	for i := range m.cursors {
		m.cursors[i].part = -1
	}
	m.parts, m.picks = m.parts[:0], m.picks[:0]
	if len(pieces) == 1 {
		return pieces[0]
	}
	return spill.Concat(pieces).View(rows)
}
