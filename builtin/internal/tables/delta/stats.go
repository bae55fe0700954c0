package delta

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// exactDoubleDigits is how many digits survive in a decimal bound that its writer passed through a double.
const exactDoubleDigits = 15

type fileStats struct {
	Rows  *int64                     `json:"numRecords"`
	Min   map[string]json.RawMessage `json:"minValues,omitempty"`
	Max   map[string]json.RawMessage `json:"maxValues,omitempty"`
	Nulls map[string]json.RawMessage `json:"nullCount"`
}

// formatStats returns a file's statistics. If one column has values but lacks a bound, delta-rs's PyArrow reader finds no
// row for a filter on it, unless no column has any. So the bounds are then only in the private text, for a tag.
func (s *shape) formatStats(file table.File) (public, private string) {
	if file.Rows < 0 {
		return "", ""
	}
	bounded := true
	stats := fileStats{&file.Rows, map[string]json.RawMessage{}, map[string]json.RawMessage{}, map[string]json.RawMessage{}}
	for i, f := range s.definition.Schema {
		if file.Stats == nil || f.Type.IsNested() || slices.Contains(s.definition.PartitionBy, f.Name) {
			continue
		}
		known, name := file.Stats(f.Name), s.storedName(i)
		if known.NullsKnown {
			stats.Nulls[name] = toJSON(known.Nulls)
		}
		low, high := formatBound(known.Min, false), formatBound(known.Max, true)
		// Readers disagree on where NaN sorts, so no bound is right for all.
		if low != nil && high != nil && (known.NoNaN || !f.Type.IsFloat()) {
			stats.Min[name], stats.Max[name] = low, high
		} else if f.Type.Kind != vec.Binary && known.Nulls < file.Rows {
			bounded = false
		}
	}
	if bounded {
		return string(toJSON(stats)), ""
	}
	return string(toJSON(fileStats{Rows: stats.Rows, Nulls: stats.Nulls})), string(toJSON(stats))
}

// formatBound returns nil for a bound that JSON, or some reader, cannot take.
func formatBound(bound *vec.Column, upper bool) json.RawMessage {
	if bound == nil || bound.Type.Kind == vec.Binary {
		return nil
	}
	t, value := bound.Type, bound.Value(0)
	if moment, layout, ok := asTime(t, value); ok {
		if t.Kind != vec.Date {
			if upper {
				moment = moment.Add(time.Millisecond - time.Microsecond)
			}
			if layout = "2006-01-02T15:04:05.000"; t.Kind == vec.Timestamp {
				layout += "Z"
			}
		}
		if !plainYear(moment) {
			return nil
		}
		return toJSON(moment.Format(layout))
	}
	switch v := value.(type) {
	case string:
		if !utf8.ValidString(v) {
			return nil
		}
		return toJSON(v)
	case float32:
		return formatFloat(float64(v))
	case float64:
		return formatFloat(v)
	}
	return json.RawMessage(datafile.PartitionText(t, value, time.UTC))
}

// formatFloat gives a float all the digits of its double, so that it is exact for a reader of either width.
func formatFloat(f float64) json.RawMessage {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil
	}
	text := strconv.AppendFloat(nil, f, 'g', -1, 64)
	if !strings.ContainsAny(string(text), ".e") {
		text = append(text, ".0"...)
	}
	return text
}

// countRows returns a file's numRecords, or -1. Writers put it first, which saves parsing the rest.
func countRows(stats string) int64 {
	if rest, ok := strings.CutPrefix(stats, `{"numRecords":`); ok {
		if rows, err := strconv.ParseUint(rest[:max(strings.IndexAny(rest, ",}"), 0)], 10, 63); err == nil {
			return int64(rows)
		}
	}
	var parsed struct{ NumRecords *int64 }
	if json.Unmarshal([]byte(stats), &parsed) != nil || parsed.NumRecords == nil {
		return -1
	}
	return max(*parsed.NumRecords, -1)
}

// statsOf serves table.File's Stats. What cannot be parsed is unknown.
func (s *shape) statsOf(file *add) func(column string) table.Stats {
	parse := sync.OnceValue(func() (stats fileStats) {
		if json.Unmarshal([]byte(cmp.Or(file.Tags[statsTag], file.Stats)), &stats) != nil {
			return fileStats{}
		}
		return stats
	})
	own := file.Tags[versionTag] == strconv.Itoa(storedVersion)
	return func(column string) (known table.Stats) {
		position, ok := s.positions[column]
		if !ok || s.definition.Schema[position].Type.IsNested() {
			return known
		}
		stats, name, t := parse(), s.storedName(position), s.definition.Schema[position].Type
		if nulls, err := strconv.ParseInt(string(stats.Nulls[name]), 10, 64); err == nil && nulls >= 0 {
			// Beside a deletion vector, a count says something only if it is none or all.
			if file.DeletionVector == nil || nulls == 0 || stats.Rows != nil && nulls == *stats.Rows {
				known.Nulls, known.NullsKnown = nulls, true
			}
		}
		// The digits of a float are not those of the double that it was widened to.
		if _, widened := s.root.Fields[position].Metadata["delta.typeChanges"]; widened && t.IsFloat() {
			return known
		}
		known.Min, known.Max = parseBound(t, stats.Min[name], own, false), parseBound(t, stats.Max[name], own, true)
		known.NoNaN = own && (known.Min != nil || known.Max != nil)
		return known
	}
}

func parseBound(t vec.Type, raw json.RawMessage, own, upper bool) *vec.Column {
	text := string(raw)
	if text == "" || text == "null" || t.Kind == vec.Binary || !own && t.Kind == vec.Decimal && t.Precision > exactDoubleDigits {
		return nil
	}
	if quoted := raw[0] == '"'; quoted && (t.IsFloat() || json.Unmarshal(raw, &text) != nil) || !quoted && t.Kind == vec.String {
		return nil
	}
	value, err := datafile.ParsePartition(t, text, time.UTC)
	if err != nil {
		return nil
	}
	if !own {
		value = loosen(t, value, upper)
	}
	return vec.Of(t, value)
}

// loosen makes a true bound of another writer's, which may have cut a string short or dropped microseconds.
func loosen(t vec.Type, value any, upper bool) any {
	const dropped = 999
	switch isTimestamp := t.Kind == vec.Timestamp || t.Kind == vec.TimestampNTZ; {
	case t.Kind == vec.String && upper:
		// Spark ends a cut string with one of these, though greater characters exist. No UTF-8 has the byte FF.
		return strings.TrimRight(value.(string), "\x7f\ufffd") + "\xff"
	case t.Kind == vec.String:
		return strings.TrimRight(value.(string), "\ufffd")
	case isTimestamp && upper:
		return min(value.(int64), math.MaxInt64-dropped) + dropped
	case isTimestamp:
		return max(value.(int64), math.MinInt64+dropped) - dropped
	}
	return value
}
