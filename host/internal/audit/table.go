package audit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/lake"
	"github.com/weft/weft/host/vec"
)

// Shape is what the trail follows of a table. Properties is nil, and Owner empty, for one that weft has not written.
type Shape struct {
	Name, Format, Location string
	Owner                  lake.Owner
	Properties             *lake.Properties
	Columns                vec.Schema
}

// ShapeOf returns that of a lake table, which must exist.
func ShapeOf(t *lake.Table) Shape {
	s := Shape{Name: t.Place.Name, Format: t.Format.Name, Location: t.Place.Location, Columns: t.Latest.Definition().Schema}
	if t.Record != nil {
		s.Owner, s.Properties = t.Record.Owner, &t.Record.Properties
	}
	return s
}

// State returns the table's fields.
func (s Shape) State() State {
	state := State{Name: s.Name, Domain: s.Owner.Domain}
	state.Set("format", s.Format)
	state.Set("location", s.Location)
	state.Set("owner", strings.Trim(s.Owner.Domain+"/"+s.Owner.Pipeline, "/"))
	for _, column := range s.Columns {
		state.Set("columns."+column.Name, column.Type.String())
	}
	if s.Properties != nil {
		// By way of their stored form, so that a new property is followed too.
		var properties map[string]any
		stored, _ := json.Marshal(s.Properties) // plain structs cannot fail
		decoder := json.NewDecoder(bytes.NewReader(stored))
		decoder.UseNumber()
		_ = decoder.Decode(&properties)
		state.setAll("", properties)
	}
	return state
}

func (s *State) setAll(prefix string, members map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		name := prefix + key
		if prefix == "csv." {
			name = prefix + snakeCase(key)
		}
		switch value := members[key].(type) {
		case nil:
		case map[string]any:
			s.setAll(name+".", value)
		case string:
			s.Set(name, value)
		default:
			text, _ := json.Marshal(value) // it came from JSON
			s.Set(name, string(text))
		}
	}
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, letter := range name {
		if i > 0 && 'A' <= letter && letter <= 'Z' {
			snake.WriteByte('_')
		}
		snake.WriteRune(letter)
	}
	return strings.ToLower(snake.String())
}
