package abi

import (
	"errors"
	"math"
	"strconv"
	"unicode/utf8"
)

const (
	mustUnderstand = 1 << 31
	// maxItems bounds what a small message can make its reader allocate.
	maxItems = 1 << 18
)

// Message is *Module, *Request, *Plan, *Log or *Error.
type Message interface {
	// walk names each field to the coder, so one list serves both directions.
	walk(c *coder)
}

// Encode returns the bytes of a message.
func Encode(m Message) []byte {
	c := coder{decoder: &decoder{}}
	m.walk(&c)
	return c.out
}

// Decode reads untrusted bytes into an empty message, which keeps no reference to them. Text is
// valid UTF-8 and types are well formed; a Module or Plan still needs its Check.
func Decode(b []byte, m Message) error {
	if len(b) > maxMessage {
		return errors.New("a message of " + strconv.Itoa(len(b)) + " bytes is over the limit of 16 MiB")
	}
	d := &decoder{}
	d.read(b, m.walk)
	return d.err
}

type decoder struct {
	err          error
	depth, items int
}

// A coder writes every field that it is shown or, when reading, fills the one that has its tag.
type coder struct {
	*decoder
	out     []byte
	reading bool
	tag     uint32
	body    []byte
}

func (d *decoder) fail(text string) {
	if d.err == nil {
		d.err = errors.New("malformed message: " + text)
	}
}

func (d *decoder) read(b []byte, walk func(*coder)) {
	c := coder{decoder: d, reading: true}
	for len(b) > 0 && d.err == nil {
		if len(b) < 8 || uint64(word(b, 1)) > uint64(len(b)-8) {
			d.fail("a field runs past the end")
			return
		}
		end := 8 + int(word(b, 1))
		c.tag, c.body, b = word(b, 0), b[8:end], b[end:]
		if c.tag&mustUnderstand != 0 {
			d.err = errors.New("the plugin uses a feature (tag " + strconv.Itoa(int(c.tag&^mustUnderstand)) + ") that needs a later weft")
			return
		}
		walk(&c)
	}
}

func (c *coder) header(tag uint32, size int) {
	c.out = appendWord(appendWord(c.out, tag), uint32(size))
}

// fixed codes a number of 4 or 8 bytes, and returns the value that the field should now have.
func (c *coder) fixed(tag uint32, size int, v uint64) uint64 {
	var b [8]byte
	switch {
	case !c.reading:
		c.header(tag, size)
		c.out = append(c.out, appendLong(b[:0], v)[:size]...)
	case c.tag != tag:
	case len(c.body) != size:
		c.fail("tag " + strconv.Itoa(int(tag)) + " has " + strconv.Itoa(len(c.body)) + " bytes, not " + strconv.Itoa(size))
	default:
		copy(b[:], c.body)
		return long(b[:], 0)
	}
	return v
}

// store leaves a message untouched while it is written, since several goroutines may share it.
func store[T any](c *coder, p *T, v T) {
	if c.reading {
		*p = v
	}
}

func enum[T ~uint32](c *coder, tag uint32, p *T) { store(c, p, T(c.fixed(tag, 4, uint64(*p)))) }

func (c *coder) count(tag uint32, p *int) {
	store(c, p, int(min(c.fixed(tag, 4, uint64(*p)), math.MaxInt32)))
}

func (c *coder) int64(tag uint32, p *int64) { store(c, p, int64(c.fixed(tag, 8, uint64(*p)))) }

func (c *coder) float(tag uint32, p *float64) {
	store(c, p, math.Float64frombits(c.fixed(tag, 8, math.Float64bits(*p))))
}

func (c *coder) flag(tag uint32, p *bool) {
	var v uint64
	if *p {
		v = 1
	}
	store(c, p, c.fixed(tag, 4, v) != 0)
}

func (c *coder) text(tag uint32, p *string) {
	switch {
	case !c.reading:
		c.header(tag, len(*p))
		c.out = append(c.out, *p...)
	case c.tag != tag:
	case !utf8.Valid(c.body):
		c.fail("the text of tag " + strconv.Itoa(int(tag)) + " is not UTF-8")
	default:
		*p = string(c.body)
	}
}

// prose is text for people, where a stray byte should not hide the rest.
func (c *coder) prose(tag uint32, p *string) {
	if c.reading && c.tag == tag && !utf8.Valid(c.body) {
		*p = string([]rune(string(c.body)))
		return
	}
	c.text(tag, p)
}

func (c *coder) message(tag uint32, walk func(*coder)) {
	if c.reading {
		if c.tag == tag {
			c.read(c.body, walk)
		}
		return
	}
	c.header(tag, 0)
	start := len(c.out)
	walk(c)
	putWord(c.out[start-4:], uint32(len(c.out)-start))
}

// list codes a repeated field with one, which codes an item.
func list[T any](c *coder, tag uint32, items *[]T, one func(*coder, uint32, *T)) {
	switch {
	case !c.reading:
		for i := range *items {
			one(c, tag, &(*items)[i])
		}
	case c.tag != tag:
	case c.items >= maxItems:
		c.fail("its lists have more than " + strconv.Itoa(maxItems) + " items")
	default:
		c.items++
		var zero T
		*items = append(*items, zero)
		one(c, tag, &(*items)[len(*items)-1])
	}
}
