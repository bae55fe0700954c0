// Package edit changes values in TOML text, and leaves every other byte as it is.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
)

const (
	// maxWork bounds the bytes that are parsed for one Editor, since each step parses the text again.
	maxWork        = 32 << 20
	copiesPerParse = 100
)

var errTooMuch = errors.New("that is too much to change at once in a text of this size")

// Path is keys, as strings, and positions in lists, as ints.
type Path []any

func (p Path) and(step any) Path { return append(slices.Clip(p), step) }

func (p Path) parent() Path { return p[:len(p)-1] }

func (p Path) startsWith(start Path) bool {
	return len(p) >= len(start) && slices.Equal(p[:len(start)], start)
}

func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		if name, isKey := step.(string); isKey {
			out.WriteString("." + printKey(name, ""))
		} else {
			fmt.Fprintf(&out, "[%v]", step)
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// document is a text, and what was found in it when it was last read.
type document struct {
	text, lineBreak string
	parsed          plan.Value
	values          any
	entries         []*entry
	work            int
}

func (d *document) read() (err error) {
	if d.work += len(d.text) + 1<<10; d.work > maxWork {
		return errTooMuch
	}
	if strings.ContainsRune(d.text, 0) { // the parser might take it for UTF-16
		return errors.New("the text holds a NUL character")
	}
	if d.parsed, err = config.Parse("draft", []byte(d.text)); err == nil {
		d.values, d.entries = ValueOf(d.parsed), scan(d.text)
	}
	return err
}

// Editor holds a text. An edit that fails leaves it as it was.
type Editor struct{ d document }

// New fails if the text is not TOML.
func New(text string) (*Editor, error) {
	e := &Editor{document{text: text, lineBreak: lineBreak(text)}}
	return e, e.d.read()
}

// Text returns the text as it now is.
func (e *Editor) Text() string { return e.d.text }

// Document returns the text as it parses.
func (e *Editor) Document() plan.Value { return e.d.parsed }

// Set puts a value at a path, and makes the tables on the way. A position one past a list's end appends.
func (e *Editor) Set(path Path, value any) error {
	if len(path) == 0 || len(path) > maxDepth {
		return fmt.Errorf("a path must have from 1 to %d steps", maxDepth)
	}
	whole := path
	for ; lookUp(e.d.values, path.parent()...) == nil; path = path.parent() {
		if name, isKey := path[len(path)-1].(string); isKey {
			value = Object{{name, value}}
		} else if value = []any{value}; path[len(path)-1] != 0 {
			return fmt.Errorf("cannot set %s: there is no list %s", whole, path.parent())
		}
	}
	position, isItem := path[len(path)-1].(int)
	list, isList := lookUp(e.d.values, path.parent()...).([]any)
	_, isTable := lookUp(e.d.values, path.parent()...).(Object)
	switch {
	case isItem && !isList:
		return fmt.Errorf("cannot set %s: only a list has positions", whole)
	case isItem && (position < 0 || position > len(list)):
		return fmt.Errorf("cannot set %s: the list has %d items", whole, len(list))
	case !isItem && !isTable:
		return fmt.Errorf("cannot set %s: %s is not a table", whole, path.parent())
	}
	value = restored(value, lookUp(e.d.values, path...), false)
	return e.change(path, with(e.d.values, path, value), func(d *document) error { return d.set(path, value) })
}

// Remove takes out a key or an item. A table that was named only on the way to it goes with it.
func (e *Editor) Remove(path Path) error {
	if len(path) == 0 || lookUp(e.d.values, path...) == nil {
		return fmt.Errorf("cannot remove %s: it is not there", path)
	}
	want := with(e.d.values, path, nil)
	for above := path.parent(); e.d.at(above) == nil && isEmpty(lookUp(want, above...)); above = above.parent() {
		want = with(want, above, nil)
	}
	return e.change(path, want, func(d *document) error { return d.remove(path) })
}

// Rename gives a key another name, wherever it is written.
func (e *Editor) Rename(path Path, name string) error {
	value := lookUp(e.d.values, path...)
	if len(path) == 0 || value == nil {
		return fmt.Errorf("cannot rename %s: it is not there", path)
	}
	renamed := path.parent().and(name)
	switch old, isKey := path[len(path)-1].(string); {
	case !isKey:
		return fmt.Errorf("cannot rename %s: an item has no name", path)
	case old == name:
		return nil
	case lookUp(e.d.values, renamed...) != nil:
		return fmt.Errorf("cannot rename %s: there is a %s already", path, renamed)
	}
	return e.change(path, with(with(e.d.values, path, nil), renamed, value), func(d *document) error { return d.rename(path, name) })
}

// change keeps the work on a copy only if that holds the values that are wanted.
func (e *Editor) change(path Path, want any, work func(*document) error) error {
	changed := e.d
	switch err := work(&changed); {
	case errors.Is(err, errTooMuch):
		return err
	case err != nil:
		return fmt.Errorf("cannot change %s here, since the text would be invalid: %w", path, err)
	case !same(changed.values, want):
		return fmt.Errorf("cannot change %s without changing other values: edit the text instead", path)
	}
	e.d = changed
	return nil
}

func (d *document) rename(path Path, name string) error {
	for _, e := range slices.Backward(d.entries) {
		for _, k := range e.keys {
			if k.depth == len(path)-1 && e.path.startsWith(path) && d.work <= maxWork {
				d.splice(k.from, k.to, printKey(name, d.text[k.from:k.to]))
			}
		}
	}
	return d.read()
}
