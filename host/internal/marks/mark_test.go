package marks

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/weft/weft/host/vec"
)

func TestRowsAreHashedFromTheDocumentedBytes(t *testing.T) {
	text := vec.String.Type()
	columns := []*vec.Column{vec.Of(vec.Int32.Type(), 7), vec.Of(text, nil), vec.Of(vec.ArrayOf(text), []any{"ab", nil})}
	if got, want := hex.EncodeToString(rowEncoder(columns)(nil, 0)), "0107000000"+"00"+"0102"+"01026162"+"00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := hashRows(vec.Batch{Rows: 1})[0], (hash{Hi: 0x99aa06d3014798d8, Lo: 0x6001c324468d497f}); got != want {
		t.Errorf("no bytes have the hash %x, not XXH3's %x", got, want)
	}
}

func TestAMarkIsReadWholeOrNotAtAll(t *testing.T) {
	text := vec.String.Type()
	field := vec.Field{Name: "key", Type: text}
	stored := mark{field, vec.Of(text, "a"), []generation{
		{vec.Schema{field}, rows{vec.Of(text, "a", "b"), []hash{{Hi: 1, Lo: 2}, {Hi: 3, Lo: 4}}}},
	}}.encode()
	if m, err := decode(stored); err != nil || !bytes.Equal(m.encode(), stored) {
		t.Fatalf("the mark changed: %v", err)
	}
	for size := range len(stored) {
		if _, err := decode(stored[:size]); err == nil {
			t.Errorf("its first %d bytes were taken for a mark", size)
		}
	}
	stored[len(markKind)]++
	if _, err := decode(stored); err == nil || err.Error() != "the stored mark has version 2, and this weft reads version 1" {
		t.Errorf("a later version gave %v", err)
	}
}
