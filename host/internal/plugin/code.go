package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	maxModuleSize  = 256 * mebibyte
	maxFolderSize  = 4096 * mebibyte
	maxFolderFiles = 100_000
)

// readCode returns the hash of a module or a folder, and a module's bytes.
func readCode(path string) (code []byte, hash string, err error) {
	if !isFolder(path) {
		code, err = readModule(path)
		return code, hashOf(code), err
	}
	sum := sha256.New()
	err = walkCode(path, func(name string, content []byte, _ fs.FileMode) error {
		_, err := fmt.Fprintf(sum, "%s %s\x00", hashOf(content), name)
		return err
	})
	return nil, hex.EncodeToString(sum.Sum(nil)), err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func readModule(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > int64(maxModuleSize):
		return nil, fmt.Errorf("%s is larger than %s, the limit for a module", path, maxModuleSize)
	}
	return os.ReadFile(path)
}

// walkCode visits the files of a folder that are pinned and copied, in order. A link could lead to anything, such as
// a secret of whoever adds the plugin, so it is refused.
func walkCode(dir string, visit func(name string, content []byte, mode fs.FileMode) error) error {
	var size Size
	files := 0
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil || name == ".":
			return err
		case isClutter(path) && entry.IsDir():
			return fs.SkipDir
		case isClutter(path) || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file, which a plugin's folder cannot hold", path)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size, files = size+Size(info.Size()), files+1; size > maxFolderSize || files > maxFolderFiles {
			return fmt.Errorf("%s holds more than %s or %d files, the limits for a plugin's folder", dir, maxFolderSize, maxFolderFiles)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return visit(name, content, 0o644|info.Mode()&0o111)
	})
}

// isClutter reports what is no part of a plugin: hidden files, bytecode and virtual environments. A folder of shared
// libraries that a wheel brings is hidden too, but is code.
func isClutter(path string) bool {
	name := filepath.Base(path)
	_, err := os.Stat(filepath.Join(path, "pyvenv.cfg"))
	return err == nil || name == "__pycache__" || name[0] == '.' && name != ".libs" && name != ".dylibs"
}

// CopyFolder copies the code in a folder, but for the folder of extensions, should that lie within it.
func CopyFolder(from, to, extensions string) error {
	inner, _ := relativeWithin(from, extensions)
	return walkCode(from, func(name string, content []byte, mode fs.FileMode) error {
		if _, inside := relativeWithin(inner, name); inside && inner != "" {
			return nil
		}
		path := filepath.Join(to, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, content, mode)
	})
}

// relativeWithin returns the way from a folder to a path that is the folder or lies in it.
func relativeWithin(dir, path string) (string, bool) {
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative, true
	}
	return "", false
}
