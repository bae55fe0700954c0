package texts

import (
	"context"
	"math"
	"slices"

	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func likenessFunctions() []expr.Function {
	return []expr.Function{
		declare("soundex(str)", 1, 1, "The Soundex code, or the string itself if it does not start with an ASCII letter.",
			total(vec.String, kernel.Text1(vec.String.Type(), soundex), vec.String)),
		declare("levenshtein(a, b[, threshold])", 2, 3, "The edit distance, or -1 if it is above the threshold.",
			total(vec.Int32, levenshtein, vec.String, vec.String, vec.Int32)),
	}
}

// soundexCode returns '0' for what parts equal codes, and '-' for H and W, which do not.
func soundexCode(c byte) (code byte, isLetter bool) {
	if letter := (c | 0x20) - 'a'; letter < 26 {
		return "0123012-02245501262301-202"[letter], true
	}
	return '0', false
}

func soundex(dst []byte, s string) ([]byte, error) {
	if s == "" {
		return dst, nil
	}
	last, isLetter := soundexCode(s[0])
	if !isLetter {
		return append(dst, s...), nil
	}
	out, n := [4]byte{s[0] &^ 0x20, '0', '0', '0'}, 1
	for i := 1; i < len(s) && n < len(out); i++ {
		code, _ := soundexCode(s[i])
		if code == '-' {
			continue
		}
		if code != '0' && code != last {
			out[n], n = code, n+1
		}
		last = code
	}
	return append(dst, out[:]...), nil
}

func levenshtein(ctx context.Context, args []*vec.Column, rows int) (*vec.Column, error) {
	return kernel.Rows(vec.Int32.Type(), func([]*vec.Column) func(int) (int32, error) {
		a, b := kernel.Values[string](args[0]), kernel.Values[string](args[1])
		var e editor
		return func(row int) (int32, error) {
			limit := math.MaxInt32
			if len(args) == 3 {
				if limit = 0; !args[2].IsNull(row) { // Spark takes a NULL threshold as 0
					limit = int(vec.Values[int32](args[2])[row])
				}
			}
			if distance := e.distance(ctx, a[row], b[row], limit); distance <= limit {
				return int32(distance), ctx.Err()
			}
			return -1, ctx.Err()
		}
	})(ctx, args[:2], rows)
}

// editor keeps the memory that edit distances need from row to row.
type editor struct {
	a, b   []rune
	costs  []int
	places [256]uint64
}

// distance returns the edit distance, or any number above limit if it is that far.
func (e *editor) distance(ctx context.Context, a, b string, limit int) int {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a != "" && len(a) <= 64 && isASCII(a) && isASCII(b) {
		return e.inOneWord(a, b)
	}
	e.a, e.b = appendRunes(e.a[:0], a), appendRunes(e.b[:0], b)
	e.costs = slices.Grow(e.costs[:0], len(e.a)+1)[:len(e.a)+1]
	for i := range e.costs {
		e.costs[i] = i
	}
	for j, y := range e.b {
		diagonal, least := j, j+1
		e.costs[0] = least
		for i, x := range e.a {
			if x != y {
				diagonal++
			}
			diagonal, e.costs[i+1] = e.costs[i+1], min(diagonal, e.costs[i]+1, e.costs[i+1]+1)
			least = min(least, e.costs[i+1])
		}
		if least > limit || j&1023 == 1023 && ctx.Err() != nil {
			return least
		}
	}
	return e.costs[len(e.a)]
}

func appendRunes(dst []rune, s string) []rune {
	for _, r := range s {
		dst = append(dst, r)
	}
	return dst
}

// inOneWord is Myers' bit-parallel algorithm, for an a of 1 to 64 bytes.
func (e *editor) inOneWord(a, b string) int {
	for i := range len(a) {
		e.places[a[i]] |= 1 << i
	}
	distance, top := len(a), len(a)-1
	up, down := ^uint64(0), uint64(0)
	for j := range len(b) {
		match := e.places[b[j]] | down
		same := ((match & up) + up) ^ up | match
		rises, falls := down|^(same|up), up&same
		distance += int(rises>>top&1) - int(falls>>top&1)
		rises = rises<<1 | 1
		up, down = falls<<1|^(same|rises), rises&same
	}
	for i := range len(a) {
		e.places[a[i]] = 0
	}
	return distance
}
