package pack

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/encoding/rle"

	"github.com/weft/weft/host/vec"
)

func TestRunsDecode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		width := 1 + r.IntN(15)
		var values []uint16
		for range r.IntN(60) {
			values = append(values, slices.Repeat([]uint16{uint16(r.IntN(1 << width))}, 1+r.IntN(50)*(r.IntN(8)/7))...)
		}
		got, err := (&rle.Encoding{BitWidth: width}).DecodeInt32(nil, AppendRuns(nil, values, width))
		if err != nil || len(got) < len(values) || len(got) > len(values)+7 ||
			!slices.EqualFunc(got[:len(values)], values, func(a int32, b uint16) bool { return a == int32(b) }) {
			t.Fatalf("width %d: got %v, %v, want %v", width, got, err, values)
		}
	}
}

func TestSnappyDecodesAndIsAboutAsSmall(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	kinds := []func(i int) uint64{
		func(i int) uint64 { return uint64(i) },
		func(i int) uint64 { return uint64(i / 100) },
		func(i int) uint64 { return 1.7e15 + uint64(i)*1000 + r.Uint64N(1000) },
		func(int) uint64 { return r.Uint64N(1e5) },
		func(int) uint64 { return r.Uint64N(1e6) * 7919 },
		func(int) uint64 { return r.Uint64N(2e6) - 1e6 },
		func(int) uint64 { return math.Float64bits(float64(r.IntN(50000)) / 7) },
		func(int) uint64 { return r.Uint64() },
	}
	var s Snappy
	used := map[method]bool{}
	for round := range 64 {
		var body []byte
		for i := range 8192 + r.IntN(20000) {
			body = binary.LittleEndian.AppendUint64(body, kinds[round%len(kinds)](i))
		}
		fresh, head := round < 32 || round%8 == 0, body[:r.IntN(100)]
		if fresh {
			s.Reset()
		}
		block, page := s.Compress(head, body, 8>>(round/8%2)), slices.Concat(head, body)
		if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("round %d: the block does not hold the page: %v", round, err)
		}
		if usual := len(s2.EncodeSnappy(nil, page)); fresh && len(block) > usual*5/4 {
			t.Errorf("round %d: %d bytes, against the usual %d", round, len(block), usual)
		}
		used[s.method] = true
	}
	if !used[general] || !used[stored] || !used[byHighBytes] {
		t.Errorf("only the methods %v were used", used)
	}
}

func TestNumbersDecodeAndAgreeWithTheirTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 6))
	for round := range 500 {
		var page []byte
		for range 2 + r.IntN(1000) {
			page = binary.LittleEndian.AppendUint64(page, r.Uint64()>>(64-r.IntN(1+round%65)))
		}
		n, head := numbers{low: 1 + r.IntN(4), phase: r.IntN(8)}, slices.Clip(binary.AppendUvarint(nil, uint64(len(page))))
		block := n.append(head, page, (*numbers).encode)
		if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("round %d: the block does not hold the page: %v", round, err)
		}
		if !bytes.Equal(block, n.append(head, page, (*numbers).encodePortable)) {
			t.Fatalf("round %d: the two loops differ", round)
		}
	}
}

func records(count int, value func() string) (page []byte) {
	for range count {
		text := value()
		page = append(binary.LittleEndian.AppendUint32(page, uint32(len(text))), text...)
	}
	return page
}

func address(r *rand.Rand) string {
	return fmt.Sprintf("user%d@shop%d.example", r.IntN(1e8), r.IntN(50))
}

func TestAffixesDecodeAndAgreeWithTheirTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	kinds := []func() string{
		func() string { return address(r) },
		func() string { return "" },
		func() string { return strings.Repeat("\x00", r.IntN(70)) },
		func() string {
			return strings.Repeat("ab", r.IntN(20)) + fmt.Sprint(r.IntN(99)) + strings.Repeat("é", r.IntN(20))
		},
		func() string {
			return fmt.Sprintf("%x%x%x%x", r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64())[:r.IntN(58)]
		},
	}
	for round := range 200 {
		page := records(r.IntN(2<<r.IntN(13)), kinds[round%len(kinds)])
		a := affixes{affixSettings: affixSettings{8 + r.IntN(9), 8 + r.IntN(9), r.IntN(longestShift + 1)}}
		head := slices.Clip(binary.AppendUvarint(nil, uint64(len(page))))
		block := a.append(head, page, (*affixes).encode)
		if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("round %d: the block does not hold the page: %v", round, err)
		}
		if !bytes.Equal(block, a.append(head, page, (*affixes).encodePortable)) {
			t.Fatalf("round %d: the two loops differ", round)
		}
	}
}

