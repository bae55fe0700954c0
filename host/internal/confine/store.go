package confine

import (
	"context"
	"slices"
	"strings"

	"github.com/weft/weft/host/store"
)

// Store returns a store that refuses what is out of bounds, whoever asks: a node, or a table's log.
func (b *Bounds) Store(inner store.Store) store.Store {
	if b == nil {
		return inner
	}
	return &guarded{inner, b.resolved()}
}

type guarded struct {
	inner  store.Store
	bounds *Bounds
}

// Unwrap tells what kind of store it is.
func (g *guarded) Unwrap() store.Store { return g.inner }

func (g *guarded) Open(ctx context.Context, location string) (store.File, error) {
	if err := g.bounds.check(location, Scan); err != nil {
		return nil, err
	}
	return g.inner.Open(ctx, location)
}

func (g *guarded) Stat(ctx context.Context, location string) (store.Info, error) {
	if err := g.bounds.check(location, Read); err != nil {
		return store.Info{}, err
	}
	return g.inner.Stat(ctx, location)
}

func (g *guarded) Create(ctx context.Context, location string, exclusive bool) (store.Writer, error) {
	if err := g.bounds.check(location, Write); err != nil {
		return nil, err
	}
	return g.inner.Create(ctx, location, exclusive)
}

func (g *guarded) Delete(ctx context.Context, location string) error {
	if err := g.bounds.check(location, Write); err != nil {
		return err
	}
	return g.inner.Delete(ctx, location)
}

func (g *guarded) Copy(ctx context.Context, from, to string) error {
	if err := g.bounds.check(from, Scan); err != nil {
		return err
	}
	if err := g.bounds.check(to, Write); err != nil {
		return err
	}
	return store.Copy(ctx, g.inner, from, to)
}

// List leaves out private folders, which hold no data. Any other folder that it may not enter is an error, so that no
// rows go missing unseen.
func (g *guarded) List(ctx context.Context, folder string, recursive bool) ([]store.Info, error) {
	if store.Scheme(folder) != "" {
		if err := g.bounds.check(folder, Read); err != nil {
			return nil, err
		}
		return g.inner.List(ctx, folder, recursive)
	}
	infos, err := g.list(ctx, folder, recursive, nil)
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Location, b.Location) })
	return infos, err
}

// list goes down by itself, since the store would follow any link.
func (g *guarded) list(ctx context.Context, folder string, recursive bool, above []string) (infos []store.Info, err error) {
	if err := g.bounds.check(folder, Read); err != nil {
		return nil, err
	}
	actual := Resolve(folder)
	if slices.Contains(above, actual) {
		return nil, nil
	}
	entries, err := g.inner.List(ctx, folder, false)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch {
		case entry.IsFolder && g.bounds.isPrivate(Resolve(entry.Location)):
		case entry.IsFolder && recursive:
			within, err := g.list(ctx, entry.Location, true, append(above, actual))
			if err != nil {
				return nil, err
			}
			infos = append(infos, within...)
		default:
			infos = append(infos, entry)
		}
	}
	return infos, nil
}
