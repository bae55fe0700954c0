package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/vec"
)

const testRows = 200

// halves makes two groups.
func halves() Groups {
	groups := Groups{Starts: []int32{0, testRows / 2, testRows}}
	for row := range int32(testRows) {
		groups.Members = append(groups.Members, row)
	}
	return groups
}

func randomColumn(random *rand.Rand, kind vec.Kind, value func() any) *vec.Column {
	b := vec.NewBuilder(kind.Type())
	for range testRows {
		if random.IntN(10) == 0 {
			b.AppendNull()
		} else {
			b.AppendValue(value())
		}
	}
	return b.Finish()
}

func holds(bound Bound, row int32, value any) bool {
	limit := bound.Column.Value(int(row))
	if value == nil || limit == nil {
		return value != nil && bound.Open
	}
	return value == limit || (value.(int64) < limit.(int64)) == bound.Upper
}

func TestBoundsAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		number := func() any { return random.Int64N(2+int64(seed*seed)) - 5 }
		var bounds []Bound
		var values []*vec.Column
		for i := range seed % 5 {
			bounds = append(bounds, Bound{randomColumn(random, vec.Int64, number), i%2 == 1, seed%2 == 0, seed%3 == 0})
			values = append(values, randomColumn(random, vec.Int64, number))
		}
		groups, classes := halves(), make([]int32, testRows)
		for row := range classes {
			classes[row] = random.Int32N(1 + int32(seed))
		}
		search := NewBounds(groups, bounds, classes).Search(values)
		for row := range testRows {
			group := int32(row % 2)
			want := slices.Clone(groups.Members[groups.Starts[group]:groups.Starts[group+1]])
			for i, bound := range bounds {
				want = slices.DeleteFunc(want, func(member int32) bool { return !holds(bound, member, values[i].Value(row)) })
			}
			if got := search.Find(nil, group, row); !slices.Equal(got, want) {
				t.Fatalf("seed %d, row %d: found %v, want %v", seed, row, got, want)
			}
			least := []int32{None}
			for _, member := range want {
				least = append(least, classes[member])
			}
			slices.Sort(least)
			least = append(slices.Compact(least), None)
			if got := search.Best(group, row); got != (Leaders{least[0], least[1]}) {
				t.Fatalf("seed %d, row %d: best %v, want %v", seed, row, got, least[:2])
			}
		}
	}
}

// Narrow ranges in no order of their classes exhaust the search by class, and the k-d tree must finish it.
func TestBestAmongScatteredRanges(t *testing.T) {
	const rows = 3000
	random := rand.New(rand.NewPCG(1, 3))
	members, classes := make([]int32, rows), make([]int32, rows)
	for row, class := range random.Perm(rows) {
		members[row], classes[row] = int32(row), int32(class)
	}
	var bounds []Bound
	var values []*vec.Column
	for range 2 {
		starts, ends := make([]int64, rows), make([]int64, rows)
		for row := range starts {
			starts[row] = random.Int64N(1000)
			ends[row] = starts[row] + 30
		}
		start, end := vec.New(vec.Int64.Type(), starts, nil), vec.New(vec.Int64.Type(), ends, nil)
		bounds, values = append(bounds, Bound{Column: start}, Bound{Column: end, Upper: true}), append(values, start, start)
	}
	search := NewBounds(Groups{Starts: []int32{0, rows}, Members: members}, bounds, classes).Search(values)
	for row := range rows {
		want := Leaders{None, None}
		for _, member := range search.Find(nil, 0, row) {
			want.offer(classes[member])
		}
		if got := search.Best(0, row); got != want || got.First == None {
			t.Fatalf("row %d: best %v, want %v", row, got, want)
		}
	}
}

func editDistance(a, b []rune) int {
	costs := make([]int, len(a)+1)
	for i := range costs {
		costs[i] = i
	}
	for _, y := range b {
		diagonal := costs[0]
		costs[0]++
		for i, x := range a {
			if x != y {
				diagonal++
			}
			diagonal, costs[i+1] = costs[i+1], min(diagonal, costs[i]+1, costs[i+1]+1)
		}
	}
	return costs[len(a)]
}

func TestEditsMissNothing(t *testing.T) {
	letters := []rune("abcš😀") // a and š share a low byte
	for seed := range uint64(35) {
		random := rand.New(rand.NewPCG(seed, 2))
		letter := func() rune { return letters[random.IntN(3+int(seed%3))] }
		base, limit := make([]rune, []int{0, 1, 3, 6, 12, 30, 64}[seed%7]), int(seed%5)
		for i := range base {
			base[i] = letter()
		}
		edited := func() any {
			text := slices.Clone(base)
			for range random.IntN(5) {
				at := random.IntN(len(text) + 1)
				text = slices.Replace(text, at, min(at+random.IntN(2), len(text)), []rune{letter()}[:random.IntN(2)]...)
			}
			return string(text)
		}
		texts, sought := randomColumn(random, vec.String, edited), randomColumn(random, vec.String, edited)
		search := NewEdits(halves(), texts, limit).Search(sought)
		for row := range testRows / 4 {
			found := search.Find(nil, int32(row%2), row)
			for other := range testRows {
				a, b := sought.Strings().At(row), texts.Strings().At(other)
				want := !sought.IsNull(row) && !texts.IsNull(other) && other/(testRows/2) == row%2 && editDistance([]rune(a), []rune(b)) <= limit
				exact := seed%3 == 0 && a != "" && len(a) <= 64
				if got := slices.Contains(found, int32(other)); got != want && (want || exact) {
					t.Fatalf("seed %d: %q and %q within %d: found is %v", seed, a, b, limit, got)
				}
			}
		}
	}
}
