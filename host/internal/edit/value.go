package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/plan"
)

const maxDepth = 64

// A value is a string, bool, int64, float64, verbatim, []any or Object.
type (
	// Object is a table, with its keys in order.
	Object []Member
	// Member is one key of an Object.
	Member struct {
		Key   string
		Value any
	}
	// verbatim is a date, a time or a float that JSON has no form for, as it is written.
	verbatim string
)

// ValueOf returns a value of a parsed file without its places.
func ValueOf(v plan.Value) any {
	switch data := v.Data.(type) {
	case diag.Text:
		return data.Value
	case bool, int64:
		return data
	case float64:
		if !math.IsNaN(data) && !math.IsInf(data, 0) {
			return data
		}
	case plan.List:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = ValueOf(item)
		}
		return list
	case plan.Members:
		object := make(Object, len(data))
		for i, member := range data {
			object[i] = Member{member.Key, ValueOf(member)}
		}
		return object
	}
	return verbatim(v.Span.Source.Text[v.Span.Start:v.Span.End])
}

// MarshalJSON keeps the order of the keys.
func (o Object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, member := range o {
		key, _ := json.Marshal(member.Key) // any string can be
		value, err := json.Marshal(member.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, key...), ':'), value...)
	}
	return append(out, '}'), nil
}

// FromJSON reads a value. A number without a point or an exponent is an integer.
func FromJSON(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, errors.New("it is missing")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readJSON(decoder, 0)
}

func readJSON(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case nil:
		return nil, errors.New("TOML has no null: remove the key instead")
	case json.Number:
		return readNumber(string(token))
	case json.Delim:
		if depth >= maxDepth {
			return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
		return readNested(decoder, token == '{', depth+1)
	}
	return token, nil
}

func readNumber(text string) (number any, err error) {
	if strings.ContainsAny(text, ".eE") {
		number, err = strconv.ParseFloat(text, 64)
	} else {
		number, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("the number %.40s is too large for TOML", text)
	}
	return number, nil
}

func readNested(decoder *json.Decoder, isObject bool, depth int) (any, error) {
	list, object, seen := []any{}, Object{}, map[any]bool{}
	for decoder.More() {
		item, err := readJSON(decoder, depth)
		if err != nil {
			return nil, err
		} else if !isObject {
			list = append(list, item)
			continue
		} else if seen[item] {
			return nil, fmt.Errorf("the key %q is given twice", item)
		}
		value, err := readJSON(decoder, depth)
		if err != nil {
			return nil, err
		}
		key, _ := item.(string)
		object, seen[item] = append(object, Member{key, value}), true
	}
	if _, err := decoder.Token(); err != nil || !isObject {
		return list, err
	}
	return object, nil
}

func (o Object) index(key any) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Key == key })
}

// lookUp returns the value at a path, or nil.
func lookUp(v any, path ...any) any {
	for _, step := range path {
		object, _ := v.(Object)
		list, _ := v.([]any)
		if position, ok := step.(int); ok && position >= 0 && position < len(list) {
			v = list[position]
		} else if i := object.index(step); i >= 0 {
			v = object[i].Value
		} else {
			return nil
		}
	}
	return v
}

// with returns v with a value at a path whose parent exists. The value nil removes what is there.
func with(v any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	value = with(lookUp(v, path[0]), path[1:], value)
	if list, isList := v.([]any); isList {
		position, _ := path[0].(int)
		return replaced(list, position, value, value != nil)
	}
	object, _ := v.(Object)
	key, _ := path[0].(string)
	position := object.index(key)
	if position < 0 {
		position = len(object)
	}
	return replaced(object, position, Member{key, value}, value != nil)
}

func replaced[S ~[]T, T any](items S, position int, item T, keep bool) S {
	out := append(S{}, items[:position]...)
	if keep {
		out = append(out, item)
	}
	return append(out, items[min(position+1, len(items)):]...)
}

// same compares values, but not the order of keys.
func same(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case Object:
		b, ok := b.(Object)
		if !ok || len(a) != len(b) {
			return false
		}
		values := make(map[string]any, len(b))
		for _, member := range b {
			values[member.Key] = member.Value
		}
		return !slices.ContainsFunc(a, func(m Member) bool { return !same(m.Value, values[m.Key]) })
	}
	return a == b
}

// restored undoes what a trip through JavaScript does to the parts of a value that nobody changed: a date turns into
// text, 1.0 into 1, and a long integer is rounded.
func restored(value, old any, nested bool) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = restored(item, lookUp(old, i), true)
		}
		return list
	case Object:
		object := make(Object, len(value))
		for i, member := range value {
			object[i] = Member{member.Key, restored(member.Value, lookUp(old, member.Key), true)}
		}
		return object
	case string:
		if old == verbatim(value) {
			return old
		}
	case int64:
		if whole, ok := old.(int64); nested && (old == float64(value) || ok && isRounded(value, whole)) {
			return old
		}
	}
	return value
}

// isRounded reports whether JavaScript prints an integer as another.
func isRounded(printed, exact int64) bool {
	return strconv.FormatInt(printed, 10) == strconv.FormatFloat(float64(exact), 'f', -1, 64)
}

func isEmpty(v any) bool { return same(v, Object{}) || same(v, []any{}) }
