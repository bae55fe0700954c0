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

// Carry is as for sums.
func (c *counter) Carry(marked []bool) {
	for i, carry := range marked {
		if carry {
			c.counts[i] += c.counts[i-1]
		}
	}
}
