package vec

// note is a link in the list of what has been worked out from a column.
type note struct {
	value any
	next  *note
}

// Note returns the first T kept with the column that matches, or else keeps the one that create makes. It is for what
// is worked out from a dictionary, and so should live as long. A column keeps only a few; later ones are not kept.
func Note[T any](c *Column, matches func(T) bool, create func() T) T {
	const most = 32
	for {
		first, count := c.notes.Load(), 0
		for n := first; n != nil; n, count = n.next, count+1 {
			if value, ok := n.value.(T); ok && matches(value) {
				return value
			}
		}
		if value := create(); count >= most || c.notes.CompareAndSwap(first, &note{value, first}) {
			return value
		}
	}
}
