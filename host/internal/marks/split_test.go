package marks

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// trial is one run's rows, whose last column numbers them and is no part of their identity.
type trial struct {
	*testing.T
	random *rand.Rand
	op     *plan.Op
	rows   vec.Batch
}

type outcome struct {
	passed []int64
	mark   []byte
	err    string
}

func newTrial(t *testing.T, random *rand.Rand, source [][3]any, offset int64) trial {
	// Columns come and go between runs, which leaves earlier generations and doubts.
	columns := [][]int{{0, 1}, {0, 1}, {0, 1, 2}, {0, 1, 2}, {0, 2}}[random.IntN(5)]
	schema, rows := vec.Schema{}, vec.Batch{Rows: len(source)}
	for _, column := range append(columns, -1) {
		values := make([]any, len(source))
		for i, row := range source {
			if values[i] = int64(i); column >= 0 {
				values[i] = row[column]
			}
		}
		schema, rows.Columns = append(schema, vec.Field{Name: fmt.Sprint("c", column), Type: bigint}), append(rows.Columns, vec.Of(bigint, values...))
	}
	spec := *watermarked(t, nil, offset).Spec.(*plan.Watermark)
	spec.Column, spec.Identity = expr.Ref(schema, 0), format.AllColumns(schema[:len(columns)])
	if ceiling := random.Int64N(30); random.IntN(3) == 0 {
		spec.Ceiling = func(context.Context) (*vec.Column, error) { return vec.Of(bigint, ceiling), nil }
	}
	return trial{t, random, plan.NewWatermark(plan.NewScan("rows", format.InMemory(schema)), spec), rows}
}

func (r trial) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// sieved binds the watermark, and has run take the rows that its bounds let through.
func (r trial) sieved(mark []byte, pins *pin.Set, run func(*plan.Sieve, vec.Batch) ([]int64, error)) (result outcome) {
	target, binder := &sink{mark: mark}, Binder{Env: testEnv(r.T), Pins: pins}
	op, err := binder.bind(r.op, target)
	r.must(err)
	rows, spec := r.rows, op.Spec.(*plan.Sieve)
	if lower := spec.Own.(*Split).whole.lower; lower != nil {
		read := append(atLeast(rows.Columns[0], lower), rows.Columns[0].Valid().Not(rows.Rows).Rows(rows.Rows)...)
		slices.Sort(read)
		rows = rows.Take(slices.Compact(read))
	}
	if result.passed, err = run(spec, rows); err == nil {
		err = spec.End(r.Context())
	}
	if err != nil {
		return outcome{mark: mark, err: err.Error()}
	}
	r.must(binder.Propose())
	result.mark = target.mark
	return result
}

func numbers(batch vec.Batch, rows []int32) []int64 {
	return vec.Values[int64](batch.Columns[len(batch.Columns)-1].Take(rows))
}

func (r trial) natively(spec *plan.Sieve, rows vec.Batch) ([]int64, error) {
	if rows.Rows == 0 {
		return nil, nil
	}
	passed, err := spec.Pass(r.Context(), rows)
	return numbers(rows, passed), err
}

// inTasks gives each task a sieve that is made again from the pins, and throws some attempts away.
func (r trial) inTasks(pins *pin.Set) func(*plan.Sieve, vec.Batch) ([]int64, error) {
	return func(spec *plan.Sieve, rows vec.Batch) (passed []int64, err error) {
		client := spec.Own.(*Split)
		again, err := (&Binder{Env: testEnv(r.T), Pins: pin.Replay(pins.Found())}).bind(r.op, &sink{mark: []byte("never read")})
		r.must(err)
		remote, bounds := again.Spec.(*plan.Sieve).Own.(*Split), client.Bounds()
		var shares []*Share
		var byKey [3][]int32
		for from := 0; from < rows.Rows; {
			to := min(rows.Rows, from+1+r.random.IntN(20))
			batch, share := rows.Slice(from, to), remote.Share(bounds)
			_, err := remote.Share(bounds).Sift(r.Context(), batch)
			r.must(err)
			sifted, err := share.Sift(r.Context(), batch)
			r.must(err)
			for i, row := range sifted.Familiar {
				task := uint64(sifted.Keys[i]) % uint64(len(byKey))
				byKey[task] = append(byKey[task], int32(from)+row)
			}
			passed, shares, from = append(passed, numbers(batch, sifted.Fresh)...), append(shares, share), to
		}
		for _, familiar := range byKey {
			batch, share := rows.Take(familiar), remote.Share(bounds)
			_, err := remote.Share(bounds).Claim(r.Context(), batch)
			r.must(err)
			fresh, err := share.Claim(r.Context(), batch)
			r.must(err)
			passed, shares = append(passed, numbers(batch, fresh)...), append(shares, share)
		}
		slices.Sort(passed)
		return passed, r.join(client, remote, shares)
	}
}

func (r trial) join(client, remote *Split, shares []*Share) error {
	for _, share := range shares {
		if err := client.Join(share.Summary()); err != nil {
			return err
		}
	}
	for _, share := range shares {
		for piece := range share.Pieces() {
			if r.random.IntN(2) == 0 {
				var err error
				piece, err = remote.Trim(client.Bounds(), piece)
				r.must(err)
			}
			if piece != nil {
				r.must(client.Add(piece))
			}
		}
	}
	return nil
}

func TestASplitSieveGivesTheSameRowsMarksAndErrors(t *testing.T) {
	var failures, generations int
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 2))
		offset := random.Int64N(5)
		var source [][3]any
		var mark []byte
		for run := range int64(8) {
			source = slices.DeleteFunc(source, func(row [3]any) bool { return row[0] == nil || random.IntN(12) == 0 })
			for range random.IntN(30) {
				source = append(source, [3]any{run + random.Int64N(5), random.Int64N(3), random.Int64N(2)})
			}
			for random.IntN(10) == 0 {
				source = append(source, [3]any{nil, random.Int64N(99), nil})
			}
			random.Shuffle(len(source), func(i, j int) { source[i], source[j] = source[j], source[i] })
			r, pins := newTrial(t, random, source, offset), pin.Record()
			want, got := r.sieved(mark, nil, r.natively), r.sieved(mark, pins, r.inTasks(pins))
			if !slices.Equal(got.passed, want.passed) || !bytes.Equal(got.mark, want.mark) || got.err != want.err {
				t.Fatalf("seed %d, run %d: split gives %v, and whole gives %v", seed, run, got, want)
			}
			if mark = want.mark; want.err != "" {
				failures++
			} else if m, _ := decode(mark); len(m.generations) > 1 {
				generations++
			}
		}
	}
	if failures == 0 || generations == 0 {
		t.Errorf("%d runs failed, and %d left several generations: both must be tried", failures, generations)
	}
}
