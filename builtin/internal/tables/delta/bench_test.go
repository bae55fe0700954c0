package delta

import "testing"

// The version before a checkpoint is the slowest to open.
func BenchmarkOpenAfter500Appends(b *testing.B) {
	tb, d := tableAt(b.TempDir()), define("id bigint, name string")
	for i := range 500 {
		must(0, appendRows(tb, d, []any{i, "a"}))
	}
	for b.Loop() {
		filesOf(latest(tb))
	}
}
