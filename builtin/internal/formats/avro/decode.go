package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/weft/weft/builtin/internal/decimal"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

// step reads one value. Avro lays rows end to end, so there is a call for each.
type step = func(*cursor)

var (
	errText   = errors.New("a string is not valid UTF-8")
	errJulian = errors.New("it is so old that Spark wrote it by the Julian calendar; rewrite the file with spark.sql.avro.datetimeRebaseModeInWrite = CORRECTED")
)

func sequence(steps []step) step {
	return func(c *cursor) {
		for _, s := range steps {
			s(c)
		}
	}
}

func choose(branches []step) step {
	return func(c *cursor) {
		if i := c.choice(len(branches)); i >= 0 {
			branches[i](c)
		}
	}
}

// skip returns the step past a value.
func skip(n *node) step {
	children := make([]step, len(n.children))
	for i, child := range n.children {
		children[i] = skip(child)
	}
	switch n.wire {
	case wireInt, wireLong, wireEnum:
		return func(c *cursor) { c.long() }
	case wireBytes, wireFixed:
		return func(c *cursor) { c.bytes(n) }
	case wireRecord:
		return sequence(children)
	case wireUnion:
		return choose(children)
	case wireArray:
		return func(c *cursor) { c.each(0, children[0]) }
	case wireMap:
		entry := sequence([]step{skip(primitive("string")), children[0]})
		return func(c *cursor) { c.each(0, entry) }
	}
	size := [...]int64{wireBool: 1, wireFloat: 4, wireDouble: 8}[n.wire]
	return func(c *cursor) { c.take(size) }
}

// columnDecoder makes the steps of one column. After a fault, its builder must not be used.
type columnDecoder struct {
	*dataset
	name string
}

func (d columnDecoder) decode(n *node, b *vec.Builder) step {
	switch {
	case n.refusal != nil:
		return func(c *cursor) { c.fail(n.refusal) }
	case n.wire == wireNull:
		return func(*cursor) { b.AppendNull() }
	case n.wire == wireUnion:
		return d.union(n, b)
	case n.wire == wireRecord:
		fields := make([]step, len(n.children))
		for i, child := range n.children {
			fields[i] = d.decode(child, b.Child(i))
		}
		return sequence(append(fields, func(*cursor) { b.EndRow() }))
	case n.wire == wireArray || n.wire == wireMap:
		item := d.decode(n.children[0], b.Child(len(n.t.Fields)-1))
		if n.wire == wireMap {
			item = sequence([]step{d.decode(primitive("string"), b.Child(0)), item})
		}
		return func(c *cursor) {
			c.each(n.children[0].weight, item)
			b.EndRow()
		}
	}
	return d.scalar(n, b)
}

func (d columnDecoder) union(n *node, b *vec.Builder) step {
	branches, members := make([]step, len(n.children)), 0
	for i, child := range n.children {
		if !n.members || child.wire == wireNull {
			branches[i] = d.decode(child, b)
			continue
		}
		member, value := members, d.decode(child, b.Child(members))
		branches[i] = func(c *cursor) {
			value(c)
			for other := range n.t.Fields {
				if other != member {
					b.Child(other).AppendNull()
				}
			}
			b.EndRow()
		}
		members++
	}
	return choose(branches)
}

// scalar follows the builder's type, which in a union may be wider than the node's.
func (d columnDecoder) scalar(n *node, b *vec.Builder) step {
	switch b.Type().Kind {
	case vec.Bool:
		return func(c *cursor) {
			if value := c.take(1); value == nil || value[0] > 1 {
				c.fail(errors.New("a boolean is neither 0 nor 1"))
			} else {
				vec.Append(b, value[0] == 1)
			}
		}
	case vec.Int32:
		return func(c *cursor) { vec.Append(b, c.int()) }
	case vec.Int64:
		return func(c *cursor) { vec.Append(b, c.long()) }
	case vec.Float32:
		return func(c *cursor) { vec.Append(b, c.float()) }
	case vec.Float64:
		if n.wire == wireFloat {
			return func(c *cursor) { vec.Append(b, float64(c.float())) }
		}
		return func(c *cursor) {
			if value := c.take(8); value != nil {
				vec.Append(b, math.Float64frombits(binary.LittleEndian.Uint64(value)))
			}
		}
	case vec.Binary:
		return func(c *cursor) { b.AppendBytes(c.bytes(n)) }
	case vec.String:
		return text(n, b)
	case vec.Decimal:
		return decimals(n, b)
	case vec.Calendar:
		return durations(b)
	case vec.Date:
		const firstGregorianDay = -141427
		return func(c *cursor) {
			days := c.int()
			if vec.Append(b, days); d.julian && days < firstGregorianDay {
				c.fail(errJulian)
			}
		}
	}
	return d.timestamps(n, b)
}

