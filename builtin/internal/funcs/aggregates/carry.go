package aggregates

// Carry adds to each marked group all that the group before it holds, which makes a window's running totals.
func (s *exactSum) Carry(marked []bool) {
	for i, carry := range marked {
		if carry {
			t, before := &s.totals[i], &s.totals[i-1]
			t.add(before.sum)
			t.carries += before.carries
			t.count += before.count
		}
	}
}

// Carry is as for wide sums.
func (s *narrowSum) Carry(marked []bool) {
	for i, carry := range marked {
		if carry {
			s.addTotal(int32(i), s.totals[i-1], s.wrapsOf(i-1))
		}
	}
}

// Carry is as for sums.
func (c *counter) Carry(marked []bool) {
	for i, carry := range marked {
		if carry {
			c.counts[i] += c.counts[i-1]
		}
	}
}

// Carry is as for sums.
func (f *folder[T]) Carry(marked []bool) {
	group, value := make([]int32, 1), make([]T, 1)
	for i, carry := range marked {
		if carry && f.slots[i-1].seen {
			group[0], value[0] = int32(i), f.slots[i-1].value
			f.loop(f.slots, group, value, nil)
		}
	}
}

// Carry is as for sums. Of equal rows, the earlier stays.
func (c *chooser) Carry(marked []bool) {
	held := c.held.peek()
	beats := c.beats(held, held)
	for i, carry := range marked {
		if !carry || c.chosen[i-1] == 0 {
			continue
		}
		own, before := c.chosen[i], c.chosen[i-1]
		if own == 0 {
			c.live++
		}
		if own == 0 || !beats(int(own-1), int(before-1)) {
			c.chosen[i] = before
		}
	}
}
