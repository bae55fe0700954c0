package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weft/weft/builtin/internal/parts"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/vec"
)

// planned is a file that several machines may read at several times, and that must stay as the run's plan found it.
type planned struct {
	file   File
	schema vec.Schema
	rows   int64
	open   func(ctx context.Context) (format.Dataset, error)
}

func (p *planned) Schema() vec.Schema { return p.schema }

func (p *planned) EstimateRows() int64 { return p.rows }

func (p *planned) changed() error {
	return fmt.Errorf("%s changed while it was read; have it written under a name that starts with . or _, and renamed when whole", p.file.Name)
}

func (p *planned) check(ctx context.Context) error {
	now, err := p.file.Store.Stat(ctx, p.file.Location)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was removed during the run, or its path does not mean the same on every machine of the cluster", p.file.Name)
	} else if err != nil {
		return err
	}
	then := p.file.Info
	// Object stores give times to the second here, and more finely in a listing.
	sameTime := now.Modified.Equal(then.Modified) || (store.Scheme(p.file.Location) != "" && now.Modified.Unix() == then.Modified.Unix())
	if now.Size != then.Size || !sameTime {
		return p.changed()
	}
	return nil
}

// CheckUnchanged is for a reader that is not weft's, and so does not check.
func (p *planned) CheckUnchanged(ctx context.Context, _ format.Request) error { return p.check(ctx) }

func (p *planned) unchanged(ctx context.Context) (format.Dataset, error) {
	if err := p.check(ctx); err != nil {
		return nil, err
	}
	dataset, err := p.open(ctx)
	if err == nil && !isSame(dataset.Schema(), p.schema) {
		return nil, p.changed()
	}
	return dataset, err
}

func (p *planned) Scan(ctx context.Context, request format.Request) (format.Scan, error) {
	dataset, err := p.unchanged(ctx)
	if err != nil {
		return nil, err
	}
	scan, err := dataset.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	return checkedScan{scan, func() error { return p.check(context.WithoutCancel(ctx)) }}, nil
}

type checkedScan struct {
	format.Scan
	check func() error
}

func (s checkedScan) Close() error { return errors.Join(s.Scan.Close(), s.check()) }

func (p *planned) Divide(ctx context.Context, request format.Request, size func(int64) int64) ([][]byte, error) {
	dataset, err := p.unchanged(ctx)
	if err != nil {
		return nil, err
	}
	return parts.Divide(ctx, dataset, request, size)
}

func (p *planned) Part(_ context.Context, part []byte) (format.Dataset, error) {
	some := *p
	some.open = func(ctx context.Context) (format.Dataset, error) {
		whole, err := p.open(ctx)
		if err != nil {
			return nil, err
		}
		return parts.Of(ctx, whole, part)
	}
	return &some, nil
}

func (p *planned) EachPlainParquet(ctx context.Context, request format.Request, visit parts.Visit) (bool, error) {
	dataset, err := p.unchanged(ctx)
	if files, ok := dataset.(parts.PlainParquet); ok && err == nil {
		return files.EachPlainParquet(ctx, request, visit)
	}
	return false, err
}
