package arrays

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/lists"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func sequenceFunction() expr.Function {
	return family.Declare("sequence(start, stop[, step])", 2, 3, "The integers, dates or timestamps from start up or down to stop. "+
		"The step is 1, or an interval of a day, unless given.", bindSequence)
}

// step is the distance between elements. For integers it is all in micros.
type step struct{ months, days, micros int64 }

// sequence makes the arrays of one call.
type sequence struct {
	element vec.Type
	zone    *time.Location
}

func bindSequence(b *expr.Binding) (*expr.Expr, error) {
	positions := []int{0, 1}
	if len(b.Args) == 3 && !b.Args[2].Type.IsInterval() {
		positions = append(positions, 2)
	}
	t, err := coerce.Unify(b, positions...)
	if err != nil {
		return nil, err
	}
	if !t.IsInteger() && !coerce.IsDateTime(t) || len(b.Args) == 3 && b.Args[2].Type.IsInterval() == t.IsInteger() {
		return nil, b.Errorf(-1, "the arguments must be integers, or else dates or timestamps with an interval as the step")
	}
	s := sequence{t, b.Env.Zone}
	if t.Kind == vec.TimestampNTZ {
		s.zone = time.UTC
	}
	return b.Call(vec.ArrayOf(t), s.compute), nil
}

func (s sequence) compute(_ context.Context, args []*vec.Column, rows int) (_ *vec.Column, err error) {
	starts, stops := kernel.Values[int64](args[0]), kernel.Values[int64](args[1])
	offsets, valid, steps, zone := make([]int, rows+1), kernel.Valid(args...), s.steps(args, starts, stops), textual.NewZone(s.zone)
	values := make([]int64, 0, rows)
	for row := range rows {
		if valid.Has(row) {
			if values, err = s.appendRow(values, starts[row], stops[row], steps[row], zone); err != nil {
				if errors.Is(err, errWrongWay) {
					err = fmt.Errorf("sequence: %w from %s to %s", err, args[0].Text(row), args[1].Text(row))
				}
				return nil, err
			}
		}
		offsets[row+1] = len(values)
	}
	return vec.NewList(vec.ArrayOf(s.element), offsets, valid, kernel.Column(s.element, values, nil)), nil
}

func (s sequence) steps(args []*vec.Column, starts, stops []int64) []step {
	steps := make([]step, len(starts))
	switch {
	case len(args) == 2:
		for row := range steps {
			if sign := int64(cmp.Or(cmp.Compare(stops[row], starts[row]), 1)); s.element.IsInteger() {
				steps[row].micros = sign
			} else {
				steps[row].days = sign
			}
		}
	case args[2].Type.Kind == vec.Calendar:
		for row, v := range vec.Values[vec.Interval](args[2]) {
			steps[row] = step{int64(v.Months), int64(v.Days), v.Micros}
		}
	default:
		for row, v := range kernel.Values[int64](args[2]) {
			switch args[2].Type.Kind {
			case vec.YearMonth:
				steps[row].months = v
			case vec.DayTime:
				steps[row] = step{0, v / textual.MicrosPerDay, v % textual.MicrosPerDay}
			default:
				steps[row].micros = v
			}
		}
	}
	return steps
}

var (
	errWrongWay  = errors.New("the step does not lead")
	errShortStep = errors.New("sequence: the step between dates must be at least a day")
	errTimeRange = errors.New("sequence: a date or timestamp is out of range")
)

func (s sequence) appendRow(values []int64, start, stop int64, by step, zone *textual.Zone) ([]int64, error) {
	isDate := s.element.Kind == vec.Date
	switch {
	case by.months == 0 && by.days == 0 && isDate:
		return nil, errShortStep
	case by.months == 0 && by.days == 0:
		return appendEvenly(values, start, stop, by.micros)
	case !isDate:
		return appendByCalendar(values, start, stop, by, zone)
	case by.months == 0 && by.micros == 0:
		return appendEvenly(values, start, stop, by.days)
	}
	start, startFits := zone.StartOfDay(start)
	stop, stopFits := zone.StartOfDay(stop)
	if !startFits || !stopFits {
		return nil, errTimeRange
	}
	first := len(values)
	values, err := appendByCalendar(values, start, stop, by, zone)
	for i := first; i < len(values); i++ {
		values[i], _ = zone.Split(values[i])
	}
	return values, err
}

// countSteps returns how many whole steps fit between start and stop, if a batch that has some elements has room.
func countSteps(have int, start, stop, by int64) (uint64, error) {
	var steps uint64
	switch {
	case start == stop:
	case start < stop && by > 0:
		steps = uint64(stop-start) / uint64(by)
	case start > stop && by < 0:
		steps = uint64(start-stop) / uint64(-by)
	default:
		return 0, errWrongWay
	}
	return steps, lists.CheckRoom("sequence", have+1, steps)
}

func appendEvenly(values []int64, start, stop, by int64) ([]int64, error) {
	steps, err := countSteps(len(values), start, stop, by)
	if err != nil {
		return nil, err
	}
	values = slices.Grow(values, int(steps)+1)
	for i := range int64(steps) + 1 {
		values = append(values, start+i*by)
	}
	return values, nil
}

// appendByCalendar takes each element from the start, so that a short month does not shorten those after it.
func appendByCalendar(values []int64, start, stop int64, by step, zone *textual.Zone) ([]int64, error) {
	estimate, ok := textual.Micros(28*by.months+by.days, by.micros)
	if !ok {
		return nil, errTimeRange
	}
	if _, err := countSteps(len(values), start, stop, estimate); err != nil {
		return nil, err
	}
	// Going down, Spark takes one microsecond more than the stop.
	for i, at := int64(1), start; estimate > 0 && at <= stop || estimate <= 0 && at >= stop-1; i++ {
		if err := lists.CheckRoom("sequence", len(values), 1); err != nil {
			return nil, err
		}
		values = append(values, at)
		moved, ok := zone.AddMonthsAndDays(start, i*by.months, i*by.days)
		if at = moved + i*by.micros; !ok || i*by.micros/i != by.micros || (at < moved) != (by.micros < 0) {
			return nil, errTimeRange
		}
	}
	return values, nil
}
