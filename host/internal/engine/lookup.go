package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/engine/spill"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// looker runs a lookup. It indexes as many table rows as fit and passes the input by them, until none are left.
// Between passes an input row carries its best match so far.
type looker struct {
	*operator
	// inputExprs are the keys, then the bounded values. tableExprs are the keys, the bounds, the preferences, the value.
	inputExprs, tableExprs []*expr.Expr
	keyTypes               []vec.Type
	upper                  []bool
}

func (o *operator) newLooker(spec *plan.Lookup) *looker {
	l, width := &looker{operator: o}, len(o.inputs[0].Schema)
	for _, keys := range []bool{true, false} {
		for _, rule := range spec.Rules {
			if (rule.Comparison == "=") != keys {
				continue
			}
			l.inputExprs, l.tableExprs = append(l.inputExprs, rule.Input), append(l.tableExprs, onSide(rule.Table, 1, width))
			if keys {
				l.keyTypes = append(l.keyTypes, rule.Table.Type)
			} else {
				l.upper = append(l.upper, rule.Comparison == "<=")
			}
		}
	}
	for _, e := range append(slices.Clip(spec.Prefer), spec.Value) {
		l.tableExprs = append(l.tableExprs, onSide(e, 1, width))
	}
	return l
}

func (o *operator) lookup(ctx context.Context, spec *plan.Lookup) (stream, error) {
	l, store := o.newLooker(spec), o.space.NewStore(2)
	defer store.Close()
	rows := store.NewBuffer()
	in, err := o.input(ctx, 1)
	if err != nil {
		return stream{}, err
	}
	in = in.mapped(func(w *worker, batch vec.Batch, emit emitter) error {
		out, err := evaluate(w.ctx, l.tableExprs, batch)
		if err != nil {
			return err
		}
		return emit(out)
	})
	if err := o.drainInOrder(ctx, in, func(_ *worker, batch vec.Batch) error { return rows.Add(batch) }); err != nil {
		return stream{}, err
	}
	if in, err = o.input(ctx, 0); err != nil {
		return stream{}, err
	}
	return l.passes(ctx, in, rows)
}

func (l *looker) passes(ctx context.Context, in stream, rows *spill.Buffer) (stream, error) {
	lease := l.space.Lease(1)
	for next := 0; ; {
		var table *lookupTable
		err := l.parallel(ctx, 1, func(w *worker, _ int) error {
			block, err := l.block(lease, rows, next)
			if next += len(block); err == nil {
				table, err = l.newTable(w.ctx, block)
			}
			return err
		})
		if err != nil {
			return stream{}, in.abandon(err)
		}
		last := next == rows.Len()
		in = in.mapped(func(w *worker, batch vec.Batch, emit emitter) error { return table.pass(w.ctx, batch, last, emit) })
		if last {
			return in.onClose(lease.Release), nil
		}
		store := l.space.NewStore(4)
		carried := store.NewBuffer()
		if err := l.drainInOrder(ctx, in, func(_ *worker, batch vec.Batch) error { return carried.Add(batch) }); err != nil {
			return stream{}, err
		}
		in = replay(carried).onClose(store.Close)
	}
}

// abandon closes a stream that an error leaves unread.
func (s stream) abandon(err error) error {
	if s.close == nil {
		return err
	}
	return firstError(err, s.close())
}

// block returns the batches, from next on, that can be indexed at once.
func (l *looker) block(lease *spill.Lease, rows *spill.Buffer, next int) (block []vec.Batch, err error) {
	const mostRows, copies, perValue = 1 << 30, 3, 32
	for count, bytes := int64(0), int64(0); next < rows.Len() && count < mostRows; next++ {
		batch, err := rows.Get(next)
		if err != nil {
			return nil, err
		}
		block, count, bytes = append(block, batch), count+int64(batch.Rows), bytes+spill.Size(batch)
		if !lease.Resize(copies*bytes + count*perValue*int64(len(l.tableExprs))) {
			break
		}
	}
	return block, nil
}

// pass matches a batch. After the input's columns, one from an earlier pass has a value, its rank and a tie flag.
func (t *lookupTable) pass(ctx context.Context, batch vec.Batch, last bool, emit emitter) error {
	if batch.Rows == 0 {
		return nil
	}
	sought, err := evaluate(ctx, t.inputExprs, batch)
	if err != nil {
		return err
	}
	rows, tied := t.find(sought)
	width := len(t.inputs[0].Schema)
	value, rank := t.values.View(rows), t.ranks.View(rows)
	if carried := batch.Columns[width:]; len(carried) > 0 {
		value, rank = better(value.Flat(), rank.Flat(), tied, carried)
	}
	out := vec.Batch{Columns: append(batch.Columns[:width:width], value), Rows: batch.Rows}
	if !last {
		out.Columns = append(out.Columns, rank, vec.New(vec.Int8.Type(), tied, nil))
		return emit(out)
	}
	if row := slices.Index(tied, 1); row >= 0 {
		return t.tieError(sought, row)
	}
	found := make([]bool, batch.Rows)
	for row := range found {
		found[row] = rows[row] >= 0
	}
	for row := 0; len(batch.Columns) > width && row < batch.Rows; row++ {
		found[row] = !rank.IsNull(row)
	}
	out.Columns = append(out.Columns, vec.New(vec.Bool.Type(), found, nil))
	return emit(out)
}

// better chooses, for each row, between a new match and the carried one, and brings tied up to date.
func better(value, rank *vec.Column, tied []int8, carried []*vec.Column) (_, _ *vec.Column) {
	oldValue, oldRank, oldTied := carried[0].Flat(), carried[1].Flat(), vec.Values[int8](carried[2].Flat())
	values := vec.Concat(value.Type, value, oldValue)
	encoded, picks := encodeValues(values), make([]int32, len(tied))
	for row := range picks {
		old := row + len(picks)
		switch picks[row] = int32(row); {
		case oldRank.IsNull(row):
		case rank.IsNull(row) || oldRank.Strings().At(row) < rank.Strings().At(row):
			picks[row], tied[row] = int32(old), oldTied[row]
		case oldRank.Strings().At(row) == rank.Strings().At(row) && (oldTied[row] == 1 || encoded.At(row) != encoded.At(old)):
			tied[row] = 1
		}
	}
	return values.Take(picks), vec.Concat(rank.Type, rank, oldRank).Take(picks)
}

func (l *looker) tieError(sought vec.Batch, row int) error {
	var parts []string
	for i, e := range l.inputExprs {
		if part := fmt.Sprint(e, " = ", sought.Columns[i].Text(row)); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return fmt.Errorf("the lookup has equally good matches with different values for %s", strings.Join(parts, ", "))
}
