package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
)

var (
	errOverrun = errors.New("a value runs past the end of its block")
	errNumber  = errors.New("a number is out of range")
)

// cursor reads the values of a block. After the first fault, it reads only zeros.
type cursor struct {
	data []byte
	at   int
	err  error
	// items is how many more rows and list items the block may have, since some types take no bytes.
	items int64
	// weight is that of the row so far.
	weight int64
}

func (c *cursor) reset(data []byte) {
	const freeItems, itemsPerByte = 1 << 20, 64
	*c = cursor{data: data, items: freeItems + itemsPerByte*int64(len(data))}
}

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

func (c *cursor) long() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		b := int64(c.data[c.at])
		c.at++
		return b>>1 ^ -(b & 1)
	}
	value, size := binary.Varint(c.data[c.at:])
	if size > 0 {
		c.at += size
	} else if size == 0 {
		c.fail(errOverrun)
	} else {
		c.fail(errNumber)
	}
	return value
}

func (c *cursor) int() int32 {
	value := c.long()
	if int64(int32(value)) != value {
		c.fail(errNumber)
	}
	return int32(value)
}

// take returns nil after a fault.
func (c *cursor) take(length int64) []byte {
	if uint64(length) > uint64(len(c.data)-c.at) {
		c.fail(errOverrun)
		return nil
	}
	c.at += int(length)
	return c.data[c.at-int(length) : c.at]
}

// bytes reads a fixed, or what has its length before it.
func (c *cursor) bytes(n *node) []byte {
	if n.wire == wireFixed {
		return c.take(int64(n.size))
	}
	return c.take(c.long())
}

// choice reads the position of a branch or a symbol, or -1.
func (c *cursor) choice(count int) int {
	i := c.long()
	if uint64(i) >= uint64(count) {
		c.fail(fmt.Errorf("a union or an enum of %d has no choice %d", count, i))
		return -1
	}
	return int(i)
}

// claim accounts for some rows or items.
func (c *cursor) claim(count int64) bool {
	if count < 0 || count > c.items {
		c.fail(fmt.Errorf("%d rows or items are more than the block can hold", count))
	}
	c.items -= count
	return c.err == nil
}

// each reads the items of an array or a map.
func (c *cursor) each(weight int, item func(*cursor)) {
	for count := c.long(); count != 0; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // their size in bytes
		}
		if !c.claim(count) {
			return
		}
		if c.weight += count * int64(weight); c.weight > maxRowValues {
			c.fail(fmt.Errorf("a row has more than the limit of %d values", maxRowValues))
		}
		for ; count > 0 && c.err == nil; count-- {
			item(c)
		}
	}
}
