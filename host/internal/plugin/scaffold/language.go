// Package scaffold writes new plugins, and builds them with their language's own tools.
package scaffold

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
)

// language is how the plugins of one language are started and built. Its files are in templates/NAME: see New.
type language struct {
	// name is the value of --lang, and title is for messages.
	name, title string
	// markers end the names of files that mark a folder as being in the language.
	markers []string
	// sdk returns the SDK's files, by their paths in a new plugin's folder.
	sdk func() (map[string][]byte, error)
	// program is looked for on PATH, and install says how to get it.
	program, install string
	// build writes the module to output, an absolute path. Command makes the program ready to run in the folder.
	// Without build, the folder itself is the plugin's code.
	build func(command func(args ...string) *exec.Cmd, output string) error
	// check stands in for build in a language that is not compiled.
	check func(ctx context.Context, dir string, messages io.Writer) error
}

// languages are in the order in which a folder is tried.
func languages() []language {
	return []language{
		goLanguage(),
		rustLanguage(),
		pythonLanguage(),
		cLanguage(),
	}
}

// Languages lists the values of --lang.
func Languages() (names []string) {
	for _, l := range languages() {
		names = append(names, l.name)
	}
	return names
}

func languageOf(dir string) (language, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return language{}, err
	}
	var titles []string
	for _, l := range languages() {
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return l.marks(entry.Name()) }) {
			return l, nil
		}
		titles = append(titles, l.title)
	}
	return language{}, diag.Errorf(diag.Span{}, "%s holds no plugin in %s", dir, strings.Join(titles, " or ")).
		WithHint("start one with: weft plugin new DIR --lang " + strings.Join(Languages(), "|"))
}

func (l language) marks(file string) bool {
	return slices.ContainsFunc(l.markers, func(marker string) bool { return strings.HasSuffix(file, marker) })
}

// filesOf returns the files of a tree, with a prefix before each path.
func filesOf(tree fs.FS, prefix string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[prefix+name], err = fs.ReadFile(tree, name)
		}
		return err
	})
}
