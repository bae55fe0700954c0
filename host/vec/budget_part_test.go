package vec

import "testing"

func TestPartsShareOneBudget(t *testing.T) {
	whole := NewBudget(100)
	a, b := whole.Part(), whole.Part()
	if !a.Reserve(70) || b.Reserve(40) {
		t.Fatal("two parts must fit the whole together")
	}
	b.Force(40)
	a.Release(70)
	all, peak := whole.Used()
	if own, _ := b.Used(); own != 40 || all != 40 || peak != 110 {
		t.Errorf("the part holds %d, the whole %d, and its peak is %d", own, all, peak)
	}
}
