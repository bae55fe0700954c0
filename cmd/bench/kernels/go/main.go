// Command go is the benchmark's string kernel as a Go plugin.
package main

import "github.com/weft/weft/abi/guest"

func init() {
	guest.Register(&guest.Plugin{Classes: []guest.Class{{
		Name:       "slug",
		Properties: []guest.Property{{Name: "column", Type: guest.PropertyColumn, Required: true}},
		Plan: func(p *guest.Plan) error {
			in := p.Read(p.String("column"), "string")
			out := p.Write(in.Name(), "string")
			p.OnBatch(func(int) error {
				out.AppendEach(in, slug)
				return nil
			})
			return nil
		},
	}}})
}

func main() {}

// folded has each byte's form in a slug, and whether it belongs to a word (1) or separates words (0).
var folded = func() (table [256]struct{ form, inWord byte }) {
	for c := range table {
		switch {
		case c >= 'A' && c <= 'Z':
			table[c].form, table[c].inWord = byte(c)+'a'-'A', 1
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c >= 0x80:
			table[c].form, table[c].inWord = byte(c), 1
		default:
			table[c].form = '-'
		}
	}
	return table
}()

// slug does not branch on a byte, since where words end cannot be predicted.
func slug(out, text []byte) []byte {
	start, end, inWord := len(out), len(out), byte(0)
	out = append(out, text...)
	for _, c := range text {
		f := &folded[c]
		out[end] = f.form
		end += int(f.inWord | inWord)
		inWord = f.inWord
	}
	if end > start && inWord == 0 {
		end--
	}
	return out[:end]
}
