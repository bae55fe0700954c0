package jsons

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/builtin/internal/coerce"
	"github.com/weft/weft/builtin/internal/datepattern"
	"github.com/weft/weft/builtin/internal/kernel"
	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/vec"
)

// bindReading binds from_json and from_csv.
func bindReading(b *expr.Binding) (*expr.Expr, error) {
	if err := coerce.Arg(b, 0, vec.String); err != nil {
		return nil, err
	}
	t, err := schemaAt(b, 1)
	if err != nil {
		return nil, err
	}
	if isCSV(b) && !isFlatStruct(t) {
		return nil, b.Errorf(1, "the schema must be a struct without nested fields, not %s", t)
	}
	if !t.IsNested() || t.Contains(vec.Calendar) || hasKey(t, func(key vec.Type) bool { return key.Kind != vec.String }) {
		return nil, b.Errorf(1, "the schema must be a struct, an array or a map, with strings for keys and no calendar interval, not %s", t)
	}
	o, err := readOptions(b, 2)
	if err != nil {
		return nil, err
	}
	corrupt := slices.Index(t.Fields.Names(), o.corruptField)
	if corrupt >= 0 && (t.Kind != vec.Struct || t.Fields[corrupt].Type.Kind != vec.String) {
		return nil, b.Errorf(1, "the field %s must be a string", o.corruptField)
	}
	parsers, err := compileAll(o.patterns, datepattern.NewParser)
	if err != nil {
		return nil, err
	}
	call := b.Call(t, func(_ context.Context, args []*vec.Column, _ int) (*vec.Column, error) {
		r := reader{document: document{syntax: o.syntax}, csv: o.csv, parsers: parsers, times: textual.Timestamps{Zone: o.zone, Now: o.now}}
		return r.column(args[0], t, corrupt, o.failFast)
	})
	call.Total = !o.failFast
	return call, nil
}

func schemaAt(b *expr.Binding, i int) (vec.Type, error) {
	value, err := b.Constant(i)
	if err != nil {
		return vec.Type{}, err
	}
	schema, ok := value.(string)
	if !ok {
		return vec.Type{}, coerce.Mismatch(b, i, "a schema such as 'id INT, name STRING'")
	}
	if strings.HasPrefix(strings.TrimSpace(schema), "{") {
		t, err := parseJSONSchema(schema)
		if err != nil {
			return t, b.Errorf(i, "%w", err)
		}
		return t, nil
	}
	schema = remarks.ReplaceAllString(schema, "$1")
	if t, err := vec.ParseType(schema); err == nil {
		return t, nil
	}
	fields, err := vec.ParseSchema(schema)
	if err != nil {
		return vec.Type{}, b.Errorf(i, "%w", err)
	}
	return vec.StructOf(fields...), nil
}

// reader turns documents into values. One goroutine uses it.
type reader struct {
	document
	csv     *dialect
	parsers map[vec.Kind]*datepattern.Parser
	times   textual.Timestamps
	// damaged says that a part of the current document did not fit its type.
	damaged bool
	// found is a stack of the tokens that the fields of the open structs take, with 0 for none.
	found []int
}

func (r *reader) column(c *vec.Column, t vec.Type, corrupt int, failFast bool) (*vec.Column, error) {
	out, valid, sources, bad := vec.NewBuilder(t), c.Valid(), c.Strings(), vec.NoneValid(c.Len())
	for row := range c.Len() {
		if !valid.Has(row) || r.csv == nil && strings.Trim(sources.At(row), " \t\r\n") == "" {
			out.AppendNull()
			continue
		}
		if r.csv != nil {
			r.line(out, t, sources.At(row), corrupt)
		} else {
			r.root(out, t, sources.At(row))
		}
		if r.damaged {
			if failFast {
				return nil, fmt.Errorf("FAILFAST: cannot read %.80q as %s", sources.At(row), t)
			}
			bad.Set(row)
		}
	}
	result := out.Finish()
	if corrupt < 0 {
		return result, nil
	}
	fields := make([]*vec.Column, len(t.Fields))
	for i := range fields {
		fields[i] = result.Child(i)
	}
	fields[corrupt] = c.Flat().Masked(bad)
	return vec.NewStruct(t, c.Len(), result.Valid(), fields), nil
}

func (r *reader) root(out *vec.Builder, t vec.Type, source string) {
	r.damaged = false
	if r.parse(source) && r.tokens[0].kind != null {
		if t.Kind == vec.Array && t.Element().Kind == vec.Struct && r.tokens[0].kind == object {
			r.record(out.Child(0), t.Element(), 0)
			out.EndRow()
			return
		}
		if r.read(out, t, 0) {
			return
		}
	}
	if r.damaged = true; t.Kind != vec.Struct {
		out.AppendNull()
		return
	}
	for i := range t.Fields {
		out.Child(i).AppendNull()
	}
	out.EndRow()
}

