package edit

import (
	"slices"
	"strings"
)

// remove works from the end of the text, so that the places of the other parts hold.
func (d *document) remove(path Path) error {
	for _, e := range slices.Backward(d.parts(path)) {
		switch {
		case d.work > maxWork:
			return errTooMuch
		case e.isHeader:
			d.removeSection(e)
		case e.owner.isHeader:
			d.removeLines(e.from, e.to)
		default:
			d.removeInline(e)
		}
	}
	return d.read()
}

// removeLines takes the comment at the end of the last line too. A text that ended without a break still does.
func (d *document) removeLines(from, to int) {
	if from = d.lineStart(from); d.lineEnd(to) == len(d.text) {
		from = d.breakBefore(from)
	}
	d.splice(from, d.nextLine(to), "")
}

// removeSection leaves the comments above the header, which may be about more, and one of the blank lines around it.
func (d *document) removeSection(header *entry) {
	from, to := d.lineStart(header.from), header.end()
	isFirst, below := from == d.entries[0].from, d.nextLine(to)
	switch above := d.lineStart(d.breakBefore(from)); {
	case d.line(below) != "":
	case isFirst:
		to = below
	case d.line(above) == "":
		from = above
	}
	d.removeLines(from, to)
}

func (d *document) removeInline(e *entry) {
	comma, before := d.commaAfter(e), -1
	if position := slices.Index(e.owner.children, e); position > 0 {
		before = d.commaAfter(e.owner.children[position-1])
	}
	to := e.to
	if comma >= 0 && d.lineEnd(to) > comma {
		to = comma + 1
	} else if comma >= 0 {
		d.splice(comma, comma+1, "")
	}
	spaceBefore := len(strings.TrimRight(d.text[:e.from], spaces))
	switch {
	case d.startsLine(e.from) && d.endsLine(to):
		d.removeLines(e.from, to)
	case d.text[spaceBefore-1] == '{' && strings.HasPrefix(d.line(to), "}"):
		d.splice(spaceBefore, skip(d.text, to, spaces), "")
	case d.startsLine(e.from) || (comma >= 0 && !d.endsLine(to)):
		d.splice(e.from, skip(d.text, to, spaces), "")
	default:
		d.splice(spaceBefore, to, "")
	}
	if comma < 0 && before >= 0 {
		d.splice(before, before+1, "")
	}
}
