package fuel

import (
	"encoding/binary"
	"fmt"
	"math"
)

// reader reads the binary format. After its first error it is at its end and returns zeros.
type reader struct {
	data []byte
	at   int
	err  error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.at = len(r.data)
}

func (r *reader) malformed(why string) { r.fail("it is not valid WebAssembly: %s", why) }

func (r *reader) more() bool { return r.at < len(r.data) }

func (r *reader) bytes(count int) []byte {
	if count < 0 || count > len(r.data)-r.at {
		r.malformed("it is cut short")
		return nil
	}
	r.at += count
	return r.data[r.at-count : r.at]
}

func (r *reader) byte() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

// number passes a LEB128 integer, signed or not, of at most the given number of bytes.
func (r *reader) number(maxBytes int) (value uint64) {
	for i := range maxBytes {
		b := r.byte()
		value |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			return value
		}
	}
	r.malformed("an integer is too long")
	return 0
}

func (r *reader) u32() uint32 {
	value := r.number(5)
	if value > math.MaxUint32 {
		r.malformed("an integer is too large")
		return 0
	}
	return uint32(value)
}

func (r *reader) sized() []byte { return r.bytes(int(r.u32())) }

// repeat reads count items, each of which takes at least a byte.
func (r *reader) repeat(count uint32, item func()) {
	for i := uint32(0); i < count && r.err == nil; i++ {
		item()
	}
}

func (r *reader) vector(item func()) { r.repeat(r.u32(), item) }

func (r *reader) valueType() {
	if t := r.byte(); !isValueType(t) {
		r.fail("the type 0x%02x is not part of WebAssembly 2.0", t)
	}
}

func isValueType(t byte) bool { return t >= 0x7b && t <= 0x7f || t == 0x70 || t == 0x6f }

func (r *reader) limits() (least, most uint32) {
	flags := r.byte()
	if flags > 1 {
		r.fail("shared and 64-bit memories and tables are not supported")
	}
	least, most = r.u32(), math.MaxUint32
	if flags == 1 {
		most = r.u32()
	}
	return least, most
}

// editor copies what it reads, apart from what is replaced.
type editor struct {
	reader
	out    []byte
	copied int
}

func edit(data []byte, change func(*editor)) ([]byte, error) {
	e := &editor{reader: reader{data: data}, out: make([]byte, 0, len(data)+len(data)/8+32)}
	change(e)
	if e.more() {
		e.malformed("bytes are left over")
	}
	e.insert(nil)
	return e.out, e.err
}

// replace puts other bytes in place of those read since from.
func (e *editor) replace(from int, with []byte) {
	e.out = append(append(e.out, e.data[e.copied:from]...), with...)
	e.copied = e.at
}

func (e *editor) insert(code []byte) { e.replace(e.at, code) }

// change reads an integer, returns it, and puts another in its place.
func (e *editor) change(to func(uint32) uint32) uint32 {
	from := e.at
	value := e.u32()
	e.replace(from, nil)
	e.out = appendU32(e.out, to(value))
	return value
}

// extend reads the length of a vector to which the caller will add items.
func (e *editor) extend(added uint32) uint32 {
	return e.change(func(count uint32) uint32 { return count + added })
}

func appendU32(dst []byte, value uint32) []byte { return binary.AppendUvarint(dst, uint64(value)) }

// appendI32 appends a signed LEB128 integer that is not negative.
func appendI32(dst []byte, value uint32) []byte {
	for ; value >= 0x40; value >>= 7 {
		dst = append(dst, byte(value)|0x80)
	}
	return append(dst, byte(value))
}

func appendSized(dst, content []byte) []byte {
	return append(appendU32(dst, uint32(len(content))), content...)
}