func (c *cursor) float() float32 {
	if value := c.take(4); value != nil {
		return math.Float32frombits(binary.LittleEndian.Uint32(value))
	}
	return 0
}

func text(n *node, b *vec.Builder) step {
	switch n.wire {
	case wireEnum:
		return func(c *cursor) {
			if i := c.choice(len(n.symbols)); i >= 0 {
				b.AppendString(n.symbols[i])
			}
		}
	case wireFixed:
		return func(c *cursor) {
			if value := c.bytes(n); value != nil {
				b.AppendString(uuid.UUID(value).String())
			}
		}
	case wireBytes:
		return func(c *cursor) {
			value := c.take(c.long())
			if b.AppendBytes(value); !utf8.Valid(value) {
				c.fail(errText)
			}
		}
	}
	unit := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond}[n.logical]
	var clock []byte
	return func(c *cursor) {
		value := c.long()
		if value < 0 || value >= int64(24*time.Hour/unit) {
			c.fail(errors.New("a time of day is out of range"))
			return
		}
		clock = textual.AppendLocal(clock[:0], value*unit.Microseconds())
		b.AppendBytes(clock[len("1970-01-01 "):])
	}
}

func decimals(n *node, b *vec.Builder) step {
	isWide := n.t.IsWide()
	return func(c *cursor) {
		digits, value := c.bytes(n), vec.Int128{}
		if len(digits) > 0 {
			value = vec.Widen(int64(int8(digits[0])) >> 7)
		}
		fits := true
		for _, digit := range digits {
			fits = fits && value.Hi<<8>>8 == value.Hi
			value = vec.Int128{Lo: value.Lo<<8 | uint64(digit), Hi: value.Hi<<8 | int64(value.Lo>>56)}
		}
		switch {
		case !fits || value == (vec.Int128{Hi: math.MinInt64}) || !decimal.Fits(value, n.t.Precision):
			c.fail(fmt.Errorf("a value has more digits than its type %s allows", n.t))
		case isWide:
			vec.Append(b, value)
		default:
			vec.Append(b, int64(value.Lo))
		}
	}
}

func durations(b *vec.Builder) step {
	return func(c *cursor) {
		value := c.take(12)
		if value == nil {
			return
		}
		months, days := int32(binary.LittleEndian.Uint32(value)), int32(binary.LittleEndian.Uint32(value[4:]))
		if months < 0 || days < 0 {
			c.fail(errNumber)
		}
		vec.Append(b, vec.Interval{Months: months, Days: days, Micros: 1000 * int64(binary.LittleEndian.Uint32(value[8:]))})
	}
}

func (d columnDecoder) timestamps(n *node, b *vec.Builder) step {
	const year1900 = -2208988800 * textual.MicrosPerSecond
	isMillis, isNanos, mayWarn := n.logical == "millis", n.logical == "nanos", true
	return func(c *cursor) {
		value := c.long()
		switch {
		case isMillis && (value > math.MaxInt64/1000 || value < math.MinInt64/1000):
			c.fail(errNumber)
		case isMillis:
			value *= 1000
		case isNanos:
			var rest int64
			if value, rest = textual.FloorDiv(value, 1000); rest != 0 && mayWarn {
				d.warnOnce(d.name, "nanoseconds are cut to microseconds")
				mayWarn = false
			}
		}
		if vec.Append(b, value); d.julian && value < year1900 && n.t.Kind == vec.Timestamp {
			c.fail(errJulian)
		}
	}
}
