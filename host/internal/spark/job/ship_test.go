package job

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestBuildsOfOneSizeAndTimeAreShippedApart(t *testing.T) {
	file, names := filepath.Join(t.TempDir(), "weft"), map[string]bool{}
	for _, content := range []string{"old", "new", "new"} {
		written := errors.Join(os.WriteFile(file, []byte(content), 0o600), os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)))
		name, err := shippedName(file)
		if err = errors.Join(written, err); err != nil {
			t.Fatal(err)
		}
		names[name] = true
	}
	if len(names) != 2 {
		t.Errorf("two builds have the names %v", names)
	}
}
