package datafile

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/builtin/internal/textual"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// NullPartition stands for NULL in a folder's name.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// MaxFolderBytes is the longest name that file systems allow.
const MaxFolderBytes = 255

// Escape spells a partition's name or value for a folder's name, as Hive does, and with what Windows forbids too.
func Escape(text string) string {
	var out []byte
	for i, c := range []byte(text) {
		atEnd := i == len(text)-1 && (c == ' ' || c == '.')
		if c < ' ' || c == 0x7f || atEnd || strings.IndexByte("\"#%'*/:=?\\{[]^<>|", c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// Unescape undoes Escape. A % that starts no escape stands for itself.
func Unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// PartitionText spells a partition value that is not NULL, as a cast to a string does. A timestamp is in the zone.
func PartitionText(t vec.Type, value any, zone *time.Location) string {
	switch t.Kind {
	case vec.String:
		return value.(string)
	case vec.Binary:
		return string(value.([]byte))
	case vec.Date:
		return string(textual.AppendDate(nil, value.(int32)))
	case vec.Timestamp:
		return string(textual.AppendTimestamp(nil, value.(int64), textual.NewZone(zone)))
	case vec.TimestampNTZ:
		return string(textual.AppendLocal(nil, value.(int64)))
	case vec.Float32:
		return string(textual.AppendFloat(nil, float64(value.(float32)), 32))
	case vec.Float64:
		return string(textual.AppendFloat(nil, value.(float64), 64))
	case vec.Decimal:
		if narrow, ok := value.(int64); ok {
			value = vec.Widen(narrow)
		}
		return string(value.(vec.Int128).AppendDecimal(nil, t.Scale))
	}
	return fmt.Sprint(value)
}

// ParsePartition undoes PartitionText. A timestamp without an offset is in the zone.
func ParsePartition(t vec.Type, text string, zone *time.Location) (value any, err error) {
	ok := true
	switch t.Kind {
	case vec.String:
		value = text
	case vec.Binary:
		value = []byte(text)
	case vec.Bool:
		value, ok = textual.ParseBool(text)
	case vec.Date:
		value, ok = textual.ParseDate(text)
	case vec.Timestamp:
		value, ok = (&textual.Timestamps{Zone: textual.NewZone(zone)}).Parse(text)
	case vec.TimestampNTZ:
		value, ok = (&textual.Timestamps{Zone: textual.NewZone(time.UTC)}).ParseLocal(text)
	case vec.Float32, vec.Float64:
		var f float64
		f, ok = textual.ParseFloat(text, 8*t.Width())
		if value = f; t.Kind == vec.Float32 {
			value = float32(f)
		}
	case vec.Decimal:
		var wide vec.Int128
		wide, ok = textual.ParseDecimal(text, t)
		if value = wide; !t.IsWide() {
			value, _ = wide.Int64()
		}
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		n, err := strconv.ParseInt(text, 10, 8*t.Width())
		value, ok = [...]any{int8(n), int16(n), int32(n), n}[t.Kind-vec.Int8], err == nil
	default:
		ok = false
	}
	if !ok {
		return nil, fmt.Errorf("the partition value %q is not a valid %s", text, t)
	}
	return value, nil
}

// Folder returns the Hive folders of a partition, each with a trailing slash, for a format whose log holds the values.
// Timestamps are in UTC, and a name that is too long is cut, so the folders may not tell partitions apart.
func (l Layout) Folder(partition []any) string {
	var folders strings.Builder
	for i, name := range l.Definition.PartitionBy {
		text := NullPartition
		if partition[i] != nil && partition[i] != "" {
			text = PartitionText(l.Definition.Schema[l.position(name)].Type, partition[i], time.UTC)
		}
		folder := Escape(name) + "=" + Escape(text)
		folders.WriteString(strings.ToValidUTF8(folder[:min(len(folder), MaxFolderBytes)], "") + "/")
	}
	return folders.String()
}

// Delete removes a file by its path from the table's folder, and the folders within the table that this leaves empty.
func Delete(ctx context.Context, place table.Place, file string) error {
	if err := place.Store.Delete(ctx, store.Join(place.Location, file)); err != nil {
		return err
	}
	for folder := path.Dir(file); folder != "." && folder != "/" && store.Scheme(place.Location) == ""; folder = path.Dir(folder) {
		if place.Store.Delete(ctx, store.Join(place.Location, folder)) != nil {
			break // it is not empty
		}
	}
	return nil
}
