package json

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/builtin/internal/parts/partstest"
	"github.com/weft/weft/host/format"
)

func TestPartsAreTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 2))
	for round := range 100 {
		end, isArray := []string{"\n", "\r\n"}[round%2], round%5 == 0
		rows := make([]string, 60)
		for id := range rows {
			if rows[id] = fmt.Sprintf(`{"id": %d, "tags": ["é\n", "%*s"]}`, id, random.IntN(40), ""); id > 0 && !isArray && random.IntN(30) == 0 {
				rows[id] = rows[id][:random.IntN(8)]
			}
		}
		text := strings.Join(rows, end)
		if isArray {
			text = "[" + strings.Join(rows, ","+end) + "]"
		}
		whole, err := newFormat(16+random.IntN(100)).Open(t.Context(), texttest.File("in.json", text), format.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		count := partstest.Compare(t, whole, whole, whole, format.Request{Columns: []int{1, 0}}, 1+random.Int64N(400), round%3 > 0)
		if byLine := whole.(*dataset).layout == lines; byLine != (count > 1) {
			t.Errorf("round %d: %d parts, with an object to a line: %t", round, count, byLine)
		}
	}
}
