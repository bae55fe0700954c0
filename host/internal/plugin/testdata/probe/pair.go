package main

import "github.com/weft/weft/abi/guest"

// pair counts the rows that two inputs have of each id. An instance that was given none says so with a row of -1.
func pair(p *guest.Plan) error {
	p.NewRows()
	p.WholeGroups()
	counts, idle := []*guest.Builder{p.Write("first", "int"), p.Write("second", "int")}, true
	for _, input := range p.Inputs() {
		input.Read("id")
		input.KeyBy("id")
	}
	p.OnGroup(func(g guest.Group) error {
		for i, input := range p.Inputs() {
			start, end := input.Rows(g)
			counts[i].AppendInt(int64(end - start))
		}
		idle = false
		return nil
	})
	p.OnFlush(func() error {
		for i := 0; i < len(counts) && idle; i++ {
			counts[i].AppendInt(-1)
		}
		return nil
	})
	return nil
}
