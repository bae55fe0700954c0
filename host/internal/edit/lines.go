package edit

import "strings"

// lineStart returns where the line that holds an offset starts.
func (d *document) lineStart(at int) int {
	return max(strings.LastIndexAny(d.text[:at], breaks)+1, d.entries[0].from)
}

// lineEnd returns where that line ends, before its break.
func (d *document) lineEnd(at int) int { return skipUntil(d.text, at, breaks) }

// nextLine returns where the line after it starts, or the end of the text.
func (d *document) nextLine(at int) int {
	if at = d.lineEnd(at); strings.HasPrefix(d.text[at:], "\r\n") {
		at++
	}
	return min(at+1, len(d.text))
}

// breakBefore returns where the break starts that ends at the start of a line.
func (d *document) breakBefore(start int) int {
	if strings.HasSuffix(d.text[:start], "\r\n") {
		return start - 2
	}
	return max(start-1, d.entries[0].from)
}

// line returns the rest of a line, without the spaces around it.
func (d *document) line(at int) string { return strings.Trim(d.text[at:d.lineEnd(at)], spaces) }

// indent returns the spaces at the start of the line that holds an offset.
func (d *document) indent(at int) string {
	start := d.lineStart(at)
	return d.text[start:skip(d.text, start, spaces)]
}

func (d *document) startsLine(at int) bool { return d.lineStart(at)+len(d.indent(at)) == at }

// endsLine reports whether at most a comment follows on the line.
func (d *document) endsLine(at int) bool { return d.line(at) == "" || d.line(at)[0] == '#' }

// aboveComments returns the start of the comment lines that stand directly above an entry, or else of its own line.
func (d *document) aboveComments(e *entry) int {
	floor := d.entries[0].from
	for _, other := range d.entries {
		if other.to <= e.from {
			floor = max(floor, other.to)
		}
	}
	start := d.lineStart(e.from)
	for start > floor {
		above := d.lineStart(d.breakBefore(start))
		if above < floor || !strings.HasPrefix(d.line(above), "#") {
			break
		}
		start = above
	}
	return start
}

// belowComments returns the end of a line or, if they are not about what follows them, of the comment lines below it.
func (d *document) belowComments(at int) int {
	end := d.lineEnd(at)
	for strings.HasPrefix(d.line(d.nextLine(end)), "#") {
		end = d.lineEnd(d.nextLine(end))
	}
	if d.line(d.nextLine(end)) != "" {
		return d.lineEnd(at)
	}
	return end
}

// lineBreak returns the first kind that a text uses.
func lineBreak(text string) string {
	switch at := strings.IndexAny(text, breaks); {
	case at < 0:
		return "\n"
	case strings.HasPrefix(text[at:], "\r\n"):
		return "\r\n"
	default:
		return text[at : at+1]
	}
}

// splice replaces some of the text with new text, whose line feeds become the file's own breaks.
func (d *document) splice(from, to int, text string) {
	d.work += len(d.text) / copiesPerParse
	d.text = d.text[:from] + strings.ReplaceAll(text, "\n", d.lineBreak) + d.text[to:]
}

func (d *document) insert(at int, text string) { d.splice(at, at, text) }
