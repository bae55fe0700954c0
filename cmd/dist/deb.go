package main

import (
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// dpkg warns of a package without a maintainer, so the project stands in for one.
const control = `Package: weft
Version: %s
Architecture: %s
Maintainer: weft (github.com/weft/weft)
Installed-Size: %d
Recommends: ca-certificates
Section: database
Priority: optional
Homepage: https://github.com/weft/weft
Description: runs data pipelines written in TOML
 weft is one static program that checks, previews, runs and schedules data
 pipelines, and serves a console for them.
`

// completionPaths are where Debian's shells look. PowerShell has no such place.
var completionPaths = map[string]string{
	"weft.bash": "usr/share/bash-completion/completions/weft",
	"_weft":     "usr/share/zsh/vendor-completions/_weft",
	"weft.fish": "usr/share/fish/vendor_completions.d/weft.fish",
}

// debianVersion spells a version so that dpkg, too, puts a pre-release before its release.
func debianVersion(version string) string {
	return strings.ReplaceAll(strings.Replace(strings.TrimPrefix(version, "v"), "-", "~", 1), "-", ".")
}

// writeDeb writes a package as deb(5) describes it: an ar archive of the format's version and two tar files.
func (r release) writeDeb(w io.Writer, p platform, c contents) error {
	files := slices.Concat(under("usr/bin", []file{c.program}), under("usr/share/doc/weft", c.docs))
	for _, script := range c.completions {
		if name, ok := completionPaths[script.name]; ok {
			files = append(files, textFile(name, script.data))
		}
	}
	var sums []byte
	kibibytes := 0
	for i, f := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.data), f.name) // for dpkg --verify
		kibibytes += (len(f.data) + 1023) / 1024
		files[i].name = "./" + f.name
	}
	about := []file{textFile("./control", fmt.Appendf(nil, control, debianVersion(r.version), p.arch, kibibytes)), textFile("./md5sums", sums)}
	var aboutTar, dataTar bytes.Buffer
	if err := errors.Join(writeTarGz(&aboutTar, about, r.time), writeTarGz(&dataTar, files, r.time)); err != nil {
		return err
	}
	archive := []byte("!<arch>\n")
	for _, member := range []file{
		textFile("debian-binary", []byte("2.0\n")), textFile("control.tar.gz", aboutTar.Bytes()), textFile("data.tar.gz", dataTar.Bytes()),
	} {
		archive = fmt.Appendf(archive, "%-16s%-12d0     0     100644  %-10d`\n", member.name, r.time.Unix(), len(member.data))
		if archive = append(archive, member.data...); len(archive)%2 == 1 {
			archive = append(archive, '\n')
		}
	}
	_, err := w.Write(archive)
	return err
}
