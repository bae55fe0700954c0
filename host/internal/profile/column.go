// Package profile gathers statistics of columns as their rows are written, and sums those of several runs.
package profile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
)

// keptValues is how many of a column's most common values are kept for one run, and summedValues for several.
const keptValues, summedValues = 20, 200

// Column is what is known of the values that a column was given. A nested column has only its counts.
type Column struct {
	Name  string  `json:"name"`
	Type  string  `json:"type"`
	Rows  int64   `json:"rows"`
	Nulls int64   `json:"nulls"`
	Min   *Bound  `json:"min,omitempty"`
	Max   *Bound  `json:"max,omitempty"`
	Top   []Value `json:"top,omitempty"`
	// Partial says that Top lacks some values, and Estimated that its counts are not exact.
	Partial   bool `json:"partial,omitempty"`
	Estimated bool `json:"estimated,omitempty"`
	Seen
}

// Seen is the times of the first and the last run that had something.
type Seen struct {
	First time.Time `json:"first_seen,omitzero"`
	Last  time.Time `json:"last_seen,omitzero"`
}

// Bound is a least or greatest value.
type Bound struct {
	Text string `json:"text"`
	// Order, and after it Text, sorts as the values do. Strings need none.
	Order []byte `json:"order,omitempty"`
}

// Value is a common value.
type Value struct {
	Text  string `json:"text"`
	Count int64  `json:"count"`
	Seen
}

// Sum adds a later run's columns to earlier ones, which it may change. A column is known by its name and type.
func Sum(earlier, later []Column) []Column {
	positions := map[[2]string]int{}
	for i, c := range earlier {
		positions[c.identity()] = i
	}
	for _, c := range later {
		if at, ok := positions[c.identity()]; ok {
			earlier[at].add(c)
		} else {
			earlier = append(earlier, c)
		}
	}
	return earlier
}

func (c *Column) identity() [2]string { return [2]string{strings.ToLower(c.Name), c.Type} }

func (c *Column) add(later Column) {
	c.Rows, c.Nulls, c.Seen = c.Rows+later.Rows, c.Nulls+later.Nulls, c.with(later.Seen)
	c.Min, c.Max = outer(c.Min, later.Min, -1), outer(c.Max, later.Max, 1)
	c.Partial = c.Partial || later.Partial
	c.Estimated = c.Estimated || later.Estimated || c.Partial
	for _, value := range later.Top {
		if at := slices.IndexFunc(c.Top, func(v Value) bool { return v.Text == value.Text }); at >= 0 {
			c.Top[at] = Value{value.Text, c.Top[at].Count + value.Count, c.Top[at].with(value.Seen)}
		} else {
			c.Top = append(c.Top, value)
		}
	}
	c.rank(summedValues)
}

// rank orders Top, and cuts it to a length.
func (c *Column) rank(most int) {
	slices.SortFunc(c.Top, func(a, b Value) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Text, b.Text)) })
	if len(c.Top) > most {
		c.Top, c.Partial = c.Top[:most], true
	}
}

func (s Seen) with(other Seen) Seen {
	if other.First.Before(s.First) {
		s.First = other.First
	}
	if other.Last.After(s.Last) {
		s.Last = other.Last
	}
	return s
}

// outer returns the bound that lies further in a direction, -1 or 1.
func outer(a, b *Bound, direction int) *Bound {
	if a == nil || (b != nil && cmp.Or(bytes.Compare(b.Order, a.Order), strings.Compare(b.Text, a.Text)) == direction) {
		return b
	}
	return a
}
