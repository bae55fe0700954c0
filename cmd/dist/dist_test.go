package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const repository = "../.."

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// pack returns a platform's packages of a small stand-in for weft, by name.
func pack(t *testing.T, p platform, docs ...string) map[string][]byte {
	c := contents{program: file{"weft", 0o755, []byte("odd")}, completions: must(completions())(t)}
	for _, name := range docs {
		c.docs = append(c.docs, textFile(name, []byte(name)))
	}
	packed := map[string][]byte{}
	for name, write := range (release{version: "v1.2.0-rc.1", time: time.Unix(1e9, 0).UTC()}).packages(p, c) {
		var data bytes.Buffer
		if err := write(&data); err != nil {
			t.Fatal(err)
		}
		packed[name] = data.Bytes()
	}
	return packed
}

func TestATarFileHoldsNothingOfTheMachineThatMadeIt(t *testing.T) {
	const folder = "weft_1.2.0-rc.1_darwin_arm64"
	data := pack(t, platform{"darwin", "arm64"}, "docs/a.md", "README.md")[folder+".tar.gz"]
	if !bytes.Equal(data, pack(t, platform{"darwin", "arm64"}, "README.md", "docs/a.md")[folder+".tar.gz"]) {
		t.Error("the order in which files were found changed the archive")
	}
	var entries []string
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(data)))(t))
	for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
		if must(header, err)(t).ModTime.Unix() != 1e9 || header.Uid != 0 || header.Gid != 0 {
			t.Errorf("%+v", header)
		}
		entries = append(entries, header.FileInfo().Mode().String()+" "+strings.TrimPrefix(header.Name, folder))
	}
	want := []string{
		"drwxr-xr-x /", "-rw-r--r-- /README.md", "drwxr-xr-x /completions/", "-rw-r--r-- /completions/_weft",
		"-rw-r--r-- /completions/weft.bash", "-rw-r--r-- /completions/weft.fish", "-rw-r--r-- /completions/weft.ps1",
		"drwxr-xr-x /docs/", "-rw-r--r-- /docs/a.md", "-rwxr-xr-x /weft",
	}
	if !slices.Equal(entries, want) {
		t.Errorf("the entries are %q", entries)
	}
}

func TestWindowsGetsAZipFile(t *testing.T) {
	const folder = "weft_1.2.0-rc.1_windows_amd64"
	packed := pack(t, platform{"windows", "amd64"}, "docs/a.md")
	data := packed[folder+".zip"]
	archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))(t)
	if text := must(fs.ReadFile(archive, folder+"/docs/a.md"))(t); string(text) != "docs/a.md" || len(packed) != 1 {
		t.Errorf("read %q from one of %d packages", text, len(packed))
	}
}

func TestDebianVersions(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.0": "1.2.0", "v1.2.0-rc.1": "1.2.0~rc.1", "v0.0.0-20260131020000-0123456789ab+dirty": "0.0.0~20260131020000.0123456789ab+dirty",
	} {
		if got := debianVersion(version); got != want {
			t.Errorf("%s is %s, want %s", version, got, want)
		}
	}
}

func TestMistakesAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	withoutGit := t.TempDir()
	if err := os.MkdirAll(filepath.Join(withoutGit, "cmd", "weft"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ root, version, platforms, want string }{
		{repository, "v1.0.0", "linux/amd64,plan9/386", `unknown platform "plan9/386"`},
		{repository, "1.0 beta", "", "is not a version"},
		{".", "v1.0.0", "", "root of the repository"},
		{withoutGit, "", "", "VERSION="},
	} {
		out := filepath.Join(t.TempDir(), "dist")
		if err := run(c.root, out, c.version, c.platforms); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
		if _, err := os.Stat(out); err == nil {
			t.Errorf("%+v made the folder", c)
		}
	}
}

func TestNoticesCoverWhatIsLinked(t *testing.T) {
	notices := string(must(release{root: repository}.notices(platform{"linux", "amd64"}))(t))
	for _, part := range []string{"The Go runtime", "github.com/spf13/cobra v", ": NOTICE", ": s2/LICENSE", "preact", "IANA"} {
		if !strings.Contains(notices, part) {
			t.Errorf("the notices lack %q", part)
		}
	}
	if strings.Contains(notices, "pgregory.net/rapid") {
		t.Error("the notices name a module that only tests use")
	}
	empty := t.TempDir()
	if err := addModuleNotices(&bytes.Buffer{}, "example.com/m v1.0.0", empty, []string{empty}); err == nil {
		t.Error("a module without a licence passed")
	}
}
