package main

import "github.com/weft/weft/abi/guest"

func planRedact(p *guest.Plan) error {
	in, text := p.Read(p.String("column")), p.String("with")
	out := p.Write(in.Name(), "string", in)
	p.OnBatch(func(rows int) error {
		for range rows {
			out.AppendString(text)
		}
		out.CopyNulls(in)
		return nil
	})
	return nil
}
