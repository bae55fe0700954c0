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

// kept maps a byte to its form in a slug, or to 0 if it separates words.
var kept = func() (table [256]byte) {
	for c := range table {
		switch {
		case c >= 'A' && c <= 'Z':
			table[c] = byte(c) + 'a' - 'A'
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c >= 0x80:
			table[c] = byte(c)
		}
	}
	return table
}()

func slug(out, text []byte) []byte {
	start := len(out)
	out = append(out, text...)
	word, end, inWord := out[start:], 0, false
	for _, c := range text {
		if c = kept[c]; c != 0 {
			word[end], inWord = c, true
			end++
		} else if inWord {
			word[end], inWord = '-', false
			end++
		}
	}
	if end > 0 && !inWord {
		end--
	}
	return out[:start+end]
}
