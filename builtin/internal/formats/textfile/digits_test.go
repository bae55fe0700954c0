package textfile

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/vec"
)

func TestQuickSpellingsEqualTheGeneralOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	same := func(got []byte, want string) {
		if string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	same(appendInteger(nil, math.MinInt64), "-9223372036854775808")
	same(appendDate(appendDate(nil, firstPlainDay-1), firstPlainDay), "-0001-12-310000-01-01")
	same(appendDate(appendDate(nil, lastPlainDay), lastPlainDay+1), "9999-12-31+10000-01-01")
	for range 100_000 {
		n := int64(r.Uint64()) >> r.IntN(64)
		same(appendInteger(nil, n), strconv.FormatInt(n, 10))
		scale := r.IntN(11)
		same(appendDecimal(nil, n, scale), string(vec.Widen(n).AppendDecimal(nil, scale)))
		f := float64(n) / math.Pow10(r.IntN(12))
		same(appendDouble(nil, f), string(textual.AppendFloat(nil, f, 64)))
		same(appendDate(nil, int32(n)), string(textual.AppendDate(nil, int32(n))))
		n -= n % int64(math.Pow10(r.IntN(8)))
		same(appendLocal(nil, n), strings.Replace(string(textual.AppendLocal(nil, n)), " ", "T", 1))
	}
}
