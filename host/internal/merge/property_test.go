package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const second = int64(1_000_000)

// event is a key's state from a time on. A key's events come in the order of their times.
type event struct {
	id      int
	region  any
	at      int64
	colour  any
	deleted bool
}

func (e event) row(more ...any) row { return append(row{e.id, e.region, e.at, e.colour}, more...) }

func randomHistories(r *rand.Rand, keys int) (histories [][]event) {
	for id := range keys {
		var events []event
		for _, at := range slices.Sorted(slices.Values(r.Perm(40)[:1+r.IntN(8)])) {
			e := event{id / 3, []any{nil, "", "a/b"}[id%3], int64(at) * second, []any{nil, "red", "teal"}[r.IntN(3)], r.IntN(4) == 0}
			events = append(events, e)
		}
		histories = append(histories, events)
	}
	return histories
}

// kind is a way to merge, and a model of what it stores for a key.
type kind struct {
	audit string
	setUp func(*rules.Spec)
	model func([]event) []row
}

var kinds = []kind{
	{"", func(s *rules.Spec) { s.HardDelete = true }, func(events []event) []row {
		if last := events[len(events)-1]; !last.deleted {
			return []row{last.row()}
		}
		return nil
	}},
	{", deleted boolean", func(s *rules.Spec) { s.Deleted = 4 }, func(events []event) []row {
		last := events[len(events)-1]
		return []row{last.row(last.deleted)}
	}},
	{", deleted boolean, active boolean, start timestamp, until timestamp", func(s *rules.Spec) {
		s.Deleted, s.History = 4, &rules.History{Active: 5, Start: 6, End: 7, Granularity: "second"}
	}, func(events []event) (versions []row) {
		start := events[0].at
		for i, e := range events[:len(events)-1] {
			if next := events[i+1]; next.colour != e.colour || next.deleted != e.deleted {
				versions, start = append(versions, e.row(e.deleted, false, start, next.at-second)), next.at
			}
		}
		last := events[len(events)-1]
		return append(versions, last.row(last.deleted, true, start, rules.EndOfTime))
	}},
}

func TestMergesEqualTheModelInAnyOrder(t *testing.T) {
	for seed := range 30 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkModel(t, seed, nil) })
	}
	for _, format := range builtin.Registry().Tables {
		if slices.Contains([]string{"delta", "iceberg", "parquet"}, format.Name) {
			for seed := range len(kinds) {
				t.Run(fmt.Sprint(format.Name, seed), func(t *testing.T) { checkModel(t, seed, &format) })
			}
		}
	}
}

func checkModel(t *testing.T, seed int, format *table.Format) {
	t.Parallel()
	r, k := rand.New(rand.NewPCG(uint64(seed), 5)), kinds[seed%len(kinds)]
	f := newFixture(t, "id bigint, region string, at timestamp, colour string"+k.audit).keyedBy(0, 1)
	f.Rules.Sequence, f.Rules.Flagged = 2, true
	k.setUp(f.Rules)
	f.Definition.PartitionBy = [][]string{nil, {"colour"}, {"region", "colour"}}[r.IntN(3)]
	if format != nil {
		f.Table, f.Definition.PartitionBy = must(format.Open(t.Context(), f.Place)), []string{"colour"}
	} else if r.IntN(3) == 0 {
		f.Definition.Buckets, f.Definition.BucketBy = 3, []string{"id"}
	}
	if r.IntN(3) == 0 {
		f.SortBy = []expr.SortKey{{Expr: expr.Ref(f.Definition.Schema, 2)}}
	}
	var all, want []row
	for _, events := range randomHistories(r, []int{6, 60, 900}[r.IntN(3)]) {
		want = append(want, k.model(events)...)
		for _, e := range events {
			all = append(all, append(e.row(make(row, len(f.Definition.Schema)-4)...), e.deleted))
		}
	}
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for part := range slices.Chunk(all, 1+len(all)/(1+r.IntN(6))) {
		f.ByPartition, f.Engine.BatchRows = r.IntN(2) == 0, []int{0, 37}[r.IntN(2)]
		f.Engine.Budget = []*vec.Budget{nil, vec.NewBudget(16 << 10)}[r.IntN(2)]
		f.run(table.Merge, append(part, part[0])...)
	}
	f.holds(want...)
	if again := f.run(table.Merge, all...); again.Changed {
		t.Errorf("the same rows again changed %+v", again.Counts)
	}
}

func TestAKeyLongerThanAChunkStaysWhole(t *testing.T) {
	f := newFixture(t, "k int, seq int").keyedBy(0)
	f.Rules.Sequence, f.Engine.Budget, f.Engine.BatchRows = 1, vec.NewBudget(64<<10), 100
	r := f.run(table.Merge, numbered(0, 30000, func(i int) row { return row{i % 3, i} })...)
	if f.holds(row{0, 29997}, row{1, 29998}, row{2, 29999}); r.Counts.Inserted != 3 {
		t.Errorf("got %+v", r.Counts)
	}
}
