package orc

import (
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. Its readers stop at a malformed field, which wellFormed reports.
type message []byte

type field struct {
	number protowire.Number
	wire   protowire.Type
	value  uint64
	data   message
}

// cut returns the first field and its size, which is negative if there is none.
func (m message) cut() (f field, size int) {
	var tag int
	if f.number, f.wire, tag = protowire.ConsumeTag(m); tag < 0 {
		return f, -1
	}
	switch f.wire {
	case protowire.VarintType:
		f.value, size = protowire.ConsumeVarint(m[tag:])
	case protowire.Fixed64Type:
		f.value, size = protowire.ConsumeFixed64(m[tag:])
	case protowire.Fixed32Type:
		_, size = protowire.ConsumeFixed32(m[tag:])
	case protowire.BytesType:
		f.data, size = protowire.ConsumeBytes(m[tag:])
	}
	if size <= 0 {
		return f, -1
	}
	return f, tag + size
}

func (m message) wellFormed() bool {
	for len(m) > 0 {
		_, size := m.cut()
		if size < 0 {
			return false
		}
		m = m[size:]
	}
	return true
}

func (m message) each(number protowire.Number) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := m; ; {
			f, size := rest.cut()
			if size < 0 || (f.number == number && !yield(f)) {
				return
			}
			rest = rest[size:]
		}
	}
}

func (m message) find(number protowire.Number) (last field, found bool) {
	for f := range m.each(number) {
		last, found = f, true
	}
	return last, found
}

func (m message) uint(number protowire.Number) uint64 {
	f, _ := m.find(number)
	return f.value
}

func (m message) child(number protowire.Number) message {
	f, _ := m.find(number)
	return f.data
}

func (m message) children(number protowire.Number) (all []message) {
	for f := range m.each(number) {
		all = append(all, f.data)
	}
	return all
}

// uints returns a repeated number, packed or not.
func (m message) uints(number protowire.Number) (all []uint64) {
	for f := range m.each(number) {
		if f.wire == protowire.VarintType {
			all = append(all, f.value)
		}
		for rest := f.data; ; {
			value, size := protowire.ConsumeVarint(rest)
			if size < 0 {
				break
			}
			all, rest = append(all, value), rest[size:]
		}
	}
	return all
}

func (m message) withUint(number protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), value)
}

func (m message) withCount(number protowire.Number, value int) message {
	return m.withUint(number, uint64(value))
}

func (m message) withSigned(number protowire.Number, value int64) message {
	return m.withUint(number, protowire.EncodeZigZag(value))
}

func (m message) withFloat(number protowire.Number, value float64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, number, protowire.Fixed64Type), math.Float64bits(value))
}

func (m message) with(number protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), data)
}

func (m message) withText(number protowire.Number, text string) message {
	return m.with(number, []byte(text))
}

func (m message) withPacked(number protowire.Number, values ...int) message {
	var packed []byte
	for _, value := range values {
		packed = protowire.AppendVarint(packed, uint64(value))
	}
	return m.with(number, packed)
}

// at returns one of a repeated field's messages, or an empty one.
func at(all []message, i int) message {
	if i < 0 || i >= len(all) {
		return nil
	}
	return all[i]
}
