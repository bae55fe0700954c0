package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// consoleNotices is written by "make console", for the JavaScript that it bundles.
const consoleNotices = "host/console/assets/licenses.txt"

const noticesHeading = `weft includes the software and data below. Each part is under the terms that follow its name.
The source of a Go module is at the address that names it, and "go mod download NAME@VERSION" fetches it.
`

var noticeName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice|patents)([-_.].*)?$|[-_]licen[cs]e$`)

// notices returns the licences of everything that a platform's build links or embeds.
func (r release) notices(p platform) ([]byte, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	listed, err := r.goFor(p, "list", "-deps", "-buildvcs=false", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	// A package may lie under a licence of its own, in any folder up to its module's.
	roots, folders := map[string]string{}, map[string][]string{}
	for line := range strings.Lines(listed) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if len(fields) != 3 {
			continue
		}
		module := fields[0]
		roots[module] = fields[1]
		for folder := fields[2]; len(folder) >= len(roots[module]); folder = filepath.Dir(folder) {
			folders[module] = append(folders[module], folder)
		}
	}
	text := bytes.NewBufferString(noticesHeading)
	if err := r.addGoNotice(text, p); err != nil {
		return nil, err
	}
	for _, module := range slices.Sorted(maps.Keys(roots)) {
		if err := addModuleNotices(text, module, roots[module], folders[module]); err != nil {
			return nil, err
		}
	}
	err = errors.Join(
		addNotice(text, "The console's JavaScript libraries", filepath.Join(r.root, consoleNotices)),
		addNotice(text, "Time zone data", filepath.Join(r.root, "cmd", "dist", "data-notices.txt")),
	)
	return text.Bytes(), err
}

func (r release) addGoNotice(text *bytes.Buffer, p platform) error {
	root, err := r.goFor(p, "env", "GOROOT")
	if err != nil {
		return err
	}
	const title = "The Go runtime and standard library"
	if err = addNotice(text, title, filepath.Join(root, "LICENSE")); errors.Is(err, fs.ErrNotExist) {
		// Some systems package Go without the file. Its authors' modules carry the same one.
		if root, err = r.goFor(p, "list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys"); err == nil {
			err = addNotice(text, title, filepath.Join(root, "LICENSE"))
		}
	}
	return err
}

func addModuleNotices(text *bytes.Buffer, module, root string, folders []string) error {
	before := text.Len()
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			if err := addNotice(text, module+": "+filepath.ToSlash(path[len(root)+1:]), path); err != nil {
				return err
			}
		}
	}
	if text.Len() == before {
		return fmt.Errorf("%s has no licence file, so it cannot be shipped", module)
	}
	return nil
}

func addNotice(text *bytes.Buffer, title, path string) error {
	terms, err := os.ReadFile(path)
	if err == nil {
		rule := strings.Repeat("=", 80)
		fmt.Fprintf(text, "\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, title, bytes.TrimRight(terms, "\r\n"))
	}
	return err
}
