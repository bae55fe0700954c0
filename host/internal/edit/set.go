package edit

import "slices"

// set goes into tables and lists, so that the comments on their unchanged parts stay.
func (d *document) set(path Path, value any) error {
	old, e := lookUp(d.values, path...), d.at(path)
	isInline := e != nil && !e.isHeader
	oldTable, wasTable := old.(Object)
	oldList, _ := old.([]any)
	table, isTable := value.(Object)
	list, isList := value.([]any)
	switch {
	case old == nil:
		return d.add(path, value)
	case wasTable && isTable && (!isInline || keepsOrder(oldTable, table)) && (e != nil || len(table) > 0):
		return d.setKeys(path, oldTable, table)
	case same(old, value) && !isTable:
		return nil
	case isList && len(oldList) > 0 && len(list) > 0 && (isInline || allTables(list)):
		return d.setItems(path, oldList, list, isInline)
	case isInline:
		d.splice(e.value, e.to, d.print(e, value))
		return d.read()
	}
	return d.rewrite(path, value)
}

// print writes a value in the style of the one that it replaces.
func (d *document) print(e *entry, value any) string {
	if text, isText := value.(string); isText {
		return printString(text, d.text[e.value:e.to])
	} else if e.owner.isHeader {
		return printLong(value, d.indent(e.from))
	}
	return printValue(value)
}

// keepsOrder reports whether removing keys and adding others at the end gives the order that is wanted.
func keepsOrder(old, wanted Object) bool {
	last := -1
	for _, member := range wanted {
		position := old.index(member.Key)
		if position < 0 {
			position = len(old)
		}
		if position < last {
			return false
		}
		last = position
	}
	return true
}

func allTables(list []any) bool {
	return !slices.ContainsFunc(list, func(item any) bool { _, isTable := item.(Object); return !isTable })
}

// setKeys removes last, since a table without a header lives only while it has keys.
func (d *document) setKeys(path Path, old, table Object) error {
	for _, member := range table {
		if d.work += len(d.entries); d.work > maxWork {
			return errTooMuch
		} else if err := d.set(path.and(member.Key), member.Value); err != nil {
			return err
		}
	}
	for _, member := range old {
		if table.index(member.Key) < 0 {
			if err := d.remove(path.and(member.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// setItems leaves alone the items that are the same at the start and at the end.
func (d *document) setItems(path Path, old, list []any, isInline bool) (err error) {
	for (isInline || len(old) > len(list)) && min(len(old), len(list)) > 0 && same(old[len(old)-1], list[len(list)-1]) {
		old, list = old[:len(old)-1], list[:len(list)-1]
	}
	for i := 0; i < max(len(old), len(list)) && err == nil; i++ {
		switch {
		case i >= len(list):
			err = d.remove(path.and(len(list)))
		case i >= len(old):
			err = d.add(path.and(i), list[i])
		case !same(old[i], list[i]):
			err = d.set(path.and(i), list[i])
		}
	}
	return err
}

// rewrite replaces what headers or dotted keys define with a value of another shape.
func (d *document) rewrite(path Path, value any) error {
	if _, isItem := path[len(path)-1].(int); isItem {
		return d.rewrite(path.parent(), with(lookUp(d.values, path.parent()...), path[len(path)-1:], value))
	}
	if err := d.remove(path); err != nil {
		return err
	}
	want := value
	for ; lookUp(d.values, path.parent()...) == nil; path = path.parent() {
		name, _ := path[len(path)-1].(string)
		want = Object{{name, want}}
	}
	return d.add(path, want)
}
