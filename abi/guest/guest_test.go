package guest_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
	"github.com/weft/weft/abi/guest/guesttest"
)

type rows = [][]any

func table(schema string, r rows) guesttest.Table {
	return guesttest.Table{Schema: strings.Split(schema, "; "), Rows: r}
}

func run(class guest.Class, node guesttest.Node) (guesttest.Result, error) {
	class.Name, node.Class, class.MaxInputs = "c", "c", 2
	return guesttest.Run(&guest.Plugin{Classes: []guest.Class{class}}, node)
}

// check wants the same result from batches of several sizes.
func check(t *testing.T, plan func(*guest.Plan), want guesttest.Table, inputs ...guesttest.Table) {
	t.Helper()
	for _, size := range []int{1, 2, 3, 9, 1000} {
		got, err := run(guest.Class{Plan: func(p *guest.Plan) error { plan(p); return nil }}, guesttest.Node{Inputs: inputs, BatchRows: size})
		if err != nil || !reflect.DeepEqual(got.Table, want) {
			t.Fatalf("in batches of %d: got %v, %v\nwant %v", size, got.Table, err, want)
		}
	}
}

func TestEveryTypeIsCopiedExactly(t *testing.T) {
	day, instant := time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
	for typ, values := range map[string][]any{
		"void": {nil}, "boolean": {true, false}, "tinyint": {-128, 127}, "smallint": {-32768}, "int": {math.MinInt32},
		"bigint": {math.MinInt64, math.MaxInt64}, "float": {1.5}, "double": {math.Inf(-1), 0.1},
		"decimal(38,2)": {"-" + strings.Repeat("9", 36) + ".99", "0.01"}, "string": {"", "é"}, "binary": {[]byte{}, []byte{0xff}},
		"date": {day}, "timestamp": {instant}, "timestamp_ntz": {day},
		"array<array<boolean>>":                {[]any{}, []any{nil, []any{true, nil}}},
		"map<string,struct<`a b`:int,c:void>>": {[][2]any{}, [][2]any{{"k", []any{1, nil}}, {"l", nil}}},
		"struct<a:map<int,string>,b:double>":   {[]any{nil, nil}, []any{[][2]any{{1, "x"}}, 2.0}},
	} {
		in := table("v "+typ, nil)
		for i := range 20 {
			in.Rows = append(in.Rows, []any{append(values, nil)[i%(len(values)+1)]})
		}
		check(t, func(p *guest.Plan) {
			v := p.Read("V")
			out := p.Write("v", v.Type().String())
			p.OnBatch(func(n int) error {
				for i := range n {
					out.AppendFrom(v, i)
				}
				return nil
			})
		}, in, in)
	}
}

func TestColumnsPassThroughAndNullsSpread(t *testing.T) {
	in, want := table("price double; note string; qty int", nil), table("price double; note string; qty int; total double", nil)
	for i := range 30 {
		row := []any{float64(i), "n", 2, float64(2 * i)}
		if i%7 == 1 {
			row[0], row[3] = nil, nil
		}
		if i%11 == 8 {
			row[2], row[3] = nil, nil
		}
		in.Rows, want.Rows = append(in.Rows, row[:3]), append(want.Rows, row)
	}
	check(t, func(p *guest.Plan) {
		price, qty, total := p.Read("price", "double"), p.Read("qty", "int"), p.Write("total", "double")
		p.OnBatch(func(n int) error {
			a, b, out := price.Float64s(), qty.Int32s(), total.Float64s(n)
			for i := range out {
				out[i] = a[i] * float64(b[i])
			}
			total.CopyNulls(price, qty)
			return nil
		})
	}, want, in)
}

func TestPickRows(t *testing.T) {
	check(t, func(p *guest.Plan) {
		p.PickRows()
		text, word := p.Read("text", "string"), p.Write("text", "string")
		p.OnBatch(func(n int) error {
			for i := range n {
				for _, w := range strings.Fields(text.View(i)) {
					p.Pick(i)
					word.AppendString(w)
				}
				p.Emit()
			}
			return nil
		})
		p.OnFlush(func() error { p.Pick(-1); word.AppendString("end"); return nil })
	}, table("id int; text string", rows{{1, "a"}, {1, "b"}, {3, "c"}, {nil, "end"}}),
		table("id int; text string", rows{{1, "a b"}, {2, ""}, {3, "c"}}))
}

