package orc

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/host/vec"
)

// Ten bits for each value and seven hashes give about 1% false positives.
const (
	bloomBitsPerValue = 10
	bloomHashes       = 7
	maxBloomHashes    = 64
)

// bloom is a bloom filter, with the hashes of ORC's Java library.
type bloom struct {
	hashes int
	bits   []byte
}

func (b bloom) place(hash uint64, round int) uint32 {
	combined := int32(hash) + int32(round+1)*int32(hash>>32)
	return uint32(combined^combined>>31) % uint32(8*len(b.bits))
}

func (b bloom) add(hash uint64) {
	for round := range b.hashes {
		place := b.place(hash, round)
		b.bits[place>>3] |= 1 << (place & 7)
	}
}

func (b bloom) has(hash uint64) bool {
	for round := range b.hashes {
		if place := b.place(hash, round); b.bits[place>>3]>>(place&7)&1 == 0 {
			return false
		}
	}
	return true
}

// bloomOf returns the filter of some values, none of them NULL.
func bloomOf(n *node, values *vec.Column, s *summary) message {
	filter := bloom{bloomHashes, make([]byte, 8*(min(values.Len(), 1<<24)*bloomBitsPerValue/64+1))}
	if (n.kind == kindDate && s.integers.low < gregorianStart) || (n.kind == kindInstant && s.integers.low < year1900*1e6) {
		// Java would look such a value up under its number in the hybrid calendar.
		filter.bits = bytes.Repeat([]byte{0xff}, 8)
	} else {
		eachHash(n, values, filter.add)
	}
	return message{}.withCount(1, filter.hashes).with(3, filter.bits)
}

// eachHash gives the hashes under which a reader may look for the values.
func eachHash(n *node, c *vec.Column, visit func(uint64)) {
	switch {
	case n.t.IsBytes():
		values := c.Strings()
		for row := range values.Len() {
			visit(hashBytes(values.Bytes(row)))
		}
	case n.t.IsFloat():
		for _, value := range floatsOf(c) {
			if math.IsNaN(value) {
				visit(hashInteger(0x7ff8 << 48))
			} else if visit(hashInteger(int64(math.Float64bits(value)))); value == 0 {
				visit(hashInteger(int64(math.Float64bits(-value))))
			}
		}
	case n.kind == kindDecimal:
		var text []byte
		for _, value := range decimalsOf(c) {
			text = appendShortDecimal(text[:0], value, n.t.Scale)
			visit(hashBytes(text))
		}
	default:
		for _, value := range integersOf(c) {
			if n.kind == kindInstant {
				value = floorDiv(value, 1000)
			}
			visit(hashInteger(value))
		}
	}
}

// appendShortDecimal spells a decimal as Hive does, without zeros at the end of its fraction.
func appendShortDecimal(dst []byte, value vec.Int128, scale int) []byte {
	if dst = value.AppendDecimal(dst, scale); scale > 0 {
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	return dst
}

// hashInteger is Thomas Wang's hash, with shifts that keep the sign.
func hashInteger(key int64) uint64 {
	key = key<<21 - key - 1
	key = (key ^ key>>24) * 265
	key = (key ^ key>>14) * 21
	return uint64((key ^ key>>28) * (1<<31 + 1))
}

// hashBytes is Hive's Murmur3, which has one lane of 64 bits.
func hashBytes(data []byte) uint64 {
	scramble := func(word uint64) uint64 { return bits.RotateLeft64(word*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f }
	hash, length := uint64(104729), uint64(len(data))
	for ; len(data) >= 8; data = data[8:] {
		hash = bits.RotateLeft64(hash^scramble(binary.LittleEndian.Uint64(data)), 27)*5 + 0x52dce729
	}
	var tail [8]byte
	copy(tail[:], data)
	hash ^= scramble(binary.LittleEndian.Uint64(tail[:])) ^ length
	hash = (hash ^ hash>>33) * 0xff51afd7ed558ccd
	hash = (hash ^ hash>>33) * 0xc4ceb9fe1a85ec53
	return hash ^ hash>>33
}
