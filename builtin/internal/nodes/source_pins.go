package nodes

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/builtin/internal/files"
	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// pinOf is nil unless the plan is for a cluster.
func pinOf(b plan.Builder, key string) files.Pin {
	if !b.Pinning() {
		return nil
	}
	return func(find func() ([]byte, error)) ([]byte, error) { return b.Pin(key, find) }
}

// pinOfFiles keeps what some files were found to hold. Targets with different marks open different ones.
func pinOfFiles(b plan.Builder, some []files.File) files.Pin {
	if !b.Pinning() {
		return b.Recall(func() string { return inferenceKey(b.Options(), some) }, b.Options().Get("path"))
	}
	var names []byte
	for _, file := range some {
		names = append(append(names, file.Location...), 0)
	}
	return pinOf(b, fmt.Sprintf("the columns of the files %x", xxh3.Hash128(names).Bytes()))
}

// inferenceKey spells out what decides the columns of some files.
func inferenceKey(options plan.Value, some []files.File) string {
	var key strings.Builder
	var add func(v plan.Value)
	add = func(v plan.Value) {
		fmt.Fprintf(&key, "%q %q %t %t %d %d;", v.Key, v.String(), v.IsSet(), v.Bool(), v.Int(), len(v.Items()))
		for _, item := range v.Items() {
			add(item)
		}
	}
	for _, name := range []string{"path", "format", "schema", "types", "csv", "on_bad_row"} {
		add(options.Get(name))
	}
	for _, file := range some {
		fmt.Fprintf(&key, "%q %d %d;", file.Location, file.Info.Size, file.Info.Modified.UnixNano())
	}
	return key.String()
}

// findTable is readTable. On a cluster, only the tasks that read the table's rows read its log.
func findTable(b plan.Builder) (*tableRows, error) {
	if !b.Pinning() {
		return readTable(b)
	}
	type finding struct {
		IsTable       bool
		Version, Rows int64
		Schema        vec.Schema
	}
	read := sync.OnceValues(func() (*tableRows, error) { return readTable(b) })
	found, err := files.Pinned(pinOf(b, "the table"), func() (finding, error) {
		t, err := read()
		if t == nil {
			return finding{}, err
		}
		return finding{true, t.version, t.rows.EstimateRows(), t.rows.Schema()}, nil
	})
	if err != nil || !found.IsTable {
		return nil, err
	}
	return &tableRows{found.Version, &deferred{found.Schema, found.Rows, func() (format.Dataset, error) {
		t, err := read()
		if err != nil {
			return nil, err
		} else if t == nil || t.version != found.Version || !t.rows.Schema().Equal(found.Schema) {
			return nil, fmt.Errorf("%s: %w", tableKey(b).String(), parts.ErrForeign)
		}
		return t.rows, nil
	}}}, nil
}

// deferred is a dataset that is opened when its rows are wanted.
type deferred struct {
	schema vec.Schema
	rows   int64
	open   func() (format.Dataset, error)
}

func (d *deferred) Schema() vec.Schema { return d.schema }

func (d *deferred) EstimateRows() int64 { return d.rows }

func (d *deferred) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	rows, err := d.open()
	if err != nil {
		return nil, err
	}
	return rows.Scan(ctx, request)
}

func (d *deferred) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	rows, err := d.open()
	if err != nil {
		return nil, err
	}
	return parts.Divide(ctx, rows, request, size)
}

func (d *deferred) Part(ctx context.Context, part []byte) (format.Dataset, error) {
	rows, err := d.open()
	if err != nil {
		return nil, err
	}
	return parts.Of(ctx, rows, part)
}

func (d *deferred) EachPlainParquet(ctx context.Context, request format.Request, visit parts.Visit) (bool, error) {
	rows, err := d.open()
	if plain, ok := rows.(parts.PlainParquet); ok {
		return plain.EachPlainParquet(ctx, request, visit)
	}
	return false, err
}
