package textfile

import (
	"context"
	"errors"
	"math"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/vec"
)

var errIndivisible = errors.New("the text cannot be read from any place")

// Divide cuts the source between records. Only a pass from the start tells where quotes stand open, and which line a
// record is on. Compressed text, and text in another encoding than UTF-8, stays whole.
func (s *Source) Divide(ctx context.Context, workers int, size func(int64) int64) ([][]byte, error) {
	text, err := Open(ctx, s.File, s.Encoding)
	if err != nil {
		return nil, err
	}
	each := parts.Even(text.Size, size(text.Size))
	if err := text.Close(); err != nil || !text.stored.asItIs || each >= text.Size {
		return parts.Whole(), err
	}
	var divided [][]byte
	var open parts.Range
	err = s.Survey(ctx, workers, func() func(*Chunk) func() error {
		return func(chunk *Chunk) func() error {
			next, converted := chunk.next, chunk.converted
			return func() error {
				if converted {
					return errIndivisible
				}
				if next.From/each > open.From/each && text.Size-next.From > each/2 {
					open.To = next.From
					divided, open = append(divided, open.Part()), next
				}
				return nil
			}
		}
	})
	if err != nil {
		// A fault of the text is left to the scan, which meets it in its place.
		return parts.Whole(), context.Cause(ctx)
	}
	open.To = text.Size
	return append(divided, open.Part()), nil
}

// Part returns the source of a part that Divide gave.
func (s *Source) Part(part []byte) (Source, error) {
	some := *s
	if len(part) == 0 {
		return some, nil
	}
	within, err := parts.RangeOf(part, 0, math.MaxInt64)
	some.within = &within
	return some, err
}

// narrow has the chunker read only a range.
func (c *chunker) narrow(within parts.Range) error {
	if !c.text.stored.asItIs || within.To > c.end {
		return parts.ErrForeign
	}
	if c.end = within.To; within.From > 0 {
		c.offset, c.skip, c.line, c.lineEnds = within.From, 0, within.Line, within.Line-1
		c.undecided, c.begun = false, true
	}
	return nil
}

// Choices is what a Guess settled of a Reading, in a form that can be stored.
type Choices struct {
	Mark, Order byte
	Patterned   bool
}

// Choices returns what Reading needs to make r again.
func (r *Reading) Choices() Choices { return Choices{r.mark, byte(r.order), r.pattern != nil} }

// Reading returns the reading of a type under a style with the same patterns as at first.
func (c Choices) Reading(t vec.Type, style *Style) Reading {
	r := Guess{}.As(t, style, false)
	if r.mark, r.order = c.Mark, order(c.Order); !c.Patterned {
		r.pattern = nil
	}
	return r
}
