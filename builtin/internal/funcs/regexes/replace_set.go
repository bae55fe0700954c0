package regexes

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/vec"
)

// replaceSet replaces the matches of a pattern such as [0-9]+ by a short, plain text, without a branch for each byte.
// It reports false for what it cannot do.
func (p *pattern) replaceSet(in *vec.Strings, replacement []byte) (vec.Strings, bool) {
	const word = 8
	growth := max(len(replacement), 1)
	if len(p.set) == 0 || len(replacement) > word || in.Size()*growth > maxResultBytes {
		return vec.Strings{}, false
	}
	// Bytes tell enough if the characters beyond ASCII are all outside the set, all within a run, or absent.
	last := p.set[len(p.set)-1]
	within := p.repeated && last[0] <= utf8.RuneSelf && last[1] == utf8.MaxRune
	if last[1] >= utf8.RuneSelf && !within &&
		slices.ContainsFunc(in.Data[in.Offsets[0]:][:in.Size()], func(c byte) bool { return c >= utf8.RuneSelf }) {
		return vec.Strings{}, false
	}
	// A byte writes its text, and moves on by its width, which is masked out when it continues a run.
	var texts [256]uint64
	var widths, runs [256]uint8
	with := binary.LittleEndian.Uint64(kernel.Padded(replacement))
	for c, member := range p.members {
		if texts[c], widths[c] = uint64(c), 1; member == inside || (member == undecoded && within) {
			if texts[c], widths[c] = with, uint8(len(replacement)); p.repeated {
				runs[c] = 0xff
			}
		}
	}
	out := vec.MakeStrings(in.Len(), in.Size()+64*word)
	for row := range in.Len() {
		text, at := in.Bytes(row), len(out.Data)
		data := vec.Grow(out.Data, len(text)*growth+word)
		data = data[:cap(data)]
		var run uint8
		for _, c := range text {
			binary.LittleEndian.PutUint64(data[at:at+word], texts[c])
			at, run = at+int(widths[c]&^(run&runs[c])), runs[c]
		}
		out.Data = data[:at]
		out.End()
	}
	return out, true
}
