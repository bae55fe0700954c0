package edit

import (
	"slices"
	"strings"
)

// nodesKey holds the tables that each get a header of their own.
const nodesKey = "nodes"

// add writes a key or an item that is new. Its parent exists.
func (d *document) add(path Path, value any) error {
	owner, parts := d.at(path.parent()), d.parts(path.parent())
	table, isTable := value.(Object)
	position, isItem := path[len(path)-1].(int)
	name, _ := path[len(path)-1].(string)
	dotted := lastDotted(parts)
	switch isInline := owner != nil && !owner.isHeader; {
	case isItem && isInline:
		d.addInline(owner, position, d.printItem(owner, value))
	case isItem && !isTable:
		return d.rewrite(path, value)
	case isInline:
		d.addInline(owner, len(owner.children), printKey(name, "")+" = "+printValue(value))
	case dotted != nil && !dotted.owner.isHeader:
		d.addInline(dotted.owner, slices.Index(dotted.owner.children, dotted)+1, d.dottedKey(dotted, path)+" = "+printValue(value))
	case isItem, isTable && len(path) == 2 && path[0] == nodesKey:
		d.addSection(parts[len(parts)-1].section(), printSection(path, table))
	case isTable && len(path) == 1:
		return d.addTopTable(name, table)
	case owner != nil:
		d.addLine(owner, printKey(name, ""), value)
	case dotted != nil:
		indent := d.indent(dotted.from)
		d.insert(d.lineEnd(dotted.to), "\n"+indent+d.dottedKey(dotted, path)+" = "+printLong(value, indent))
	default: // only the headers of the tables in it name the parent
		d.insert(d.aboveComments(parts[0]), printSection(path.parent(), Object{{name, value}})+"\n\n")
	}
	return d.read()
}

func lastDotted(parts []*entry) *entry {
	for _, e := range slices.Backward(parts) {
		if !e.isHeader {
			return e
		}
	}
	return nil
}

// dottedKey spells a new key as its sibling is spelled.
func (d *document) dottedKey(sibling *entry, path Path) string {
	name, _ := path[len(path)-1].(string)
	return d.text[sibling.from:sibling.keys[len(path)-1-len(sibling.owner.path)].from] + printKey(name, "")
}

// printItem writes a string in the quotes of the list's last item.
func (d *document) printItem(list *entry, value any) string {
	if text, isText := value.(string); isText && len(list.children) > 0 {
		if quote := quoteOf(d.text[list.children[len(list.children)-1].value:]); len(quote) == 1 {
			return printString(text, quote)
		}
	}
	return printValue(value)
}

// addLine puts a key after the last one under a header.
func (d *document) addLine(header *entry, name string, value any) {
	last := header
	if len(header.children) > 0 {
		last = header.children[len(header.children)-1]
	}
	indent := d.indent(last.from)
	if line := indent + name + " = " + printLong(value, indent); last == d.entries[0] {
		d.addFirst(line)
	} else {
		d.insert(d.lineEnd(last.to), "\n"+line)
	}
}

// addFirst puts lines before all others but the comments that open the file.
func (d *document) addFirst(lines string) {
	switch end := len(d.text); {
	case len(d.entries) > 1:
		d.insert(d.aboveComments(d.entries[1]), lines+"\n\n")
	case d.lineStart(end) == end:
		d.insert(end, lines+"\n")
	default:
		d.insert(end, "\n"+lines+"\n")
	}
}

// addSection puts a header with its keys after those of another.
func (d *document) addSection(after *entry, lines string) {
	if after == d.entries[0] && len(after.children) == 0 {
		d.addFirst(lines)
	} else {
		d.insert(d.belowComments(after.end()), "\n\n"+lines)
	}
}

// addTopTable puts nodes at the end of the file, and any other table before them.
func (d *document) addTopTable(name string, table Object) error {
	after, sections := d.entries[0], []string{}
	for _, e := range d.entries[1:] {
		if e.isHeader && e.path[0] == nodesKey {
			break
		}
		after = e.section()
	}
	for _, member := range table {
		if node, isTable := member.Value.(Object); isTable && name == nodesKey {
			sections = append(sections, printSection(Path{name, member.Key}, node))
		}
	}
	if len(sections) == 0 || len(sections) < len(table) {
		sections = []string{printSection(Path{name}, table)}
	}
	d.addSection(after, strings.Join(sections, "\n\n"))
	return d.read()
}

// addInline puts an element between brackets or braces, at a position.
func (d *document) addInline(owner *entry, position int, text string) {
	switch all := owner.children; {
	case len(all) == 0:
		d.addOnly(owner, text)
	case position < len(all) && d.startsLine(all[position].from):
		d.insert(d.aboveComments(all[position]), d.indent(all[position].from)+text+",\n")
	case position < len(all):
		d.insert(all[position].from, text+", ")
	default:
		d.addLast(all[len(all)-1], text)
	}
}

func (d *document) addOnly(owner *entry, text string) {
	switch closer := owner.to - 1; {
	case d.startsLine(closer):
		d.insert(d.lineStart(closer), d.indent(closer)+"  "+text+",\n")
	case d.text[closer] == '}':
		d.splice(owner.value+1, closer, " "+text+" ")
	default:
		d.splice(owner.value+1, closer, text)
	}
}

func (d *document) addLast(last *entry, text string) {
	switch comma := d.commaAfter(last); {
	case !d.startsLine(last.from) || !d.endsLine(max(comma+1, last.to)):
		d.insert(last.to, ", "+text)
	case comma >= 0:
		d.insert(d.lineEnd(comma), "\n"+d.indent(last.from)+text+",")
	default:
		d.insert(d.lineEnd(last.to), "\n"+d.indent(last.from)+text)
		d.insert(last.to, ",")
	}
}

// commaAfter returns where the comma stands that follows an element, or -1.
func (d *document) commaAfter(e *entry) int {
	if at := skipBlank(d.text, e.to); strings.HasPrefix(d.text[at:], ",") {
		return at
	}
	return -1
}
