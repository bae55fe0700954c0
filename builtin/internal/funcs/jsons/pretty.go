package jsons

// appendPretty lays a value out as Spark does: an object has a line for each field, and an array stays on its line.
func (d *document) appendPretty(dst []byte, at, depth int) []byte {
	t := d.tokens[at]
	if t.kind < array {
		return append(dst, t.raw...)
	}
	dst = append(dst, t.raw[0])
	for member := range d.within(at) {
		if member > at+1 {
			dst = append(dst, ',')
		}
		if t.kind == array {
			dst = d.appendPretty(append(dst, ' '), member, depth)
			continue
		}
		dst = append(appendLine(dst, depth+1), d.tokens[member].raw...)
		dst = d.appendPretty(append(dst, " : "...), member+1, depth+1)
	}
	if t.kind == object && t.next > at+1 {
		return append(appendLine(dst, depth), '}')
	}
	return append(dst, ' ', t.raw[len(t.raw)-1])
}

func appendLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "  "...)
	}
	return dst
}

// prettily lays out what write prints.
func prettily(write printer) printer {
	var d document
	return func(dst []byte, row int) []byte {
		compact := write(dst, row)
		if !d.parse(string(compact[len(dst):])) {
			return compact
		}
		return d.appendPretty(compact[:len(dst)], 0, 0)
	}
}
