package datetimes

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

func TestTheDictionaryOfDaysMatchesFormattingEachRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pattern, err := datepattern.NewFormatter("EEE d MMMM y")
	if err != nil {
		t.Fatal(err)
	}
	for _, location := range []*time.Location{time.UTC, time.FixedZone("", -12600)} {
		zone := textual.NewZone(location)
		general := formatAll(pattern, 1, zone)
		quick := formatByDay(pattern, 1, zone, general)
		for range 40 {
			instants, valid, span := make([]int64, 300), vec.NoneValid(300), int64(1)<<(35+random.IntN(20))
			for row := range instants {
				if instants[row] = int64(random.Uint64()); random.IntN(4) > 0 {
					instants[row] %= span
					valid.Set(row)
				}
			}
			args := []*vec.Column{vec.New(vec.Timestamp.Type(), instants, valid)}
			got, _ := quick(t.Context(), args, 300)
			want, _ := general(t.Context(), args, 300)
			for row := range instants {
				if got.Value(row) != want.Value(row) {
					t.Fatalf("%d: got %v, want %v", instants[row], got.Value(row), want.Value(row))
				}
			}
		}
	}
}
