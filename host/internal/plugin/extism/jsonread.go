package extism

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/vec"
)

// valueCost is the host's own memory for a value, charged so that empty objects meet the output limit too.
const valueCost = 8

// rowReader gathers the rows that a plugin gives as JSON. After an error it is of no use.
type rowReader struct {
	rows   *vec.Builder
	limits plugin.Limits
	room   int64
	ctx    context.Context
}

func newRowReader(schema vec.Schema, limits plugin.Limits) *rowReader {
	return &rowReader{rows: vec.NewBuilder(vec.StructOf(schema...)), limits: limits, room: int64(limits.Output)}
}

func (r *rowReader) finish() vec.Batch {
	rows := r.rows.Finish()
	batch := vec.Batch{Rows: rows.Len()}
	for i := range rows.Type.Fields {
		batch.Columns = append(batch.Columns, rows.Child(i))
	}
	return batch
}

// read takes one output: nothing or null for no row, an object for one, or an array of objects.
func (r *rowReader) read(ctx context.Context, output []byte) error {
	r.ctx = ctx
	if err := r.charge(len(output)); err != nil {
		return err
	}
	switch output = bytes.Trim(output, " \t\r\n"); {
	case len(output) == 0 || isNull(output):
		return nil
	case !utf8.Valid(output):
		return errors.New("its output is not valid UTF-8, which JSON must be")
	case !json.Valid(output):
		return fmt.Errorf("its output is not valid JSON: %w", json.Unmarshal(output, new(json.RawMessage)))
	case hasLoneSurrogate(output):
		return errors.New("its output is not valid JSON: a string has half of a surrogate pair")
	case output[0] == '[':
		return each(output, func(_ string, row []byte) error { return r.row(row) })
	}
	return r.row(output)
}

func (r *rowReader) row(text []byte) error {
	if text[0] != '{' {
		return fmt.Errorf("its output must be a JSON object or an array of them, but has %s", sortOf(text))
	}
	if err := r.value(r.rows, text); err != nil {
		return fmt.Errorf("in its output, %w", err)
	}
	return nil
}

func (r *rowReader) charge(cost int) error {
	if r.room -= int64(cost); r.room < 0 {
		return overOutput(r.limits)
	}
	return context.Cause(r.ctx)
}

func (r *rowReader) value(b *vec.Builder, text []byte) (err error) {
	t := b.Type()
	if err := r.charge(valueCost * (1 + len(t.Fields))); err != nil {
		return err
	}
	switch {
	case isNull(text):
		b.AppendNull()
		return nil
	case !t.IsNested():
		value, err := scalarOf(t, text)
		if err == nil {
			b.AppendValue(value)
		}
		return err
	case t.Kind == vec.Array && text[0] == '[':
		err = each(text, func(_ string, item []byte) error { return r.value(b.Child(0), item) })
	case t.Kind == vec.Struct && text[0] == '{':
		err = r.fields(b, text)
	case t.Kind == vec.Map && text[0] == '{':
		err = r.entries(b, text)
	default:
		return misfit(t, text)
	}
	if err == nil {
		b.EndRow()
	}
	return err
}

func (r *rowReader) fields(b *vec.Builder, text []byte) error {
	fields := b.Type().Fields
	given := make([]bool, len(fields))
	err := each(text, func(key string, value []byte) error {
		i := slices.IndexFunc(fields, func(f vec.Field) bool { return strings.EqualFold(f.Name, key) })
		if i < 0 {
			return nil
		}
		if given[i] {
			return fmt.Errorf("field %q is given twice", fields[i].Name)
		}
		given[i] = true
		if err := r.value(b.Child(i), value); err != nil {
			return fmt.Errorf("field %q: %w", fields[i].Name, err)
		}
		return nil
	})
	for i := range fields {
		if err == nil && !given[i] {
			err = r.value(b.Child(i), []byte("null"))
		}
	}
	return err
}

func (r *rowReader) entries(b *vec.Builder, text []byte) error {
	t, keys := b.Type().Key(), b.Child(0)
	seen := map[string]bool{}
	return each(text, func(key string, value []byte) error {
		var w jsonWriter
		if w.quote(key); (t.IsNested() || t.IsNumeric() || t.Kind == vec.Bool) && json.Valid([]byte(key)) {
			w.text = bytes.TrimSpace([]byte(key))
		}
		if isNull(w.text) {
			return errors.New("a map has a null key")
		}
		if err := r.value(keys, w.text); err != nil {
			return fmt.Errorf("a map's key: %w", err)
		}
		// Two spellings may be one key.
		if !t.IsNested() {
			parsed, _ := scalarOf(t, w.text)
			key = w.key(t, parsed)
		}
		if seen[key] {
			return errors.New("a map has a key twice")
		}
		seen[key] = true
		return r.value(b.Child(1), value)
	})
}

// each visits the items of a valid array, or the members of a valid object.
func each(text []byte, visit func(key string, value []byte) error) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err := decoder.Token()
	var value json.RawMessage
	for err == nil && decoder.More() {
		var key json.Token
		if text[0] == '{' {
			key, err = decoder.Token()
		}
		if err = errors.Join(err, decoder.Decode(&value)); err == nil {
			name, _ := key.(string)
			err = visit(name, value)
		}
	}
	return err
}

func isNull(text []byte) bool { return string(text) == "null" }

// hasLoneSurrogate finds, in valid JSON, the escapes that encoding/json would silently replace.
func hasLoneSurrogate(text []byte) bool {
	surrogate := func(second string) bool {
		return len(text) > 3 && text[0] == '\\' && text[1] == 'u' && text[2]|0x20 == 'd' && strings.IndexByte(second, text[3]|0x20) >= 0
	}
	for at := bytes.IndexByte(text, '\\'); at >= 0; at = bytes.IndexByte(text, '\\') {
		if text = text[at:]; surrogate("cdef") {
			return true
		}
		if surrogate("89ab") {
			if text = text[len(`\ud800`):]; !surrogate("cdef") {
				return true
			}
		}
		text = text[2:]
	}
	return false
}
