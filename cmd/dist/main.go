// Command dist builds a release of weft: an archive for each platform, Debian packages, and their checksums. The same
// sources and version of Go give the same bytes. Run it from the root of the repository, as "make dist" does.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	checksumsFile = "SHA256SUMS"
	allPlatforms  = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64"
)

func main() {
	platforms := flag.String("platforms", "", "what to build for, among: "+allPlatforms+" (default: all)")
	version := flag.String("version", "", "the release, such as v1.2.0 (default: from the commit's tag, or else its time and hash)")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	if err := run(".", *out, *version, *platforms); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(root, out, version, platformList string) error {
	platforms, err := parsePlatforms(platformList)
	if err != nil {
		return err
	}
	r, err := describeRelease(root, version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	sums := map[string][sha256.Size]byte{}
	for _, p := range platforms {
		fmt.Fprintf(os.Stderr, "building weft %s for %s\n", r.version, p)
		contents, err := r.gather(p)
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		for name, write := range r.packages(p, contents) {
			var data bytes.Buffer
			if err := write(&data); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if err := os.WriteFile(filepath.Join(out, name), data.Bytes(), 0o644); err != nil {
				return err
			}
			sums[name] = sha256.Sum256(data.Bytes())
		}
	}
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		list = fmt.Appendf(list, "%x  %s\n", sums[name], name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, checksumsFile), list, 0o644)
}

// packages returns a function that writes each of a platform's files, by name.
func (r release) packages(p platform, c contents) map[string]func(io.Writer) error {
	folder := fmt.Sprintf("weft_%s_%s_%s", strings.TrimPrefix(r.version, "v"), p.os, p.arch)
	files := under(folder, slices.Concat([]file{c.program}, c.docs, under("completions", c.completions)))
	if p.os == "windows" {
		return map[string]func(io.Writer) error{folder + ".zip": func(w io.Writer) error { return writeZip(w, files, r.time) }}
	}
	packages := map[string]func(io.Writer) error{folder + ".tar.gz": func(w io.Writer) error { return writeTarGz(w, files, r.time) }}
	if p.os == "linux" {
		name := fmt.Sprintf("weft_%s_%s.deb", strings.TrimPrefix(r.version, "v"), p.arch)
		packages[name] = func(w io.Writer) error { return r.writeDeb(w, p, c) }
	}
	return packages
}

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func parsePlatforms(list string) (platforms []platform, err error) {
	known, names := strings.Fields(allPlatforms), strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown platform %q: choose among %s", name, allPlatforms)
		}
		system, arch, _ := strings.Cut(name, "/")
		if p := (platform{system, arch}); !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	return platforms, nil
}
