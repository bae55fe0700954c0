package console

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// webSources lists what the assets are built from, as web/build.js does.
func webSources(t *testing.T) (names []string, contents map[string][]byte) {
	t.Helper()
	web, contents := os.DirFS("web"), map[string][]byte{}
	for _, root := range []string{"build.js", "package-lock.json", "tsconfig.json", "public", "src"} {
		err := fs.WalkDir(web, root, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, "/.") {
				names = append(names, name)
				contents[name], err = fs.ReadFile(web, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(names)
	return names, contents
}

func TestAssetsAreBuiltFromTheSources(t *testing.T) {
	names, contents := webSources(t)
	hash := sha256.New()
	for _, name := range names {
		hash.Write(fmt.Appendf(nil, "%s\x00%s\x00", name, bytes.ReplaceAll(contents[name], []byte("\r\n"), []byte("\n"))))
	}
	stamp, err := assets.ReadFile("assets/sources.sha256")
	if err != nil || strings.TrimSpace(string(stamp)) != fmt.Sprintf("%x", hash.Sum(nil)) {
		t.Fatalf("the assets were not built from the present sources: run make console (%v)", err)
	}
}

func TestAssetsNameTheirLibraries(t *testing.T) {
	licenses, err := assets.ReadFile("assets/licenses.txt")
	for _, library := range []string{"preact", "@dagrejs/dagre", "@codemirror/view"} {
		if !bytes.Contains(licenses, []byte("\n"+library+" ")) {
			t.Errorf("licenses.txt lacks %s (%v)", library, err)
		}
	}
}

func TestPagesNeverParseTextAsMarkup(t *testing.T) {
	parses := regexp.MustCompile(`(?i)(inner|outer|insertAdjacent)HTML|document\.write|DOMParser`)
	names, contents := webSources(t)
	for _, name := range names {
		if found := parses.Find(contents[name]); found != nil {
			t.Errorf("web/%s uses %s", name, found)
		}
	}
}
