package datepattern

import (
	"math/rand/v2"
	"testing"
)

func TestALayoutReadsAsTheGeneralParserDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{"yyyy-MM-dd HH:mm:ss", "yyyyMMdd", "dd/MM/yyyy", "HHmm", "MM-dd'T'HH", "ddMMyyyyss"} {
		quick, err := NewParser(pattern)
		if err != nil || quick.layout == nil {
			t.Fatalf("%s has no layout: %v", pattern, err)
		}
		general := &Parser{items: quick.items}
		formatter, _ := NewFormatter(pattern)
		for range 3000 {
			text := formatter.AppendLocal(nil, random.Int64N(3e17)-6.3e16)
			if random.IntN(2) == 0 {
				text[random.IntN(len(text))] = "0123569-+ t:"[random.IntN(12)]
			}
			got, ok := quick.ParseLocal(string(text))
			if want, wantOK := general.ParseLocal(string(text)); ok != wantOK || got != want {
				t.Fatalf("%s by %s: got %d, %t, want %d, %t", text, pattern, got, ok, want, wantOK)
			}
		}
	}
}
