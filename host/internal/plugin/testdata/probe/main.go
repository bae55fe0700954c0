// Command probe is the plugin that the tests of the runtime and of the commands run.
package main

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/weft/weft/abi/guest"
)

func init() {
	guest.Register(&guest.Plugin{
		Classes: []guest.Class{
			{Name: "echo", Plan: echo},
			{Name: "price", Plan: price},
			{Name: "misbehave", Plan: misbehave, Properties: []guest.Property{
				{Name: "how", Required: true, Description: "What to do."}, {Name: "token", Secret: true},
			}},
			{Name: "garble", Plan: garble},
			{Name: "look", Plan: look},
			{Name: "file", Plan: file, Properties: []guest.Property{{Name: "how"}, {Name: "name"}}},
			{Name: "number", Plan: number, Properties: []guest.Property{
				{Name: "by", Type: guest.PropertyColumns}, {Name: "order", Type: guest.PropertyColumn, Required: true},
				{Name: "from", Type: guest.PropertyInteger, Default: 1},
			}},
			{Name: "repeat", Plan: repeat},
			{Name: "count", Plan: count, NeedsOutput: true},
			{Name: "label", Plan: label, MinInputs: 2},
			{Name: "pair", Plan: pair, MinInputs: 2},
		},
		Functions: []guest.Function{{Name: "twice", Args: []string{"n bigint"}, Result: "bigint", Call: twice}},
	})
}

func main() {}

// echo copies every column through the guest.
func echo(p *guest.Plan) error {
	var from []*guest.Column
	var to []*guest.Builder
	for _, field := range p.Schema() {
		from, to = append(from, p.Read(field.Name)), append(to, p.Write(field.Name, field.Type.String()))
	}
	p.OnBatch(func(rows int) error {
		for i, column := range from {
			for row := range rows {
				to[i].AppendFrom(column, row)
			}
		}
		return nil
	})
	return nil
}

func price(p *guest.Plan) error {
	price, quantity, discount := p.Read("price", "double"), p.Read("quantity", "double"), p.Read("discount", "double")
	total := p.Write("total", "double")
	p.OnBatch(func(rows int) error {
		prices, quantities, discounts := price.Float64s()[:rows], quantity.Float64s()[:rows], discount.Float64s()[:rows]
		totals := total.Float64s(rows)[:rows]
		for i := range rows {
			totals[i] = prices[i] * quantities[i] * (1 - discounts[i])
		}
		total.CopyNulls(price, quantity, discount)
		return nil
	})
	return nil
}

var kept [][]byte

func misbehave(p *guest.Plan) error {
	id, token := p.Read("id"), p.String("token")
	if p.String("how") == "plan" {
		return guest.PropertyError("token", "cannot use "+token)
	}
	p.OnBatch(func(rows int) error {
		switch p.String("how") {
		case "row":
			return id.RowError(rows-1, "an unlucky id")
		case "loop":
			for {
			}
		case "sleep":
			time.Sleep(time.Hour)
		case "hoard":
			for {
				kept = append(kept, make([]byte, 1<<20))
			}
		case "garbage":
			kept = [][]byte{make([]byte, 1<<20)}
		case "exit":
			println("giving up on", token)
			os.Exit(3)
		case "talk":
			println("printed", token)
			p.Warn("warned " + token + "\x1b[2J")
		default:
			return errors.New("no such way")
		}
		return nil
	})
	return nil
}

// garble writes strings that are not UTF-8.
func garble(p *guest.Plan) error {
	out := p.Write("text", "string")
	p.OnBatch(func(rows int) error {
		for range rows {
			out.AppendString("\xff")
		}
		return nil
	})
	return nil
}

// look reports what a guest can see.
func look(p *guest.Plan) error {
	seen, random, clock := p.Write("seen", "string"), p.Write("random", "string"), p.Write("clock", "bigint")
	p.OnBatch(func(rows int) error {
		input, _ := io.ReadAll(os.Stdin)
		_, rootErr := os.ReadDir("/")
		_, hereErr := os.ReadDir(".")
		c := p.Context()
		for range rows {
			seen.AppendString("stdin " + strconv.Itoa(len(input)) + ", variables " + strconv.Itoa(len(os.Environ())) +
				", files " + strconv.FormatBool(rootErr == nil || hereErr == nil) + ", at " + c.Domain + "/" + c.Pipeline + "/" + c.Node)
			random.AppendString(rand.Text())
			clock.AppendInt(time.Now().Unix())
		}
		return nil
	})
	return nil
}

// number counts the rows of each key, or of the whole input.
func number(p *guest.Plan) error {
	out, next := p.Write("number", "bigint"), p.Int("from")
	write := func(rows int) error {
		for ; rows > 0; rows, next = rows-1, next+1 {
			out.AppendInt(next)
		}
		return nil
	}
	p.OrderBy(p.String("order"))
	if !p.Has("by") {
		p.Global()
		p.OnBatch(write)
		return nil
	}
	p.KeyBy(p.Strings("by")...)
	p.OnGroup(func(g guest.Group) error {
		if g.First {
			next = p.Int("from")
		}
		return write(g.End - g.Start)
	})
	return nil
}

// repeat gives each row id times, and one row more at the end.
func repeat(p *guest.Plan) error {
	p.PickRows()
	p.Global()
	id, copies := p.Read("id"), p.Write("copy", "int")
	p.OnBatch(func(rows int) error {
		for row := range rows {
			for i := range id.Int(row) {
				p.Pick(row)
				copies.AppendInt(i)
			}
		}
		return nil
	})
	p.OnFlush(func() error {
		p.Pick(-1)
		copies.AppendInt(-1)
		return nil
	})
	return nil
}

func count(p *guest.Plan) error {
	p.NewRows()
	p.Global()
	out, total := p.Write(p.Declared()[0].Name, "bigint"), 0
	p.OnBatch(func(rows int) error { total += rows; return nil })
	p.OnFlush(func() error { out.AppendInt(int64(total)); return nil })
	return nil
}

// label looks each id up in a side input.
func label(p *guest.Plan) error {
	side, labels := p.Inputs()[1], map[int64]string{}
	key, value, id, out := side.Read("id"), side.Read("label"), p.Read("id"), p.Write("label", "string")
	side.OnBatch(func(rows int) error {
		for row := range rows {
			labels[key.Int(row)] = value.String(row)
		}
		return nil
	})
	p.OnBatch(func(rows int) error {
		for row := range rows {
			out.AppendString(labels[id.Int(row)])
		}
		return nil
	})
	return nil
}

func twice(rows int, args []*guest.Column, out *guest.Builder) error {
	for row := range rows {
		if args[0].IsNull(row) {
			out.AppendNull()
		} else if args[0].Int(row) < 0 {
			return args[0].RowError(row, "it is negative")
		} else {
			out.AppendInt(2 * args[0].Int(row))
		}
	}
	return nil
}