func TestSnappyChoosesAffixesForAddresses(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for _, shops := range []int{1, 50} {
		var s Snappy
		page := records(8<<10, func() string { return fmt.Sprintf("buyer%d@shop%d.example", r.IntN(1e8), r.IntN(shops)) })
		if got, err := snappy.DecodeStrict(nil, s.Compress(nil, page, Strings)); err != nil || !bytes.Equal(got, page) || s.method != byAffixes {
			t.Errorf("%d shops: method %d, error %v", shops, s.method, err)
		}
	}
}

func BenchmarkSnappy(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 5))
	var integers, sevenths, cents []byte
	for range 32 << 10 {
		integers = binary.LittleEndian.AppendUint64(integers, r.Uint64N(1e6))
		sevenths = binary.LittleEndian.AppendUint64(sevenths, math.Float64bits(float64(r.IntN(50000))/7))
		cents = binary.LittleEndian.AppendUint64(cents, math.Float64bits(float64(r.IntN(1e5))/100))
	}
	for _, kind := range []struct {
		name  string
		width int
		page  []byte
	}{
		{"integers", 8, integers}, {"sevenths", 8, sevenths}, {"cents", 8, cents},
		{"addresses", Strings, records(8<<10, func() string { return address(r) })},
		{"buyers", Strings, records(8<<10, func() string { return fmt.Sprint("buyer", r.IntN(1e8), "@shop.example") })},
	} {
		for _, told := range []int{0, kind.width} {
			b.Run(fmt.Sprint(kind.name, "/width=", told), func(b *testing.B) {
				page := kind.page
				var s Snappy
				for b.SetBytes(int64(len(page))); b.Loop(); {
					s.Compress(nil, page, told)
				}
				b.ReportMetric(float64(len(s.out))/float64(len(page)), "ratio")
			})
		}
	}
}

func TestStringsAgainstAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	var d Dictionary
	for range 500 {
		s, prefix := vec.MakeStrings(0, 0), bytes.Repeat([]byte{'p'}, r.IntN(3)*r.IntN(18))
		for range 1 + r.IntN(40) {
			s.Data = append(s.Data, prefix...)
			for range r.IntN(5) {
				s.Data = append(s.Data, "\x00a\xff"[r.IntN(3)])
			}
			s.End()
		}
		var plain []byte
		rows, picked := make([]int32, 100), make([][]byte, 100)
		for i := range rows {
			rows[i] = r.Int32N(int32(s.Len()))
			picked[i] = s.Bytes(int(rows[i]))
			plain = append(binary.LittleEndian.AppendUint32(plain, uint32(len(picked[i]))), picked[i]...)
		}
		if got := AppendStrings(nil, &s, rows); !bytes.Equal(got, plain) {
			t.Fatalf("got the page %q, want %q", got, plain)
		}
		var ends Range
		ends.Add(&s, rows[:50])
		ends.Add(&s, rows[50:])
		if !bytes.Equal(ends.Low, slices.MinFunc(picked, bytes.Compare)) || !bytes.Equal(ends.High, slices.MaxFunc(picked, bytes.Compare)) {
			t.Fatalf("got the range %q of %q", ends, picked)
		}
		if d.Reset(len(rows)); !d.AddStrings(&s, rows[:50]) || !d.AddView(&s, rows[50:]) {
			t.Fatal("the dictionary gave up")
		}
		if !slices.EqualFunc(d.Codes, picked, func(code uint16, value []byte) bool { return bytes.Equal(d.Values.Bytes(int(code)), value) }) {
			t.Fatalf("the codes %v do not stand for %q", d.Codes, picked)
		}
	}
}
