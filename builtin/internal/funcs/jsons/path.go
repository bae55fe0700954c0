package jsons

import (
	"slices"
	"strconv"
	"strings"
)

// step is a part of a path: a key if it has a name, and otherwise an index.
type step struct {
	name  string
	index int
}

const everyIndex = -1

// parsePath is false for a path that matches nothing, which in Spark includes one with a wildcard for a key.
func parsePath(path string) (steps []step, ok bool) {
	path, ok = strings.CutPrefix(path, "$")
	for ok && path != "" {
		var s step
		switch {
		case path[0] == '.':
			end := strings.IndexAny(path[1:]+".", ".[") + 1
			s.name, path = strings.TrimLeft(path[1:end], " "), path[end:]
			ok = s.name != "" && s.name[0] != '*'
		case strings.HasPrefix(path, "['"):
			s.name, path, ok = strings.Cut(path[2:], "']")
			s.name = strings.TrimLeft(s.name, " ")
			ok = ok && s.name != "" && s.name != "*" && !strings.Contains(s.name, "'")
		case strings.HasPrefix(path, "[*]"):
			s.index, path = everyIndex, path[3:]
		case path[0] == '[':
			var number string
			number, path, ok = strings.Cut(path[1:], "]")
			index, err := strconv.ParseUint(strings.TrimLeft(number, " "), 10, 31)
			s.index, ok = int(index), ok && err == nil
		default:
			ok = false
		}
		steps = append(steps, s)
	}
	return steps, ok
}

// style is how matches are written, which in Spark depends on the wildcards above them.
type style uint8

const (
	bare style = iota
	quoted
	flattened
)

// match appends what the path finds at a token, with a comma after each value.
func (d *document) match(dst []byte, at int, path []step, as style) (_ []byte, found bool) {
	t := d.tokens[at]
	switch {
	case len(path) == 0 && t.kind == text && as == bare:
		return append(append(dst, t.text()...), ','), true
	case len(path) == 0 && t.kind == array && as == flattened:
		dst, count := d.matchEach(dst, at, nil, as)
		return dst, count > 0
	case len(path) == 0:
		return append(d.compact(dst, at), ','), true
	case t.kind == object && path[0].name != "":
		for key := range d.within(at) {
			if !found && d.tokens[key].text() == path[0].name && d.tokens[key+1].kind != null {
				dst, found = d.match(dst, key+1, path[1:], as)
			}
		}
		return dst, found
	case t.kind != array || path[0].name != "":
		return dst, false
	case path[0].index == everyIndex:
		return d.matchWildcard(dst, at, path[1:], as)
	}
	if len(path) > 1 && path[1].index == everyIndex {
		as = quoted
	}
	left := path[0].index
	for element := range d.within(at) {
		if left--; left < 0 {
			return d.match(dst, element, path[1:], as)
		}
	}
	return dst, false
}

func (d *document) matchEach(dst []byte, at int, path []step, as style) (_ []byte, count int) {
	for element := range d.within(at) {
		var found bool
		if dst, found = d.match(dst, element, path, as); found {
			count++
		}
	}
	return dst, count
}

func (d *document) matchWildcard(dst []byte, at int, rest []step, as style) ([]byte, bool) {
	start, alwaysArray := len(dst), as == quoted
	if len(rest) > 0 && rest[0].index == everyIndex {
		rest, as, alwaysArray = rest[1:], flattened, true
	}
	dst, count := d.matchEach(append(dst, '['), at, rest, max(as, quoted))
	switch {
	case alwaysArray || count > 1:
		return append(closed(dst, ']'), ','), count > 0
	case count == 1:
		return slices.Delete(dst, start, start+1), true
	}
	return dst[:start], false
}

// closed ends an array or an object, in place of the comma after its last member.
func closed(dst []byte, closing byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closing)
}

// compact writes a value anew, as Spark does: without white space, and with fractions as doubles.
func (d *document) compact(dst []byte, at int) []byte {
	switch t := d.tokens[at]; {
	case t.kind == text:
		return appendQuoted(dst, t.text())
	case t.kind == fraction:
		f, _ := strconv.ParseFloat(t.raw, 64) // one out of range is infinite
		return appendFloat(dst, f, 64)
	case t.kind == integer:
		magnitude := strings.TrimLeft(t.raw, "-0")
		if magnitude == "" {
			return append(dst, '0')
		}
		if t.raw[0] == '-' {
			dst = append(dst, '-')
		}
		return append(dst, magnitude...)
	case t.kind < array:
		return append(dst, t.raw...)
	default:
		dst = append(dst, t.raw[0])
		for member := range d.within(at) {
			if dst = d.compact(dst, member); t.kind == object {
				dst = d.compact(append(dst, ':'), member+1)
			}
			dst = append(dst, ',')
		}
		return closed(dst, t.raw[len(t.raw)-1])
	}
}
