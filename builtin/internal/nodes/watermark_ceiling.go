package nodes

import (
	"context"

	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// origin is a database's column from which a watermark's values come. Its name is "" if they are computed.
type origin struct {
	scan   *plan.Scan
	column string
}

// ceilingOf keeps a mark below rows that open transactions may yet commit, or warns that it cannot.
func ceilingOf(b plan.Builder, input *plan.Op, mark plan.Watermark) func(context.Context) (*vec.Column, error) {
	if computedFrom(input) == nil {
		return nil
	}
	origins := originsOf(input, mark.Column)
	warned := mark.Back != nil // an offset is the remedy
	return func(ctx context.Context) (least *vec.Column, _ error) {
		for _, from := range origins {
			horizon, err := from.scan.Horizon(ctx, from.column)
			if err != nil {
				return nil, err
			}
			if horizon.Warning != "" && !warned {
				b.Warn(mark.Column.Span, horizon.Warning)
				warned = true
			}
			if horizon.Value == nil {
				continue
			}
			cast, err := b.Env().Cast(expr.LitOf(horizon.Value), mark.Column.Type)
			if err != nil {
				return nil, err
			}
			value, err := expr.Fold(ctx, cast)
			if err != nil {
				return nil, err
			}
			if least == nil || vec.Comparator(value, least)(0, 0) < 0 {
				least = value
			}
		}
		return least, nil
	}
}

// originsOf follows an expression over an operator's columns down to the databases.
func originsOf(op *plan.Op, e *expr.Expr) (origins []origin) {
	switch {
	case e.Op == expr.Column:
		return columnOrigins(op, e.Index)
	case e.Op == expr.Call && (e.Name == "coalesce" || e.Name == "greatest"):
		for _, arg := range e.Args {
			origins = append(origins, originsOf(op, arg)...)
		}
	case len(e.Columns()) > 0:
		return computedFrom(op)
	}
	return origins
}

func columnOrigins(op *plan.Op, index int) (origins []origin) {
	switch spec := op.Spec.(type) {
	case *plan.Scan:
		if spec.Horizon != nil {
			return []origin{{spec, op.Schema[index].Name}}
		}
	case *plan.Project:
		return originsOf(op.Inputs[0], spec.Exprs[index])
	case *plan.Filter, *plan.Watermark, *plan.Sort, *plan.Union:
		for _, input := range op.Inputs {
			origins = append(origins, columnOrigins(input, index)...)
		}
	case *plan.Join:
		if left := len(op.Inputs[0].Schema); index >= left {
			return columnOrigins(op.Inputs[1], index-left)
		}
		return columnOrigins(op.Inputs[0], index)
	default:
		return computedFrom(op)
	}
	return origins
}

// computedFrom names every database under an operator.
func computedFrom(op *plan.Op) (origins []origin) {
	plan.Walk([]*plan.Op{op}, func(under *plan.Op) {
		if scan, ok := under.Spec.(*plan.Scan); ok && scan.Horizon != nil {
			origins = append(origins, origin{scan: scan})
		}
	})
	return origins
}
