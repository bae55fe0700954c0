//go:build !wasip1

package guest

import (
	"cmp"
	"io/fs"
	"os"
	"strings"
)

// Register makes a plugin the one that the module offers. Call it from an init function, since a
// module's main never runs. Outside WebAssembly it does nothing.
func Register(*Plugin) {}

func readFile(name string, buffer []byte) int {
	content, err := fs.ReadFile(os.DirFS(cmp.Or(os.Getenv("WEFT_FILES"), "testdata")), strings.TrimPrefix(name, "/data/"))
	if err != nil {
		return -1
	}
	copy(buffer, content)
	return len(content)
}
