// Package confine keeps the pipelines that a server runs to the local files that it is meant to offer.
package confine

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/host/store"
)

// ErrRefused is the cause of every refusal.
var ErrRefused = errors.New("out of bounds")

// Refusal is why a location may not be used.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Is makes it an ErrRefused.
func (Refusal) Is(target error) bool { return target == ErrRefused }

// Use is what is done with a location.
type Use uint8

// The uses.
const (
	// Read is a look by weft itself, as at a folder or a pipeline's own file.
	Read Use = iota
	// Scan gives a file's content to a pipeline.
	Scan
	Write
)

// Bounds say which locations may be used. A nil Bounds allows all. Paths are absolute, and their links are followed at
// each check, since they may change while a server runs.
type Bounds struct {
	// Root is the workspace, and Allowed the files and folders that may be used beside it.
	Root    string
	Allowed []string
	// Private are refused wherever they lie.
	Private []string
	// Veto, if set, may refuse more. It is given URLs too, and local paths without their links.
	Veto func(location string, use Use) error
}

// Check returns why a location may not be used, or nil.
func (b *Bounds) Check(location string, use Use) error {
	if b == nil {
		return nil
	}
	return b.resolved().check(location, use)
}

// resolved returns the bounds without links.
func (b *Bounds) resolved() *Bounds {
	all := func(paths []string) (resolved []string) {
		for _, p := range paths {
			resolved = append(resolved, Resolve(p))
		}
		return resolved
	}
	return &Bounds{Root: Resolve(b.Root), Allowed: all(b.Allowed), Private: all(b.Private), Veto: b.Veto}
}

func (b *Bounds) check(location string, use Use) error {
	if store.Scheme(location) != "" {
		return b.veto(location, use)
	}
	// After a link, ".." means one folder to the system and another to code that cleans a path.
	for _, spelling := range slices.Compact([]string{strings.TrimSuffix(location, "/"), path.Clean(location)}) {
		actual := Resolve(spelling)
		switch {
		case b.isPrivate(actual):
			return Refusal(fmt.Sprintf("%s is private to the workspace: weft serve lets no pipeline use it", b.show(location)))
		case !Within(actual, b.Root) && !b.allows(actual):
			return b.outside(location)
		case use != Read && path.Ext(plainName(actual)) == ".toml":
			return Refusal(fmt.Sprintf("weft serve lets no pipeline read or write %s, since a .toml file may be a pipeline", b.show(location)))
		}
		if err := b.veto(actual, use); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bounds) veto(location string, use Use) error {
	if b.Veto == nil {
		return nil
	}
	return b.Veto(location, use)
}

func (b *Bounds) allows(actual string) bool {
	return slices.ContainsFunc(b.Allowed, func(allowed string) bool { return Within(actual, allowed) })
}

func (b *Bounds) outside(location string) error {
	how := "lies"
	if Within(path.Clean(location), b.Root) {
		how = "leads through a link to a place"
	}
	return Refusal(fmt.Sprintf("%s %s outside the workspace: to use it, start weft serve with --allow-path and its folder", b.show(location), how))
}

// isPrivate ignores letter case, as some file systems do.
func (b *Bounds) isPrivate(actual string) bool {
	folded := strings.ToLower(actual)
	if slices.ContainsFunc(b.Private, func(private string) bool { return Within(folded, strings.ToLower(private)) }) {
		return true
	}
	if Within(actual, b.Root) {
		folded = strings.ToLower(actual[len(strings.TrimSuffix(b.Root, "/")):])
		// Hidden entries at the top, such as .env, hold the settings of other tools.
		if strings.HasPrefix(folded, "/.") && !slices.ContainsFunc(b.Allowed, func(allowed string) bool {
			return Within(actual, allowed) && !Within(b.Root, allowed)
		}) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Split(folded, "/"), func(name string) bool {
		return slices.Contains([]string{".weft", ".git", "weft.toml"}, plainName(name))
	})
}

// plainName drops what Windows ignores at the end of a name.
func plainName(name string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.ToLower(name), "::$data"), ". ")
}

func (b *Bounds) show(location string) string {
	return strings.TrimPrefix(location, store.Join(b.Root, ""))
}

// Within reports whether a location is a folder, or lies in it.
func Within(location, folder string) bool {
	return strings.HasPrefix(store.Join(location, ""), store.Join(folder, ""))
}

// Resolve returns the place that a local path leads to, whether or not anything is there. A URL stays as it is.
func Resolve(location string) string {
	if store.Scheme(location) != "" {
		return location
	}
	links := 40 // about as many as a system follows
	return resolve(filepath.ToSlash(location), &links)
}

func resolve(location string, links *int) string {
	if actual, err := filepath.EvalSymlinks(location); err == nil {
		return filepath.ToSlash(actual)
	}
	folder, name := path.Split(strings.TrimRight(location, "/"))
	if folder == "" {
		return location
	}
	folder = resolve(folder, links)
	target, err := os.Readlink(path.Join(folder, name))
	switch {
	case err != nil || *links == 0:
		return path.Join(folder, name)
	case !filepath.IsAbs(target):
		target = store.Join(folder, target)
	}
	*links--
	return resolve(filepath.ToSlash(target), links)
}