// read appends a token as a value of type t, or appends nothing and is false. Without a builder it only tries.
func (r *reader) read(out *vec.Builder, t vec.Type, at int) bool {
	switch k := r.tokens[at].kind; {
	case k == null:
		if out != nil {
			out.AppendNull()
		}
		return true
	case t.Kind == vec.Struct:
		if k == object && out != nil {
			r.record(out, t, at)
		}
		return k == object
	case t.Kind == vec.Array && k == array, t.Kind == vec.Map && k == object:
		return r.list(out, t, at)
	case t.Kind == vec.String:
		if out != nil && k == text {
			out.AppendString(r.tokens[at].text())
		} else if out != nil {
			out.AppendBytes(r.compact(nil, at))
		}
		return true
	case k == text:
		return r.fromText(out, t, r.tokens[at].text())
	case k == boolean:
		return put(out, r.tokens[at].raw == "true", t.Kind == vec.Bool)
	case k == integer || k == fraction:
		return fromNumber(out, t, r.tokens[at].raw)
	}
	return false
}

func (r *reader) list(out *vec.Builder, t vec.Type, at int) bool {
	last := len(t.Fields) - 1 // also how far a value is from its member's first token
	for member := range r.within(at) {
		if !r.read(nil, t.Element(), member+last) {
			return false
		}
	}
	if out != nil {
		for member := range r.within(at) {
			if t.Kind == vec.Map {
				out.Child(0).AppendString(r.tokens[member].text())
			}
			r.read(out.Child(last), t.Element(), member+last)
		}
		out.EndRow()
	}
	return true
}

func (r *reader) record(out *vec.Builder, t vec.Type, at int) {
	base := len(r.found)
	r.found = append(r.found, make([]int, len(t.Fields))...)
	for key := range r.within(at) {
		name := r.tokens[key].text()
		for i := range t.Fields {
			if t.Fields[i].Name != name {
				continue
			}
			if r.read(nil, t.Fields[i].Type, key+1) {
				r.found[base+i] = key + 1
			} else {
				r.damaged = true
			}
		}
	}
	for i, field := range t.Fields {
		if value := r.found[base+i]; value == 0 || !r.read(out.Child(i), field.Type, value) {
			out.Child(i).AppendNull()
		}
	}
	r.found = r.found[:base]
	out.EndRow()
}

func put[T vec.Fixed](out *vec.Builder, value T, ok bool) bool {
	if ok && out != nil {
		vec.Append(out, value)
	}
	return ok
}

func putInteger(out *vec.Builder, t vec.Type, v int64, ok bool) bool {
	least, greatest := kernel.Range(t)
	if t.Kind == vec.Int8 {
		greatest = 255 // Spark's parser takes an unsigned byte too
	}
	ok = ok && least <= v && v <= greatest
	switch t.Width() {
	case 1:
		return put(out, int8(v), ok)
	case 2:
		return put(out, int16(v), ok)
	case 4:
		return put(out, int32(v), ok)
	}
	return put(out, v, ok)
}

func fromNumber(out *vec.Builder, t vec.Type, s string) bool {
	switch {
	case t.IsInteger():
		v, err := strconv.ParseInt(s, 10, 64)
		return putInteger(out, t, v, err == nil)
	case t.Kind == vec.Timestamp:
		v, err := strconv.ParseInt(s, 10, 64)
		return put(out, v*textual.MicrosPerSecond, err == nil)
	case t.Kind == vec.Float32:
		v, ok := textual.ParseFloat(s, 32)
		return put(out, float32(v), ok)
	case t.Kind == vec.Float64:
		v, ok := textual.ParseFloat(s, 64)
		return put(out, v, ok)
	case t.Kind == vec.Decimal:
		v, ok := textual.ParseDecimal(s, t)
		if t.IsWide() {
			return put(out, v, ok)
		}
		return put(out, int64(v.Lo), ok)
	}
	return false
}

func (r *reader) fromText(out *vec.Builder, t vec.Type, s string) bool {
	var (
		v    int64
		days int32
		ok   bool
	)
	switch parser := r.parsers[t.Kind]; {
	case t.IsFloat():
		return r.nonNumbers && isNonNumber(s) && fromNumber(out, t, s)
	case t.Kind == vec.Decimal:
		return fromNumber(out, t, strings.ReplaceAll(s, ",", ""))
	case t.Kind == vec.Binary:
		data, err := base64.StdEncoding.DecodeString(s)
		if err == nil && out != nil {
			out.AppendBytes(data)
		}
		return err == nil
	case t.Kind == vec.Date:
		if parser != nil {
			days, ok = parser.ParseDate(s)
		} else {
			days, ok = textual.ParseDate(s)
		}
		v = int64(days)
	case t.Kind == vec.Timestamp && parser != nil:
		v, ok = parser.Parse(s, r.times.Zone)
	case t.Kind == vec.Timestamp:
		v, ok = r.times.Parse(s)
	case parser != nil:
		v, ok = parser.ParseLocal(s)
	case t.Kind == vec.TimestampNTZ:
		v, ok = r.times.ParseLocal(s)
	case t.IsInterval():
		v, ok = textual.ParseInterval(s, t)
	}
	return ok && putInteger(out, t, v, true)
}
