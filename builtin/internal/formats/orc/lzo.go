package orc

import "errors"

var errLZO = errors.New("an LZO block is malformed")

// lzoDecoder runs LZO1X instructions. Its output never grows past its capacity.
type lzoDecoder struct {
	in, out []byte
	failed  bool
}

func expandLZO(out, block []byte) ([]byte, error) {
	d := lzoDecoder{in: block, out: out}
	for len(d.in) > 0 && !d.failed {
		d.run()
	}
	if d.failed {
		return nil, errLZO
	}
	return d.out, nil
}

// run decodes up to an end marker.
func (d *lzoDecoder) run() {
	const far = 16 << 10
	literals := 0 // how many the last instruction copied, which decides what a small code means
	if d.in[0] > 17 {
		literals = d.next() - 17
		d.copyLiterals(literals)
	}
	for !d.failed {
		code := d.next()
		var length, distance int
		tail := code
		switch {
		case code >= 64:
			length, distance = code>>5+1, d.next()<<3+code>>2&7+1
		case code >= 32:
			length = d.length(code, 31) + 2
			tail = d.next() | d.next()<<8
			distance = tail>>2 + 1
		case code >= 16:
			length = d.length(code, 7) + 2
			tail = d.next() | d.next()<<8
			if distance = far + code&8<<11 + tail>>2; distance == far {
				return
			}
		case literals == 0:
			literals = d.length(code, 15) + 3
			d.copyLiterals(literals)
			continue
		case literals < 4:
			length, distance = 2, d.next()<<2+code>>2+1
		default:
			length, distance = 3, d.next()<<2+code>>2+2049
		}
		d.copyMatch(length, distance)
		literals = tail & 3
		d.copyLiterals(literals)
	}
}

func (d *lzoDecoder) next() int {
	if len(d.in) == 0 {
		d.failed = true
		return 1
	}
	b := d.in[0]
	d.in = d.in[1:]
	return int(b)
}

func (d *lzoDecoder) length(code, mask int) int {
	if code&mask != 0 {
		return code & mask
	}
	for length := mask; ; length += 255 {
		if b := d.next(); b != 0 {
			return length + b
		}
	}
}

func (d *lzoDecoder) copyLiterals(count int) {
	if count > len(d.in) || count > cap(d.out)-len(d.out) {
		d.failed = true
		return
	}
	d.out, d.in = append(d.out, d.in[:count]...), d.in[count:]
}

func (d *lzoDecoder) copyMatch(length, distance int) {
	if distance > len(d.out) || length > cap(d.out)-len(d.out) {
		d.failed = true
		return
	}
	for range length {
		d.out = append(d.out, d.out[len(d.out)-distance])
	}
}
