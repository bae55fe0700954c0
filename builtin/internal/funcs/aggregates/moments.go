package aggregates

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

func moments() []expr.Function {
	sample := func(m *moment) (float64, bool) { return m[products] / (m[count] - 1), m[count] > 1 }
	population := func(m *moment) (float64, bool) { return m[products] / m[count], m[count] > 0 }
	root := func(variance statistic) statistic {
		return func(m *moment) (float64, bool) {
			value, ok := variance(m)
			return math.Sqrt(value), ok
		}
	}
	binary := func(name, summary string, result statistic) expr.Function {
		return expr.Function{
			Name: name, Signatures: []string{name + "(x, y)"}, Summary: summary, MinArgs: 2, MaxArgs: 2, Bind: result.bind,
		}
	}
	return []expr.Function{
		unary("var_samp", "The sample variance.", statistic(sample).bind, "variance"),
		unary("var_pop", "The population variance.", statistic(population).bind),
		unary("stddev_samp", "The sample standard deviation.", root(sample).bind, "stddev", "std"),
		unary("stddev_pop", "The population standard deviation.", root(population).bind),
		binary("covar_samp", "The sample covariance of the pairs without a NULL.", sample),
		binary("covar_pop", "The population covariance of the pairs without a NULL.", population),
	}
}

// moment is Welford's running state for pairs of values. A variance is the covariance of a value with itself.
type moment [4]float64

// The parts of a moment.
const (
	count = iota
	meanX
	meanY
	products // the sum of the products of the distances from the means
)

func (m *moment) add(other moment) {
	total := m[count] + other[count]
	dx, dy := other[meanX]-m[meanX], other[meanY]-m[meanY]
	m[products] += other[products] + dx*(dy/total)*m[count]*other[count]
	m[meanX] += dx / total * other[count]
	m[meanY] += dy / total * other[count]
	m[count] = total
}

type statistic func(*moment) (value float64, ok bool)

func (s statistic) bind(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Args(b, vec.Float64); err != nil {
		return nil, err
	}
	return b.Aggregate(double, expr.Aggregator{
		State: slices.Repeat([]vec.Type{double}, len(moment{})),
		New:   func() expr.Accumulator { return &spread{result: s} },
	}), nil
}

type spread struct {
	result  statistic
	moments []moment
}

func (s *spread) Grow(groups int) { s.moments = grown(s.moments, groups) }

func (s *spread) Update(groups []int32, args []*vec.Column) error {
	xs, ys, valid := vec.Values[float64](args[0]), vec.Values[float64](args[len(args)-1]), kernel.Valid(args...)
	for row, group := range groups {
		if !valid.Has(row) {
			continue
		}
		m := &s.moments[group]
		dx, dy := xs[row]-m[meanX], ys[row]-m[meanY]
		m[count]++
		m[meanX] += dx / m[count]
		m[meanY] += dy / m[count]
		m[products] += dx * (dy - dy/m[count])
	}
	return nil
}

func (s *spread) Merge(groups []int32, state []*vec.Column) error {
	var parts [len(moment{})][]float64
	for i := range parts {
		parts[i] = vec.Values[float64](state[i])
	}
	for row, group := range groups {
		switch other := (moment{parts[0][row], parts[1][row], parts[2][row], parts[3][row]}); {
		case s.moments[group][count] == 0:
			s.moments[group] = other
		case other[count] > 0:
			s.moments[group].add(other)
		}
	}
	return nil
}

func (s *spread) State(from, to int) []*vec.Column {
	state := make([]*vec.Column, len(moment{}))
	for i := range state {
		state[i] = gathered(double, s.moments[from:to], func(m *moment) float64 { return m[i] })
	}
	return state
}

func (s *spread) Result(from, to int) (*vec.Column, error) {
	return results(double, s.moments[from:to], s.result), nil
}

func (s *spread) Bytes() int64 { return int64(cap(s.moments)) * int64(unsafe.Sizeof(moment{})) }