func TestSideInputAndGlobalOrder(t *testing.T) {
	check(t, func(p *guest.Plan) {
		p.Global()
		p.OrderByDescending("n")
		side, rates := p.Inputs()[1], map[string]int64{}
		name, rate := side.Read("name"), side.Read("rate")
		side.OnBatch(func(n int) error {
			for i := range n {
				rates[name.String(i)] = rate.Int(i)
			}
			return nil
		})
		code, sum, total := p.Read("code"), p.Write("sum", "smallint"), int64(0)
		p.OnBatch(func(n int) error {
			for i := range n {
				total += rates[code.View(i)]
				sum.AppendInt(total)
			}
			return nil
		})
	}, table("n int; code string; sum smallint", rows{{2, "b", -10}, {1, "a", -9}, {nil, "a", -8}}),
		table("n int; code string", rows{{nil, "a"}, {1, "a"}, {2, "b"}}), table("name string; rate tinyint", rows{{"a", 1}, {"b", -10}}))
}

func TestGroupsOfTwoInputs(t *testing.T) {
	for _, whole := range []bool{false, true} {
		check(t, func(p *guest.Plan) {
			if p.NewRows(); whole {
				p.WholeGroups()
			}
			var columns []*guest.Column
			for _, in := range p.Inputs() {
				in.KeyBy("k")
				in.OrderBy("v")
				columns = append(columns, in.Read("v"))
			}
			out, seen := p.Write("seen", "string"), ""
			p.OnGroup(func(g guest.Group) error {
				if whole && (!g.First || !g.Last) {
					return errors.New("a whole group came in parts")
				}
				if g.First {
					seen = ""
				}
				for i, end := p.Inputs()[1].Rows(g); i < end; i++ {
					seen += columns[1].String(i)
				}
				for i := g.Start; i < g.End; i++ {
					seen += columns[0].String(i)
				}
				if g.Last {
					out.AppendString(seen)
				}
				return nil
			})
		}, table("seen string", rows{{"Nn"}, {"XYabcd"}, {"e"}, {"Z"}}),
			table("k int; v string", rows{{1, "d"}, {2, "e"}, {1, "a"}, {nil, "n"}, {1, "c"}, {1, "b"}}),
			table("v string; k int", rows{{"Z", 3}, {"Y", 1}, {"N", nil}, {"X", 1}}))
	}
}

