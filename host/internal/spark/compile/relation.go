package compile

import (
	"slices"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/spark/step"
	"github.com/weft/weft/host/internal/sparksql/selects"
)

// relation is rows, with what is known of the query behind them.
type relation struct {
	step.Relation
	traits
	// total is set if no two rows are equal in the Order.
	total bool
	// fromWorker is set if the rows come straight from workers, which count them once however often they are computed.
	fromWorker bool
	// fenced has the next query keep its expressions from being moved into this one.
	fenced bool
}

// traits are true of a query if they are of any that it reads.
type traits struct {
	// loose rows may differ when they are computed again.
	loose bool
	// costly rows are cheaper to store than to compute again.
	costly bool
	// thinned is set if an expression that Spark moved down into the query might meet rows that it removes.
	thinned bool
	// observed is set if computing the rows again might count them again.
	observed bool
}

func (t traits) and(other traits) traits {
	return traits{t.loose || other.loose, t.costly || other.costly, t.thinned || other.thinned, t.observed || other.observed}
}

func (r relation) table() selects.Table {
	return selects.Table{Name: r.View, Schema: r.Schema, Fenced: r.fenced}
}

func (r relation) unordered() relation {
	r.Order, r.Arranged, r.total = nil, false, false
	return r
}

func (r relation) needsSort() bool { return len(r.Order) > 0 && !r.Arranged }

func (r relation) keys(terms []step.Term) []expr.SortKey {
	keys := make([]expr.SortKey, len(terms))
	for i, term := range terms {
		keys[i] = expr.SortKey{Expr: expr.Ref(r.Schema, term.Column), Descending: term.Descending, NullsFirst: term.NullsFirst}
	}
	return keys
}

// before readies the rows for expressions, which must not fail on a row that is not among them.
func (r relation) before(exprs ...*expr.Expr) relation {
	if r.thinned && slices.ContainsFunc(exprs, (*expr.Expr).CanFail) {
		r.fenced, r.thinned = true, false
	}
	return r
}

func (o *operator) from(in relation) *selects.Select { return selects.From(o.Printer, in.table()) }

// query names the rows of a statement that reads in, and has it carry in's Order.
func (o *operator) query(s *selects.Select, in relation) (relation, error) {
	order := slices.Clone(in.Order)
	for i, term := range order {
		order[i].Column = s.Carry(term.Column)
	}
	text, schema, err := s.Text(o.Hide)
	if err != nil {
		return relation{}, err
	}
	rows, err := o.job.Query(o.ctx, o.Op, text, schema)
	rows.Order, rows.Arranged = order, in.Arranged
	return relation{Relation: rows, traits: in.traits, total: in.total}, err
}

// keep computes rows now, for all their readers.
func (o *operator) keep(in relation) (relation, error) {
	rows, err := o.job.Keep(o.ctx, o.Op, in.Relation)
	return relation{Relation: rows, total: in.total, fromWorker: true}, err
}

// fixed returns rows that a shuffle can take: if a task that is tried again gave others, some would be lost or doubled.
func (o *operator) fixed(in relation) (relation, error) {
	if in.loose {
		return o.keep(in)
	}
	return in, nil
}

// shared returns rows that can be read more than once.
func (o *operator) shared(in relation) (relation, error) {
	if in.loose || in.costly {
		return o.keep(in)
	}
	return in, nil
}

// sortable returns rows that a global sort can take. It computes them twice, the first time to choose its ranges.
func (o *operator) sortable(in relation) (relation, error) {
	if in.loose || !in.observed {
		return o.fixed(in)
	}
	in.observed, in.Arranged = false, false
	return o.query(o.from(in).All().Shuffle(), in)
}

// numbered breaks the ties of the rows' Order, by where they lie.
func (o *operator) numbered(in relation) (relation, error) {
	if in.total {
		return in, nil
	}
	s := o.from(in).All()
	number := s.Number()
	out, err := o.query(s, in)
	out.Arranged = !in.needsSort()
	out.Order, out.total, out.loose = append(out.Order, ascending(number)), true, true
	return out, err
}

func ascending(column int) step.Term { return step.Term{Column: column, NullsFirst: true} }

// counted has Spark count the rows as the operator's, if the report needs that. Spark moves nothing beneath a count.
func (o *operator) counted(in relation, err error) (relation, error) {
	if err != nil || !o.reported {
		return in, err
	}
	if o.counter != nil && !in.fromWorker { // A count ends Spark's generated code, so a grouping or a target does it for less.
		o.counter.owed = o
		return in, nil
	}
	rows, err := o.job.Count(o.ctx, o.Op, in.Relation)
	in.View, in.observed, in.thinned = rows.View, in.observed || !in.fromWorker, false
	return in, err
}
