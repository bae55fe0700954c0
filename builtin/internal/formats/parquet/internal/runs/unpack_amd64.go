package runs

import "golang.org/x/sys/cpu"

// widest is the most bits that lie within four bytes wherever they start.
const widest = 25

// layout says where the eight values of a group lie. The last four are found from the byte at half the width.
type layout struct {
	bytes  [32]byte
	shifts [8]uint32
	mask   uint32
}

var layouts = makeLayouts()

func makeLayouts() (all [widest + 1]layout) {
	for width := range all {
		l := &all[width]
		l.mask = 1<<width - 1
		for i := range 8 {
			bit := i*width - i/4*(width/2*8)
			l.shifts[i] = uint32(bit % 8)
			for j := range 4 {
				l.bytes[4*i+j] = byte(bit/8 + j)
			}
		}
	}
	return all
}

// unpackGroups reads up to 32 bytes from the start of each group.
//
//go:noescape
func unpackGroups(out *int32, packed *byte, groups, width int, l *layout) (highest uint32)

func unpack(out []int32, packed []byte, width, first int) (highest uint32) {
	head := -first & 7
	if !cpu.X86.HasAVX2 || width == 0 || width > widest || len(out) < head+8 {
		return unpackEach(out, packed, width, first)
	}
	start, groups := (first+head)/8*width, (len(out)-head)/8
	if room := len(packed) - start - 32; groups*width > room {
		groups = max(room, 0) / width
	}
	if groups > 0 {
		highest = unpackGroups(&out[head], &packed[start], groups, width, &layouts[width])
	}
	done := head + 8*groups
	return max(highest, unpackEach(out[:head], packed, width, first), unpackEach(out[done:], packed, width, first+done))
}
