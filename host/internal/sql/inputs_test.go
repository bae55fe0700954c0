package sql_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host/vec"
)

// input is the rows that cases are evaluated on. It is read without any of weft's casts or formats, so that a fault
// in those cannot hide one in a function.
type input struct {
	schema vec.Schema
	batch  vec.Batch
}

// must returns a value that a test's own data is sure to give.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lines(path string) []string {
	return strings.FieldsFunc(string(must(os.ReadFile(path))), func(r rune) bool { return r == '\n' })
}

func loadInput(t testing.TB, name string) input {
	t.Helper()
	path := filepath.Join("testdata", "inputs", name)
	schema := must(vec.ParseSchema(strings.Join(lines(path+".schema"), ",")))
	record := vec.StructOf(schema...)
	rows := vec.NewBuilder(record)
	for _, line := range lines(path + ".jsonl") {
		decoder := json.NewDecoder(bytes.NewReader([]byte(line)))
		decoder.UseNumber()
		rows.AppendValue(valueOf(record, decoder))
	}
	all := rows.Finish()
	batch := vec.Batch{Rows: all.Len()}
	for i := range schema {
		batch.Columns = append(batch.Columns, all.Child(i))
	}
	return input{schema, batch}
}

// valueOf reads a JSON value in the form that vec.Of takes. A map keeps the order of its keys.
func valueOf(t vec.Type, decoder *json.Decoder) any {
	switch token := must(decoder.Token()).(type) {
	case json.Number:
		return scalarOf(t, string(token))
	case string:
		return scalarOf(t, token)
	case json.Delim:
	default:
		return token
	}
	items, entries := make([]any, 0), []vec.Entry{}
	if t.Kind == vec.Struct {
		items = make([]any, len(t.Fields))
	}
	for decoder.More() {
		switch t.Kind {
		case vec.Struct:
			name := must(decoder.Token())
			i := slices.IndexFunc(t.Fields, func(f vec.Field) bool { return f.Name == name })
			items[i] = valueOf(t.Fields[i].Type, decoder)
		case vec.Map:
			entries = append(entries, vec.Entry{Key: valueOf(t.Key(), decoder), Value: valueOf(t.Element(), decoder)})
		default:
			items = append(items, valueOf(t.Element(), decoder))
		}
	}
	if must(decoder.Token()); t.Kind == vec.Map {
		return entries
	}
	return items
}

func scalarOf(t vec.Type, text string) any {
	switch t.Kind {
	case vec.String:
		return text
	case vec.Binary:
		return must(base64.StdEncoding.DecodeString(text))
	case vec.Float32:
		return float32(must(strconv.ParseFloat(text, 32)))
	case vec.Float64:
		return must(strconv.ParseFloat(text, 64))
	case vec.Decimal:
		whole, fraction, _ := strings.Cut(text, ".")
		unscaled, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", t.Scale-len(fraction)), 10)
		if wide, _ := vec.Int128FromBig(unscaled); t.IsWide() {
			return wide
		}
		return unscaled.Int64()
	case vec.Date:
		return int(must(time.Parse(time.DateOnly, text)).Unix() / 86400)
	case vec.Timestamp, vec.TimestampNTZ:
		return must(time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z"))).UnixMicro()
	}
	return must(strconv.Atoi(text))
}
