package csv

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
	random, divided := rand.New(rand.NewPCG(8, 1)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	const files = 300
	for range files {
		end, accent := pick("\n", "\r\n", "\r"), pick("é", "é", "é", "\xe9")
		var text strings.Builder
		text.WriteString(pick("", "\xef\xbb\xbf", "A report"+end+end, "sep=;"+end) + "id;note;day;price" + end)
		for id := range 60 {
			note := pick("plain", `"a;b"`, `"two`+end+`lines"`, `"`+end+`1;x;;`+end+`"`, `"say ""so"""`, `5" disk`, accent, "")
			if random.IntN(40) == 0 {
				note = pick("too;many", `"open`, `"closed"late`)
			}
			fmt.Fprintf(&text, "%d;%s;%02d/03/2026;%d,5%s", id, note, 1+id/4, id, pick(end, end, end, end+end))
		}
		file := texttest.File("in.csv", strings.TrimSuffix(text.String(), pick("", end)))
		options := format.ReadOptions{Workers: 2}
		whole, err := newFormat(16+random.IntN(100)).Open(t.Context(), file, options)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Reopen(file, options, *FindingsOf(whole))
		if err != nil {
			t.Fatal(err)
		}
		request := format.Request{Columns: format.AllColumns(whole.Schema())}
		if partstest.Compare(t, whole, whole, again, request, 1+random.Int64N(400), random.IntN(3) > 0) > 2 {
			divided++
		}
	}
	if divided < files/2 {
		t.Errorf("only %d of %d files were divided", divided, files)
	}
}

func TestReopenKeepsPatternsAndNulls(t *testing.T) {
	file := texttest.File("in.csv", "\"a\",\"b\",\"c\"\n\"03.04.2026\",\"2026-01-02\",\"NA\"\n\"05.06.2026\",\"2026-01-03\",\"7\"\n")
	options := format.ReadOptions{CSV: format.CSV{DateFormat: "dd.MM.yyyy", Null: new("NA")}}
	whole, err := Format().Open(t.Context(), file, options)
	if err != nil {
		t.Fatal(err)
	}
	again, err := Reopen(file, options, *FindingsOf(whole))
	if err != nil {
		t.Fatal(err)
	}
	partstest.Compare(t, whole, whole, again, format.Request{Columns: []int{0, 1, 2}}, 1, false)
}
