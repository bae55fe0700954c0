//go:build !amd64

package pack

func (a *affixes) encode(out, data []byte, at int) (written, next int) {
	return a.encodePortable(out, data, at)
}

func (n *numbers) encode(out, data []byte) (written int) { return n.encodePortable(out, data) }
