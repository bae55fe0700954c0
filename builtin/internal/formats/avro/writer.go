package avro

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

// A block ends with the row that takes it past blockBytes.
const blockBytes = 256 << 10

type writer struct {
	out    io.Writer
	schema vec.Schema
	codec  codec
	sync   [syncBytes]byte
	// header is nil once it is written.
	header  []byte
	packers sync.Pool
}

// packer is one goroutine's memory.
type packer struct {
	compress            transform
	plain, packed, done []byte
}

func create(out io.Writer, schema vec.Schema, options format.WriteOptions) (format.Writer, error) {
	name := strings.ToLower(options.Compression)
	name = cmp.Or(map[string]string{"": "deflate", "gzip": "deflate", "none": "null", "uncompressed": "null", "zstd": "zstandard"}[name], name)
	codec, known := codecNamed(name)
	if !known {
		return nil, &format.OptionError{Key: "compression", Err: fmt.Errorf("avro has no compression %q: use deflate, snappy, zstd, bzip2, xz or none", options.Compression)}
	}
	if len(schema) == 0 {
		return nil, errors.New("an Avro file needs at least one column")
	}
	record, err := new(speller).record(schema, "")
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(record)
	if err == nil {
		_, err = parseSchema(string(text)) // what is written must be within the limits of reading
	}
	if err != nil {
		return nil, fmt.Errorf("the Avro file cannot be written: %w", err)
	}
	w := &writer{out: out, schema: schema, codec: codec, header: binary.AppendVarint([]byte(magic), 2)}
	_, _ = rand.Read(w.sync[:]) // it never fails
	for _, item := range []string{"avro.schema", string(text), "avro.codec", name} {
		w.header = appendBytes(w.header, []byte(item))
	}
	w.header = append(append(w.header, 0), w.sync[:]...)
	return w, nil
}

func (w *writer) ChunkRows() int { return 4 * vec.DefaultBatchRows }

func (w *writer) Encode(batches []vec.Batch) (add func() error, err error) {
	p, _ := w.packers.Get().(*packer)
	if p == nil {
		p = &packer{compress: w.codec.compressor()}
	}
	p.done = p.done[:0]
	rows := 0
	for _, batch := range batches {
		fields := make([]encoder, len(w.schema))
		for i, c := range batch.Columns {
			if fields[i], err = encode(w.schema[i].Type, c); err != nil {
				return nil, fmt.Errorf("column %s: %w", vec.QuoteName(w.schema[i].Name), err)
			}
		}
		for row := range batch.Rows {
			for _, field := range fields {
				p.plain = field(p.plain, row)
			}
			if rows++; len(p.plain) >= blockBytes {
				if err := w.endBlock(p, rows); err != nil {
					return nil, err
				}
				rows = 0
			}
		}
	}
	if err := w.endBlock(p, rows); err != nil {
		return nil, err
	}
	return func() error {
		defer w.packers.Put(p)
		return w.write(p.done)
	}, nil
}

func (w *writer) endBlock(p *packer, rows int) (err error) {
	if rows == 0 {
		return nil
	}
	if p.packed, err = p.compress(p.packed[:0], p.plain); err != nil {
		return err
	}
	if max(len(p.plain), len(p.packed)) > maxBlockBytes {
		return fmt.Errorf("a row cannot be written as Avro: %w", errTooLarge)
	}
	p.done = append(appendBytes(binary.AppendVarint(p.done, int64(rows)), p.packed), w.sync[:]...)
	p.plain = p.plain[:0]
	return nil
}

func (w *writer) write(data []byte) error {
	if w.header != nil {
		data, w.header = append(w.header, data...), nil
	}
	_, err := w.out.Write(data)
	return err
}

func (w *writer) Close() error { return w.write(nil) }

type object = map[string]any

// speller makes the schema of a file, in which every value may be null.
type speller struct{ records int }

func isName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789") == ""
}

func (s *speller) record(schema vec.Schema, prefix string) (object, error) {
	s.records++
	name, fields, seen := fmt.Sprint("record", s.records), []object{}, map[string]bool{}
	for _, field := range schema {
		path := prefix + vec.QuoteName(field.Name)
		if !isName(field.Name) || seen[field.Name] {
			return nil, fmt.Errorf("column %s: names in Avro are distinct, of ASCII letters, digits and underscores, and do not start with a digit; rename it", path)
		}
		t, err := s.nullable(field.Type, path)
		if err != nil {
			return nil, err
		}
		seen[field.Name], fields = true, append(fields, object{"name": field.Name, "type": t, "default": nil})
	}
	return object{"type": "record", "name": name, "fields": fields}, nil
}

func (s *speller) nullable(t vec.Type, path string) (spelled any, err error) {
	var inner any
	switch t.Kind {
	case vec.Void:
		return []any{"null"}, nil
	case vec.Struct:
		spelled, err = s.record(t.Fields, path+".")
	case vec.Array:
		inner, err = s.nullable(t.Element(), path)
		spelled = object{"type": "array", "items": inner}
	case vec.Map:
		if t.Key().Kind != vec.String {
			return nil, fmt.Errorf("column %s: the keys of an Avro map are strings, not %s; cast them, or use map_entries", path, t.Key())
		}
		inner, err = s.nullable(t.Element(), path)
		spelled = object{"type": "map", "values": inner}
	case vec.Decimal:
		spelled = object{"type": "bytes", "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}
	case vec.Date:
		spelled = object{"type": "int", "logicalType": "date"}
	case vec.Timestamp:
		spelled = object{"type": "long", "logicalType": "timestamp-micros"}
	case vec.TimestampNTZ:
		spelled = object{"type": "long", "logicalType": "local-timestamp-micros"}
	case vec.YearMonth, vec.DayTime, vec.Calendar:
		return nil, fmt.Errorf("column %s: Avro has no type that holds an %s; cast it to a string or a number", path, t)
	default:
		spelled = map[vec.Kind]string{
			vec.Bool: "boolean", vec.Int8: "int", vec.Int16: "int", vec.Int32: "int", vec.Int64: "long",
			vec.Float32: "float", vec.Float64: "double", vec.String: "string", vec.Binary: "bytes",
		}[t.Kind]
	}
	return []any{"null", spelled}, err
}
