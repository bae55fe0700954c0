package abi

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func fields(t testing.TB, texts ...string) []Field {
	t.Helper()
	var all []Field
	for _, text := range texts {
		f, err := ParseField(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, f)
	}
	return all
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func tagged(tag uint32, body ...[]byte) []byte {
	joined := slices.Concat(body...)
	return append(appendWord(appendWord(nil, tag), uint32(len(joined))), joined...)
}

func number(tag, v uint32) []byte { return tagged(tag, appendWord(nil, v)) }

func text(tag uint32, s string) []byte { return tagged(tag, []byte(s)) }

// A golden is a message and its bytes, spelled from the tables of docs/abi.md. They may never change.
type golden struct {
	message Message
	bytes   []byte
}

func goldens(t testing.TB) []golden {
	field := fields(t, "a array<decimal(9,2)>")
	fieldBody := slices.Concat(text(1, "a"), number(2, 15), number(3, 0), number(4, 0), tagged(5, text(1, ""), number(2, 9), number(3, 9), number(4, 2)))
	value := Value{Name: "p", Texts: []string{"x", ""}, Int: -2, Float: 2, Bool: true, Columns: []int{0, 7}}
	valueBody := slices.Concat(text(1, "p"), text(2, "x"), text(2, ""), text(3, "\xfe\xff\xff\xff\xff\xff\xff\xff"),
		text(4, "\x00\x00\x00\x00\x00\x00\x00\x40"), number(5, 1), number(6, 0), number(6, 7))
	return []golden{{
		&Module{"m", []Class{{"c", "cd", []Property{{"p", "pd", PropertyColumns, true, false, &value}}, 2, 3, true, true}},
			[]Function{{"f", "fd", field, Type{Kind: Struct}, true}}},
		slices.Concat(
			tagged(1, text(1, "c"), text(2, "cd"), tagged(3, text(1, "p"), text(2, "pd"), number(3, 7), number(4, 1), number(5, 0), tagged(6, valueBody)),
				number(4, 2), number(5, 3), number(6, 1), number(16, 1)),
			tagged(2, text(1, "f"), text(2, "fd"), tagged(3, fieldBody), tagged(4, text(1, ""), number(2, 17), number(3, 0), number(4, 0)), number(5, 1)),
			text(3, "m")),
	}, {
		&Request{"c", []Value{value}, []Input{{"in", field}}, field, Context{"p", "d", "n", "r", 1, "UTC"}, "{}"},
		slices.Concat(text(1, "c"), tagged(2, valueBody), tagged(3, text(1, "in"), tagged(2, fieldBody)), tagged(4, fieldBody),
			tagged(5, text(1, "p"), text(2, "d"), text(3, "n"), text(4, "r"), text(5, "\x01\x00\x00\x00\x00\x00\x00\x00"), text(6, "UTC")), text(16, "{}")),
	}, {
		&Plan{ShapeIndexed, StatePerKey, []Use{{[]int{4}, []int{5}, []Order{{6, true, false}}}, {}}, []Output{{field[0], []Source{{1, 2}}}}, true},
		slices.Concat(number(1, 3), number(2, 1), tagged(3, number(1, 4), number(2, 5), tagged(3, number(1, 6), number(2, 1), number(3, 0))), tagged(3),
			tagged(4, tagged(1, fieldBody), tagged(2, number(1, 1), number(2, 2))), number(5, 1)),
	}, {
		&Log{LevelWarning, "w"}, slices.Concat(number(1, 2), text(2, "w")),
	}, {
		&Error{"e", true, 0, 1, "p"}, slices.Concat(text(1, "e"), number(2, 0), number(3, 1), text(4, "p")),
	}, {
		&Error{Text: "e"}, slices.Concat(text(1, "e"), number(3, 0), text(4, "")),
	}}
}

func emptyLike(m Message) Message { return reflect.New(reflect.TypeOf(m).Elem()).Interface().(Message) }

func TestMessagesKeepTheirBytes(t *testing.T) {
	for _, g := range goldens(t) {
		if got := Encode(g.message); !bytes.Equal(got, g.bytes) {
			t.Errorf("%T encodes as\n%q, want\n%q", g.message, got, g.bytes)
		}
		got := emptyLike(g.message)
		if err := Decode(slices.Concat(text(99, "from a later version"), g.bytes), got); err != nil || !reflect.DeepEqual(got, g.message) {
			t.Errorf("decoded %+v (%v), want %+v", got, err, g.message)
		}
	}
}

func TestDecodeFillsInWhatIsAbsentOrGarbled(t *testing.T) {
	var m Module
	if err := Decode(tagged(1, text(1, "c")), &m); err != nil || m.Classes[0].MinInputs != 1 || m.Classes[0].MaxInputs != 1 {
		t.Errorf("got %+v, %v", m, err)
	}
	var e Error
	if err := Decode(text(1, "a\xffb"), &e); err != nil || e.Text != "a\uFFFDb" {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestDecodeRefuses(t *testing.T) {
	deep := number(2, uint32(Int32))
	for range maxDepth + 1 {
		deep = slices.Concat(number(2, uint32(Array)), tagged(5, deep))
	}
	result := func(field ...[]byte) []byte { return tagged(2, tagged(4, field...)) }
	for want, message := range map[string][]byte{
		"runs past the end":       text(3, "abc")[:10],
		"is not UTF-8":            text(3, "\xff"),
		"has 1 bytes, not 4":      tagged(1, text(4, "x")),
		"needs a later weft":      tagged(1, tagged(mustUnderstand|9)),
		"nests more than 64":      result(deep),
		"unknown kind 18":         result(number(2, 18)),
		"decimal(39,0) is not":    result(number(2, 9), number(3, 39)),
		"takes 2 children, not 0": result(number(2, 16)),
		"more than 262144 items":  bytes.Repeat(tagged(1), maxItems+1),
		"over the limit":          make([]byte, maxMessage+1),
	} {
		wantError(t, Decode(message, &Module{}), want)
	}
}

func TestModuleCheck(t *testing.T) {
	with := func(p ...Property) Module { return Module{Classes: []Class{{Name: "c", Properties: p}}} }
	for want, m := range map[string]Module{
		`"C" is declared twice`:       {Classes: []Class{{Name: "c"}, {Name: "C"}}},
		"must be letters":             {Functions: []Function{{Name: "1st"}}},
		"it has no type":              {Functions: []Function{{Name: "f"}}},
		`field "A" is declared twice`: {Functions: []Function{{Name: "f", Result: fields(t, "r array<struct<a:int,A:int>>")[0].Type}}},
		"but at most 1":               {Classes: []Class{{Name: "c", MinInputs: 2, MaxInputs: 1}}},
		"unknown type 8":              with(Property{Name: "p", Type: 8}),
		"string with no default":      with(Property{Name: "p", Type: PropertyInteger, Secret: true}),
		"yet has a default":           with(Property{Name: "p", Type: PropertyInteger, Required: true, Default: &Value{}}),
		"must be one text":            with(Property{Name: "p", Type: PropertyColumn, Default: &Value{}}),
	} {
		wantError(t, m.Check(), want)
	}
}

func TestPlanCheck(t *testing.T) {
	r := &Request{Inputs: []Input{{Columns: fields(t, "Id int", "name string")}, {Columns: fields(t, "id bigint")}}}
	valid := func() *Plan {
		out := fields(t, "n int", "ID string")
		return &Plan{Shape: ShapeColumns, Inputs: make([]Use, 2), Outputs: []Output{{Field: out[0]}, {Field: out[1]}}}
	}
	r.Output = fields(t, "id string", "name string", "n int")
	if err, got := valid().Check(r), describe(valid().Schema(r)); err != nil || got != "Id string, name string, n int" {
		t.Errorf("got %s, %v", got, err)
	}
	keyed := func(p *Plan, keys ...int) { p.State, p.Inputs = StatePerKey, []Use{{Keys: []int{0}}, {Keys: keys}} }
	for want, spoil := range map[string]func(*Plan){
		"unknown shape":            func(p *Plan) { p.Shape = 0 },
		"unknown state":            func(p *Plan) { p.State = 3 },
		"covers 1 inputs":          func(p *Plan) { p.Inputs = p.Inputs[:1] },
		"has no keys":              func(p *Plan) { p.State = StatePerKey },
		"whole groups":             func(p *Plan) { p.WholeGroups = true },
		"no output columns":        func(p *Plan) { p.Shape, p.Outputs = ShapeRows, nil },
		"names column 2":           func(p *Plan) { p.Inputs[0].Reads = []int{2} },
		"names 100 columns":        func(p *Plan) { p.Inputs[0].Reads = make([]int, 100) },
		"needs keys or global":     func(p *Plan) { p.Inputs[0].Order = []Order{{}} },
		"state is not per key":     func(p *Plan) { p.Inputs[0].Keys = []int{0} },
		"has 2 keys":               func(p *Plan) { keyed(p, 0, 0) },
		"key id of type bigint":    func(p *Plan) { keyed(p, 0) },
		"declared twice":           func(p *Plan) { p.Outputs[1].Name = "N" },
		"does not exist":           func(p *Plan) { p.Outputs[0].Sources = []Source{{1, 1}} },
		"the node's output says (": func(p *Plan) { p.Shape = ShapeRows },
	} {
		p := valid()
		spoil(p)
		wantError(t, p.Check(r), want)
	}
}

func TestBind(t *testing.T) {
	input := fields(t, "a int", "Email string")
	for _, c := range []struct {
		property Property
		given    any
		want     *Value
		err      string
	}{
		{Property{Type: PropertyFloat}, int64(3), &Value{Float: 3}, ""},
		{Property{Type: PropertyColumns}, []any{"email", "A"}, &Value{Texts: []string{"Email", "a"}, Columns: []int{1, 0}}, ""},
		{Property{Type: PropertyColumn, Default: &Value{Texts: []string{"EMAIL"}}}, nil, &Value{Texts: []string{"Email"}, Columns: []int{1}}, ""},
		{Property{Type: PropertyString}, nil, nil, ""},
		{Property{Type: PropertyString, Required: true}, nil, nil, "is required"},
		{Property{Type: PropertyInteger}, 1.5, nil, "must be of type integer"},
		{Property{Type: PropertyStrings}, []any{"a", 1}, nil, "list of strings"},
		{Property{Type: PropertyColumn}, "b", nil, `no column "b"`},
	} {
		got, err := c.property.Bind(c.given, input)
		if c.err != "" {
			wantError(t, err, c.err)
		} else if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %+v, %v", c.given, got, err)
		}
	}
}

func TestParseType(t *testing.T) {
	for in, want := range map[string]string{
		"LONG":                               "bigint",
		" map< string , numeric(10, 2) > ":   "map<string,decimal(10,2)>",
		"struct<a int, `b ``c`:array<void>>": "struct<a:int,`b ``c`:array<void>>",
		"struct<>":                           "struct<>",
	} {
		if got, err := ParseType(in); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v", in, got, err)
		}
	}
	for in, want := range map[string]string{
		"text": `expected a type at "text"`, "array<int": "expected ,", "map<int>": "takes 2 children", "int int": "expected the end",
		"decimal(2,3)": "is not a type", "struct<`a:int>": "closing `", strings.Repeat("array<", 99): "less nesting",
	} {
		_, err := ParseType(in)
		wantError(t, err, want)
	}
}

func FuzzDecode(f *testing.F) {
	all := goldens(f)
	for _, g := range all {
		f.Add(g.bytes)
	}
	request := &Request{Inputs: []Input{{Columns: fields(f, "a int", "b string")}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, g := range all {
			m := emptyLike(g.message)
			if Decode(data, m) != nil {
				continue
			}
			if module, ok := m.(*Module); ok && module.Check() != nil {
				continue
			}
			if plan, ok := m.(*Plan); ok && plan.Check(request) != nil {
				continue
			}
			again := emptyLike(m)
			if err := Decode(Encode(m), again); err != nil || !bytes.Equal(Encode(again), Encode(m)) {
				t.Fatalf("%+v came back as %+v, %v", m, again, err)
			}
		}
	})
}
