package delta

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/vec"
)

const secondsInDay = 24 * 60 * 60

// parsePartition reads a file's partition values. A timestamp without an offset is in the zone, as it is to Spark.
func (s *shape) parsePartition(texts map[string]*string, zone *time.Location) (values []any, err error) {
	values = make([]any, len(s.definition.PartitionBy))
	for i, name := range s.definition.PartitionBy {
		position := s.positions[name]
		text, found := texts[s.storedName(position)]
		if !found {
			text = findFolded(texts, s.storedName(position))
		}
		if text == nil || *text == "" {
			continue
		}
		if values[i], err = datafile.ParsePartition(s.definition.Schema[position].Type, *text, zone); err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	return values, nil
}

func findFolded(texts map[string]*string, name string) *string {
	for key, text := range texts {
		if strings.EqualFold(key, name) {
			return text
		}
	}
	return nil
}

func (s *shape) formatPartition(values []any) (map[string]*string, error) {
	if len(values) != len(s.definition.PartitionBy) {
		return nil, fmt.Errorf("a file has %d partition values for %d columns", len(values), len(s.definition.PartitionBy))
	}
	texts := make(map[string]*string, len(values))
	for i, name := range s.definition.PartitionBy {
		position := s.positions[name]
		if texts[s.storedName(position)] = nil; values[i] == nil {
			continue
		}
		text, err := partitionText(s.definition.Schema[position].Type, values[i])
		if err != nil {
			return nil, fmt.Errorf("partition column %q: %w", name, err)
		}
		texts[s.storedName(position)] = &text
	}
	return texts, nil
}

func partitionText(t vec.Type, value any) (string, error) {
	if moment, layout, ok := asTime(t, value); ok {
		if !plainYear(moment) {
			return "", fmt.Errorf("a Delta partition holds only the years 1 to 9999, not %d", moment.Year())
		}
		return moment.Format(layout), nil
	}
	switch text := datafile.PartitionText(t, value, time.UTC); {
	case text == "":
		return "", errors.New("a Delta table reads an empty string in a partition as NULL; replace it first, as with nullif(column, '')")
	case !utf8.ValidString(text):
		return "", fmt.Errorf("the value %q is not UTF-8", text)
	default:
		return text, nil
	}
}

// asTime returns a date or a timestamp in UTC, with the layout that it has as a partition value.
func asTime(t vec.Type, value any) (moment time.Time, layout string, ok bool) {
	switch t.Kind {
	case vec.Date:
		return time.Unix(int64(value.(int32))*secondsInDay, 0).UTC(), time.DateOnly, true
	case vec.Timestamp:
		return time.UnixMicro(value.(int64)).UTC(), "2006-01-02T15:04:05.000000Z", true
	case vec.TimestampNTZ:
		return time.UnixMicro(value.(int64)).UTC(), "2006-01-02 15:04:05.000000", true
	}
	return time.Time{}, "", false
}

// plainYear reports whether every reader parses the time's year.
func plainYear(moment time.Time) bool { return moment.Year() >= 1 && moment.Year() <= 9999 }
