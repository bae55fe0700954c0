package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/builtin/internal/formats/parquet/internal/runs"
	"github.com/weft/weft/host/vec"
)

// page is what is left of a data page. Its values are decoded only as they are taken.
type page struct {
	levels int
	rep    []byte
	def    []byte // nil if no value is missing

	indexed bool
	indexes runs.Reader
	// plain holds values of one width (a boolean is a byte), or byte arrays that each follow their length.
	plain []byte
}

var (
	errBadValues = errors.New("a page is damaged: its values are malformed")
	errBadIndex  = errors.New("a page is damaged: it points outside its dictionary")
)

// decodeLevels returns a page's levels, in a buffer that it keeps.
func decodeLevels(buffer *[]byte, data []byte, highest uint8, count int) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	reader := runs.NewReader(data, bits.Len8(highest), count)
	if trial := reader; count > cap(*buffer) && !trial.Skip(count) {
		return nil, errLevels
	}
	if *buffer = resize(*buffer, count); !reader.Levels(*buffer, highest) {
		return nil, errLevels
	}
	return *buffer, nil
}

// pass drops the next levels. It returns their definition levels, or nil if none lacks its value, and counts the values.
func (p *page) pass(levels int, highest uint8) (def []byte, count int) {
	if p.levels -= levels; p.rep != nil {
		p.rep = p.rep[levels:]
	}
	if p.def == nil {
		return nil, levels
	}
	def, p.def = p.def[:levels], p.def[levels:]
	if count = countLevel(def, highest); count == levels {
		return nil, levels
	}
	return def, count
}

// setValues gives a page its count values, of which any that are not plain or indexes are made plain in the buffer.
func (p *page) setValues(l *leaf, encoding meta.Encoding, body []byte, count int, buffer *[]byte) (err error) {
	switch {
	case count == 0:
		return nil
	case len(body) == 0:
		return errBadValues
	case isDictionary(encoding):
		if body[0] > 32 {
			return errBadValues
		}
		p.indexed, p.indexes = true, runs.NewReader(body[1:], int(body[0]), p.levels)
		return nil
	case encoding == meta.Plain && l.physical != meta.Boolean:
		p.plain = body
	default:
		if *buffer, err = toPlain(*buffer, l, encoding, body, count, p.levels); err != nil {
			return err
		}
		p.plain = *buffer
	}
	if len(p.plain) < count*l.width {
		return errBadValues
	}
	return nil
}

func isDictionary(encoding meta.Encoding) bool {
	return encoding == meta.RLEDictionary || encoding == meta.PlainDictionary //nolint:staticcheck // old writers use it
}

// readIndexes fills out with the next indexes into a dictionary of so many entries.
func (p *page) readIndexes(out []int32, entries int) error {
	highest, ok := p.indexes.Indexes(out)
	if !ok {
		return errBadValues
	}
	if len(out) > 0 && int64(highest) >= int64(entries) {
		return errBadIndex
	}
	return nil
}

// skipValues drops the next values.
func (p *page) skipValues(width, count int) error {
	switch {
	case p.indexed:
		if !p.indexes.Skip(count) {
			return errBadValues
		}
	case width > 0:
		p.plain = p.plain[count*width:]
	default:
		end := arraysEnd(p.plain, 0, count)
		if end > len(p.plain) {
			return errBadValues
		}
		p.plain = p.plain[end:]
	}
	return nil
}

// arraysEnd returns the place after count byte arrays, which is past the data's end if they do not fit.
func arraysEnd(data []byte, at, count int) int {
	for range count {
		if at > len(data)-4 {
			return len(data) + 1
		}
		at += 4 + int(binary.LittleEndian.Uint32(data[at:at+4]))
	}
	return at
}

// copyPlain passes the next count plain values. It adds to v those at the ascending places, or with nil, all.
// Byte arrays go through the spare buffer, so that v grows once.
func (p *page) copyPlain(v *values, count int, places []int32, spare *[]byte) error {
	if v.width > 0 {
		source := values{width: v.width, data: p.plain[:count*v.width]}
		if p.plain = p.plain[len(source.data):]; places == nil {
			v.data = append(v.data, source.data...)
		} else {
			v.gather(&source, places)
		}
		return nil
	}
	wanted := len(places)
	if places == nil {
		wanted = count
	}
	var ends []int
	v.offsets, ends = extendUnset(v.offsets, wanted)
	// Short values move as one block, which is cheaper than a call to copy.
	const block = 32
	data, out, at, size, next := p.plain, (*spare)[:cap(*spare)], 0, 0, 0
	for i := range ends {
		if places != nil {
			at, next = arraysEnd(data, at, int(places[i])-next), int(places[i])+1
		}
		if at > len(data)-4 {
			return errBadValues
		}
		length := int(binary.LittleEndian.Uint32(data[at : at+4]))
		at += 4
		switch {
		case length <= block && at+block <= len(data) && size+block <= len(out):
			from, to := (*[block]byte)(data[at:at+block]), (*[block]byte)(out[size:size+block])
			first, second := [16]byte(from[:16]), [16]byte(from[16:])
			*(*[16]byte)(to[:16]), *(*[16]byte)(to[16:]) = first, second
		case length > len(data)-at:
			return errBadValues
		default:
			out = append(out[:size], data[at:at+length]...)
			out = out[:cap(out)]
		}
		at, size = at+length, size+length
		ends[i] = len(v.data) + size
	}
	*spare, v.data, p.plain = out, append(v.data, out[:size]...), data[at:]
	if places == nil {
		return nil
	}
	return p.skipValues(0, count-next)
}

// readDictionary returns a copy of the values of a dictionary page.
func readDictionary(l *leaf, header meta.DictionaryPageHeader, body []byte, spare *[]byte) (*values, error) {
	if header.Encoding != meta.Plain && header.Encoding != meta.PlainDictionary { //nolint:staticcheck // old writers use it
		return nil, fmt.Errorf("a dictionary has the encoding %s", header.Encoding)
	}
	count := int(header.NumValues)
	if count >= 0 && count <= 8*len(body) && (l.width > 0 || count <= len(body)/4) {
		all, source := values{width: l.width}, page{levels: count}
		if l.width == 0 {
			all = makeValues(0, count)
		}
		if source.setValues(l, meta.Plain, body, count, new([]byte)) == nil && source.copyPlain(&all, count, nil, spare) == nil {
			return &all, nil
		}
	}
	return nil, errors.New("a dictionary does not have as many values as it states")
}

// extendUnset is extend for a caller that sets all of the new part.
func extendUnset[T vec.Plain](s []T, count int) (whole, added []T) {
	whole = vec.Grow(s, count)[:len(s)+count]
	return whole, whole[len(s):]
}
