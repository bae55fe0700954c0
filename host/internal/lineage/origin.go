package lineage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/host/expr"
)

// origin is a column of an operator, or the choice of its rows, with all that it was made from. Origins share their
// parents, so a plan with very many paths takes no more room than it has columns.
type origin struct {
	step Step
	// order grows from the sources to the targets.
	order   int
	parents []parent
	// read is set on a column of a source.
	read *Link
	// part is the aggregate, group, window function or looked-up value that the column holds.
	part *expr.Expr
	// cells are the position and the aggregates that a pivot has packed into this column.
	cells []*origin
}

type parent struct {
	*origin
	role Role
}

// then returns the role of an input of something that itself has the role r.
func (r Role) then(inner Role) Role {
	if !r.IsDirect() || r == inner || inner == Copied || (r == Aggregated && inner.IsDirect()) {
		return r
	}
	return inner
}

// links returns the source columns under an origin: one link for each that is direct, and one for each other role.
func (o *origin) links() []Link {
	if o == nil {
		return nil
	}
	type target struct {
		read *Link
		role Role
	}
	// readers holds, for each origin and the role in which it is reached, those through which it is.
	readers, ends := map[parent][]parent{}, map[target][]parent{}
	var descend func(at parent)
	descend = func(at parent) {
		if key := (target{at.read, at.role}); at.read != nil {
			if at.role.IsDirect() {
				key.role = Copied
			}
			ends[key] = append(ends[key], at)
		}
		for _, p := range at.parents {
			next := parent{p.origin, at.role.then(p.role)}
			if readers[next] = append(readers[next], at); len(readers[next]) == 1 {
				descend(next)
			}
		}
	}
	descend(parent{o, Copied})
	links := make([]Link, 0, len(ends))
	for key, reached := range ends {
		link := *key.read
		link.Role, link.Steps = key.role, stepsAbove(reached, readers)
		for _, end := range reached {
			link.Role = link.Role.then(end.role)
		}
		links = append(links, link)
	}
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Role, b.Role))
	})
	return links
}

// stepsAbove returns the steps on every way up from some origins, in the order of the plan.
func stepsAbove(from []parent, readers map[parent][]parent) (steps []Step) {
	seen, origins, acts := map[parent]bool{}, map[*origin]bool{}, map[string]bool{}
	for waiting := slices.Clone(from); len(waiting) > 0; waiting = waiting[1:] {
		if at := waiting[0]; !seen[at] {
			seen[at], origins[at.origin], waiting = true, true, append(waiting, readers[at]...)
			acts[at.step.Node] = acts[at.step.Node] || at.step.Expression != ""
		}
	}
	listed := map[Step]bool{}
	for _, o := range slices.SortedFunc(maps.Keys(origins), func(a, b *origin) int { return a.order - b.order }) {
		if !listed[o.step] && (o.step.Expression != "" || !acts[o.step.Node]) {
			listed[o.step], steps = true, append(steps, o.step)
		}
	}
	return steps
}