func TestPropertiesContextAndDeclaredOutput(t *testing.T) {
	got, err := run(guest.Class{NeedsOutput: true, Properties: []guest.Property{
		{Name: "s", Default: "x"}, {Name: "i", Type: guest.PropertyInteger, Default: 1}, {Name: "f", Type: guest.PropertyFloat},
		{Name: "b", Type: guest.PropertyBoolean, Default: true}, {Name: "c", Type: guest.PropertyColumns, Default: []string{"ID"}}, {Name: "absent"},
	}, Plan: func(p *guest.Plan) error {
		p.NewRows()
		out := p.Write(p.Declared()[0].Name, p.Declared()[0].Type.String())
		p.OnFlush(func() error {
			p.Warn(fmt.Sprintln(p.String("s"), p.Int("i"), p.Float("f"), p.Bool("b"), p.Strings("c"), p.Has("s"), p.Has("absent"), p.Context().RunID))
			out.AppendFloat(0.5)
			return nil
		})
		return nil
	}}, guesttest.Node{Properties: map[string]any{"i": 7, "f": 2}, Inputs: []guesttest.Table{table("id int", nil)},
		Output: []string{"half float"}, Context: abi.Context{RunID: "r1"}})
	want := guesttest.Result{Table: table("half float", rows{{0.5}}), Log: []abi.Log{{Level: abi.LevelWarning, Text: "x 7 2 true [id] true false r1\n"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMistakesFailTheRun(t *testing.T) {
	type step = func(p *guest.Plan, in *guest.Column, out *guest.Builder)
	for want, mistake := range map[string]step{
		"panic: boom (guest_test.go:":             func(*guest.Plan, *guest.Column, *guest.Builder) { panic("boom") },
		"index out of range [5]":                  func(_ *guest.Plan, in *guest.Column, _ *guest.Builder) { in.Int(5) },
		`suit column "n" of type int (guest_test`: func(_ *guest.Plan, in *guest.Column, _ *guest.Builder) { in.Float64s() },
		`suit column "o" of type tinyint`:         func(_ *guest.Plan, _ *guest.Column, out *guest.Builder) { out.AppendString("") },
		"cannot hold the integer 128":             func(_ *guest.Plan, _ *guest.Column, out *guest.Builder) { out.AppendInt(128) },
		"cannot take a value of type int":         func(_ *guest.Plan, in *guest.Column, out *guest.Builder) { out.AppendFrom(in, 0) },
		`"o" has 0 values where 1 are needed`:     func(*guest.Plan, *guest.Column, *guest.Builder) {},
		"has no value 0 to make NULL":             func(_ *guest.Plan, _ *guest.Column, out *guest.Builder) { out.SetNull(0) },
		"Emit needs NewRows":                      func(p *guest.Plan, _ *guest.Column, _ *guest.Builder) { p.Emit() },
		"Pick needs PickRows":                     func(p *guest.Plan, _ *guest.Column, _ *guest.Builder) { p.Pick(0) },
		"not while it runs":                       func(p *guest.Plan, _ *guest.Column, _ *guest.Builder) { p.Read("n") },
		`declares no property "x"`:                func(p *guest.Plan, _ *guest.Column, _ *guest.Builder) { p.Int("x") },
	} {
		_, err := run(guest.Class{Plan: func(p *guest.Plan) error {
			in, out := p.Read("n"), p.Write("o", "tinyint")
			p.OnBatch(func(int) error { mistake(p, in, out); return nil })
			return nil
		}}, guesttest.Node{Inputs: []guesttest.Table{table("n int", rows{{1}})}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWrappedRowErrorKeepsItsRow(t *testing.T) {
	_, err := run(guest.Class{Plan: func(p *guest.Plan) error {
		n := p.Read("n")
		p.OnBatch(func(int) error {
			for i, v := range n.Int32s() {
				if v < 0 {
					return fmt.Errorf("checking: %w", n.RowError(i, "negative"))
				}
			}
			return nil
		})
		return nil
	}}, guesttest.Node{Inputs: []guesttest.Table{table("n int", rows{{0}, {1}, {2}, {3}, {-4}})}})
	if got := (*abi.Error)(nil); !errors.As(err, &got) || *got != (abi.Error{Text: "checking: negative", HasRow: true, Row: 4}) {
		t.Errorf("got %#v", err)
	}
}

func TestFunction(t *testing.T) {
	plugin := &guest.Plugin{Functions: []guest.Function{{
		Name: "cut", Args: []string{"b binary", "n int"}, Result: "array<string>",
		Call: func(n int, args []*guest.Column, out *guest.Builder) error {
			for i := range n {
				b, at := args[0].Bytes(i), args[1].Int(i)
				out.Child(0).AppendBytes(b[:at])
				out.Child(0).AppendBytes(b[at:])
				out.End()
			}
			out.CopyNulls(args...)
			return nil
		},
	}}}
	got, err := guesttest.Call(plugin, "cut", []any{[]byte("abc"), 1}, []any{nil, 0})
	if err != nil || !reflect.DeepEqual(got, []any{[]any{"a", "bc"}, nil}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := guesttest.Call(plugin, "cut", []any{[]byte("é"), 1}); err == nil || !strings.Contains(err.Error(), "not valid UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestBatchesDoNotAllocate(t *testing.T) {
	plugin := &guest.Plugin{Functions: []guest.Function{{
		Name: "f", Args: []string{"s string"}, Result: "string",
		Call: func(n int, args []*guest.Column, out *guest.Builder) error {
			for i := range n {
				out.AppendString(args[0].View(i))
			}
			out.CopyNulls(args...)
			return nil
		},
	}}}
	call := abi.Call{Batches: []abi.Batch{{Rows: 2, Columns: []abi.Column{{Kind: abi.String, Validity: []byte{1}, Offsets: []int32{0, 1, 1}, Data: []byte("a")}}}}}
	request, sent := make([]byte, call.Size()), 0
	call.Write(request, abi.Alignment)
	enter := plugin.Start(func(what int, _ []byte, _ *abi.Batch) { sent = what })
	if n := testing.AllocsPerRun(10, func() { enter(abi.OpFunction, request, abi.Alignment) }); n != 0 || sent != abi.SendBatch {
		t.Errorf("%v allocations, and sent %d", n, sent)
	}
}

func TestAppendEach(t *testing.T) {
	check(t, func(p *guest.Plan) {
		p.NewRows()
		in, out := p.Read("s"), p.Write("s", "string")
		p.OnBatch(func(int) error {
			out.AppendEach(in, func(out, value []byte) []byte { return append(append(out, value...), '!') })
			return nil
		})
	}, table("s string", rows{{"a!"}, {nil}, {"!"}, {"é!"}}), table("s string", rows{{"a"}, {nil}, {""}, {"é"}}))
}

func TestAppendEachAfterOtherValues(t *testing.T) {
	check(t, func(p *guest.Plan) {
		p.NewRows()
		in, out := p.Read("s"), p.Write("s", "string")
		p.OnBatch(func(count int) error {
			for range count {
				out.AppendString("first")
			}
			out.AppendEach(in, func(out, _ []byte) []byte { return append(out, '!') })
			return nil
		})
	}, table("s string", rows{{"first"}, {nil}}), table("s string", rows{{nil}}))
}
