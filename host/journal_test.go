package host

import (
	"strings"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/catalog"
	"github.com/weft/weft/host/internal/config"
)

func TestALogIsBoundedAndRedacted(t *testing.T) {
	c, secrets := catalog.Open(t.TempDir(), ""), &config.Redactor{}
	defer c.Close()
	secrets.Add("hunter22")
	j := &journal{ctx: t.Context(), catalog: c, hide: secrets.Text, stop: func() {}, run: catalog.Run{ID: "r"}}
	for _, text := range append([]string{"hunter22 " + strings.Repeat("é", maxLogEntryBytes)}, make([]string, maxLogEntries+4)...) {
		j.note(Event{Log: &LogEntry{Extension: "x", Node: "n", Level: abi.LevelError, Text: text}})
	}
	must(t, j.end(&Report{Status: Succeeded, Tables: []TableReport{{Table: "s.t", SchemaChanges: []string{"added b int"}}}}, nil))
	log, err := c.RunLog(t.Context(), "r", 0)
	if len(log) != maxLogEntries+3 {
		t.Fatalf("got %d entries, %v", len(log), err)
	}
	if first := log[0]; !strings.HasPrefix(first.Text, "x: *** é") || len(first.Text) > maxLogEntryBytes+len("…") || first.Level != "error" {
		t.Errorf("got %.80v", first)
	}
	for i, want := range []string{"added b int", "left out 5 more", "succeeded"} {
		if got := log[maxLogEntries+i].Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
