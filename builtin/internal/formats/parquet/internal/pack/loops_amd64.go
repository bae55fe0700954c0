package pack

import "golang.org/x/sys/cpu"

func (a *affixes) encode(out, data []byte, at int) (written, next int) {
	if hasAVX2() {
		return encodeAffixesAVX2(a, out, data, at)
	}
	return a.encodePortable(out, data, at)
}

//go:noescape
func encodeAffixesAVX2(a *affixes, out, data []byte, at int) (written, next int)

func (n *numbers) encode(out, data []byte) (written int) {
	if hasAVX2() {
		return encodeNumbersBMI(n, out, data)
	}
	return n.encodePortable(out, data)
}

//go:noescape
func encodeNumbersBMI(n *numbers, out, data []byte) (written int)

// hasAVX2 covers the bit instructions that came with it.
func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 }
