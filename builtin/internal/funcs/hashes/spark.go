package hashes

import (
	"context"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

const sparkSeed = 42

// mixer hashes bytes from a seed. Spark hashes a number as its 4 or 8 little-endian bytes.
type mixer func(data []byte, seed int64) int64

func seeded(result vec.Kind, mix mixer) binder {
	return func(b *expr.Binding) (*expr.Expr, error) {
		if err := refuse(b, vec.Map); err != nil {
			return nil, err
		}
		return b.TotalCall(result.Type(), func(_ context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
			out := slices.Repeat([]int64{sparkSeed}, rows)
			for _, arg := range args {
				hash := mix.column(arg)
				for row, seed := range out {
					out[row] = hash(row, seed)
				}
			}
			return kernel.Column(result.Type(), out, nil), nil
		}), nil
	}
}

// column returns the hash of a row from a seed, which a NULL leaves as it is.
func (mix mixer) column(c *vec.Column) func(row int, seed int64) int64 {
	if c.Type.Kind == vec.Void {
		return func(_ int, seed int64) int64 { return seed }
	}
	valid, hash := c.Valid(), mix.values(c)
	return func(row int, seed int64) int64 {
		if !valid.Has(row) {
			return seed
		}
		return hash(row, seed)
	}
}

func (mix mixer) values(c *vec.Column) func(row int, seed int64) int64 {
	buffer := make([]byte, 8)
	number := func(v int64, size int, seed int64) int64 {
		binary.LittleEndian.PutUint64(buffer, uint64(v))
		return mix(buffer[:size], seed)
	}
	switch t := c.Type; {
	case t.IsBytes():
		values := c.Strings()
		return func(row int, seed int64) int64 { return mix(values.Bytes(row), seed) }
	case t.IsWide():
		values := vec.Values[vec.Int128](c)
		return func(row int, seed int64) int64 { return mix(twosComplement(values[row].Big()), seed) }
	case t.Kind == vec.Calendar:
		values := vec.Values[vec.Interval](c)
		return func(row int, seed int64) int64 {
			return number(int64(values[row].Months), 4, number(int64(values[row].Days), 4, number(values[row].Micros, 8, seed)))
		}
	case t.Kind == vec.Array:
		offsets, element := c.Offsets(), mix.column(c.Child(0))
		return func(row int, seed int64) int64 {
			for i := offsets[row]; i < offsets[row+1]; i++ {
				seed = element(i, seed)
			}
			return seed
		}
	case t.Kind == vec.Struct:
		fields := children(c, mix.column)
		return func(row int, seed int64) int64 {
			for _, field := range fields {
				seed = field(row, seed)
			}
			return seed
		}
	}
	values, size := words(c), max(4, c.Type.Width())
	return func(row int, seed int64) int64 { return number(values[row], size, seed) }
}

// words returns values of at most 8 bytes as integers. Floats give their bits, with one zero and one NaN.
func words(c *vec.Column) []int64 {
	if c.Type.Kind != vec.Bool && !c.Type.IsFloat() {
		return kernel.Values[int64](c)
	}
	out := make([]int64, c.Len())
	switch c.Type.Kind {
	case vec.Bool:
		for row, v := range vec.Values[bool](c) {
			if v {
				out[row] = 1
			}
		}
	case vec.Float32:
		for row, v := range vec.Values[float32](c) {
			if math.IsNaN(float64(v)) {
				out[row] = 0x7fc00000
			} else if v != 0 {
				out[row] = int64(math.Float32bits(v))
			}
		}
	default:
		for row, v := range vec.Values[float64](c) {
			if math.IsNaN(v) {
				out[row] = 0x7ff8 << 48
			} else if v != 0 {
				out[row] = int64(math.Float64bits(v))
			}
		}
	}
	return out
}

// twosComplement returns the fewest big-endian bytes that hold v with its sign. It changes v.
func twosComplement(v *big.Int) []byte {
	negative := v.Sign() < 0
	if negative {
		v.Not(v)
	}
	out := v.FillBytes(make([]byte, v.BitLen()/8+1))
	for i := 0; negative && i < len(out); i++ {
		out[i] = ^out[i]
	}
	return out
}

func xx(data []byte, seed int64) int64 {
	var d xxhash.Digest
	d.ResetWithSeed(uint64(seed))
	_, _ = d.Write(data) // it never fails
	return int64(d.Sum64())
}

// murmur is Murmur3 as Spark has it: each byte after the last whole word is a signed word of its own.
func murmur(data []byte, seed int64) int64 {
	h, size := uint32(seed), uint32(len(data))
	round := func(k uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(k*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(data) >= 4; data = data[4:] {
		round(binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		round(uint32(int8(b)))
	}
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int64(int32(h ^ h>>16))
}
