package marks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weft/weft/host/vec"
)

const (
	markKind    = "weft watermark\n"
	markVersion = 1
	hashBytes   = 16
)

var errDamaged = errors.New("the stored mark is damaged")

// mark is a watermark's state between runs.
type mark struct {
	column vec.Field
	// floor is one value, the least that is still read. Every row from it on that was loaded is remembered.
	floor *vec.Column
	// generations are newest first.
	generations []generation
}

// generation is the remembered rows that were hashed over the same columns.
type generation struct {
	columns vec.Schema
	rows
}

// rows are remembered ones: each one's value in the watermark's column, and its hash. Identical rows repeat.
type rows struct {
	values *vec.Column
	hashes []hash
}

func (r rows) take(positions []int32) rows {
	hashes := make([]hash, len(positions))
	for i, position := range positions {
		hashes[i] = r.hashes[position]
	}
	return rows{r.values.Take(positions), hashes}
}

// encode gives equal bytes for equal marks, whose generations are sorted by hash.
func (m mark) encode() []byte {
	out := binary.AppendUvarint([]byte(markKind), markVersion)
	out = appendValues(appendField(out, m.column), m.floor)
	out = binary.AppendUvarint(out, uint64(len(m.generations)))
	for _, g := range m.generations {
		out = binary.AppendUvarint(out, uint64(len(g.columns)))
		for _, field := range g.columns {
			out = appendField(out, field)
		}
		out = appendRows(out, g.rows)
	}
	return out
}

func appendRows(dst []byte, r rows) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(r.hashes)))
	for _, h := range r.hashes {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, h.Hi), h.Lo)
	}
	return appendValues(dst, r.values)
}

func appendField(dst []byte, field vec.Field) []byte {
	return appendSized(appendSized(dst, []byte(field.Name)), []byte(field.Type.SQL()))
}

func appendValues(dst []byte, c *vec.Column) []byte {
	encode := valueEncoder(c)
	for row := range c.Len() {
		dst = encode(dst, row)
	}
	return dst
}

func decode(data []byte) (m mark, _ error) {
	rest, ok := bytes.CutPrefix(data, []byte(markKind))
	if !ok {
		return m, errors.New("the stored mark is not a watermark's")
	}
	r := &reader{rest: rest}
	if version := r.number(); version != markVersion && !r.damaged {
		return m, fmt.Errorf("the stored mark has version %d, and this weft reads version %d", version, markVersion)
	}
	if m.column = r.field(); r.damaged || (m.column.Type.Width() == 0 && !m.column.Type.IsBytes()) {
		return m, errDamaged
	}
	m.floor = r.values(m.column.Type, 1)
	for range r.count(1) {
		var g generation
		for range r.count(1) {
			g.columns = append(g.columns, r.field())
		}
		g.rows = r.rows(m.column.Type)
		m.generations = append(m.generations, g)
	}
	if r.damaged || len(r.rest) > 0 {
		return m, errDamaged
	}
	return m, nil
}

// reader gives zeros once it has met damage.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) fail() { r.rest, r.damaged = nil, true }

func (r *reader) take(size int) (taken []byte) {
	if size > len(r.rest) {
		r.fail()
		return nil
	}
	taken, r.rest = r.rest[:size], r.rest[size:]
	return taken
}

func (r *reader) number() uint64 {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.take(size)
	return number
}

// count reads how many items follow, each of at least so many bytes.
func (r *reader) count(least int) int {
	count := r.number()
	if count > uint64(len(r.rest)/least) {
		r.fail()
		return 0
	}
	return int(count)
}

func (r *reader) text() string { return string(r.take(r.count(1))) }

func (r *reader) field() vec.Field {
	name := r.text()
	t, err := vec.ParseType(r.text())
	if err != nil {
		r.fail()
	}
	return vec.Field{Name: name, Type: t}
}

func (r *reader) rows(t vec.Type) rows {
	hashes := make([]hash, r.count(hashBytes))
	for i := range hashes {
		stored := r.take(hashBytes)
		hashes[i] = hash{Hi: binary.BigEndian.Uint64(stored), Lo: binary.BigEndian.Uint64(stored[8:])}
	}
	return rows{r.values(t, len(hashes)), hashes}
}

func (r *reader) values(t vec.Type, count int) *vec.Column {
	if !t.IsBytes() {
		column, raw := vec.NewRaw(t, count, nil)
		copy(raw, r.take(len(raw)))
		return column
	}
	texts := vec.MakeStrings(count, 0)
	for range count {
		texts.AppendBytes(r.take(r.count(1)))
	}
	return vec.NewStrings(t, texts, nil)
}
