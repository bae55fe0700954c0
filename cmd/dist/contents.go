package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"
)

const (
	modulePath  = "github.com/weft/weft"
	mainPackage = "./cmd/weft"
	noticesFile = "THIRD_PARTY_NOTICES.txt"
)

// file is an entry of an archive.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func textFile(name string, data []byte) file { return file{name, 0o644, data} }

// under returns the files, moved into a folder.
func under(folder string, files []file) (moved []file) {
	for _, f := range files {
		moved = append(moved, file{path.Join(folder, f.name), f.mode, f.data})
	}
	return moved
}

// contents are what a platform's packages hold.
type contents struct {
	program           file
	docs, completions []file
}

func (r release) gather(p platform) (c contents, err error) {
	if c.docs, err = r.docs(); err != nil {
		return c, err
	}
	notices, err := r.notices(p)
	if err != nil {
		return c, err
	}
	c.docs = append(c.docs, textFile(noticesFile, notices))
	if c.completions, err = completions(); err != nil {
		return c, err
	}
	c.program, err = r.build(p)
	return c, err
}

func (r release) build(p platform) (file, error) {
	program := file{name: "weft", mode: 0o755}
	if p.os == "windows" {
		program.name += ".exe"
	}
	folder, err := os.MkdirTemp("", "weft-dist")
	if err != nil {
		return program, err
	}
	defer os.RemoveAll(folder)
	built := filepath.Join(folder, program.name)
	// The second name is how a worker on Spark knows a client of another release.
	link := fmt.Sprintf("-ldflags=-s -X main.release=%s -X %s/host/internal/spark/bundle.release=%[1]s", r.version, modulePath)
	_, err = r.goFor(p, "build", "-trimpath", "-buildvcs=false", link, "-o", built, mainPackage)
	if err == nil {
		program.data, err = os.ReadFile(built)
	}
	return program, err
}

func (r release) docs() (files []file, err error) {
	tree := os.DirFS(r.root)
	add := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name()[0] == '.' || path.Ext(name) == ".go" {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files = append(files, textFile(name, data))
		return err
	}
	err = errors.Join(fs.WalkDir(tree, "README.md", add), fs.WalkDir(tree, "docs", add))
	return files, err
}

// completions are the scripts that "weft completion" prints. They only call weft, so its name is all that they need,
// and a build for another platform need not be run.
func completions() ([]file, error) {
	var bash, zsh, fish, powerShell bytes.Buffer
	weft := &cobra.Command{Use: "weft"}
	err := errors.Join(
		weft.GenBashCompletionV2(&bash, true), weft.GenZshCompletion(&zsh),
		weft.GenFishCompletion(&fish, true), weft.GenPowerShellCompletionWithDesc(&powerShell),
	)
	return []file{
		textFile("weft.bash", bash.Bytes()), textFile("_weft", zsh.Bytes()),
		textFile("weft.fish", fish.Bytes()), textFile("weft.ps1", powerShell.Bytes()),
	}, err
}
