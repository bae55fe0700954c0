//go:build unix

package process

import (
	"runtime"
	"testing"
)

func TestChildrenStartedEarlyAreTheOnesUsed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	first := start(t, registration())
	m := first.module
	m.StartEarly(t.Context(), "copy", 1)
	m.early.Wait()
	if len(m.children) != 1 {
		t.Fatalf("%d children started early", len(m.children))
	}
	open(t, first, "copy", textSchema())
	second := open(t, another(t, m), "copy", textSchema())
	if first.held.child != m.children[0] || second.held.child == first.held.child || len(m.children) != 2 {
		t.Errorf("two instances are spread badly over %d children", len(m.children))
	}
}

func TestClosingEndsChildrenThatAreStarting(t *testing.T) {
	m := must(loadSelf(registration())).(*module)
	m.StartEarly(t.Context(), "copy", 2)
	m.Close()
	if m.starting != 0 || len(m.children) != 0 {
		t.Errorf("%d children are starting and %d are left", m.starting, len(m.children))
	}
}
