package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z][0-9A-Za-z.-]*)?(\+[0-9A-Za-z.]+)?$`)

// zipEpoch is the earliest time that every kind of archive can hold.
var zipEpoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// release is what all the packages share.
type release struct {
	root, version string
	// time is that of every file in them.
	time time.Time
}

// describeRelease asks git for what it is not told. Sources without git need a version.
func describeRelease(root, version string) (release, error) {
	r := release{root: root, version: version, time: zipEpoch}
	if _, err := os.Stat(filepath.Join(root, "cmd", "weft")); err != nil {
		return r, fmt.Errorf("run this in the root of the repository: %w", err)
	}
	commit, noGit := r.git("log", "-1", "--no-show-signature", "--format=%ct %H")
	committed, hash, _ := strings.Cut(commit, " ")
	if text := cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), committed); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return r, fmt.Errorf("SOURCE_DATE_EPOCH is %q, not a number of seconds", text)
		}
		r.time = time.Unix(max(seconds, zipEpoch.Unix()), 0).UTC()
	}
	if version == "" {
		if noGit != nil {
			return r, fmt.Errorf("name the release, as in make dist VERSION=v1.2.0, since git cannot: %w", noGit)
		}
		if r.version, _ = r.git("describe", "--tags", "--exact-match", "--match", "v[0-9]*"); r.version == "" {
			r.version = fmt.Sprintf("v0.0.0-%s-%.12s", r.time.Format("20060102150405"), hash)
		}
		if changes, _ := r.git("status", "--porcelain"); changes != "" {
			r.version += "+dirty"
		}
	}
	if !versionPattern.MatchString(r.version) {
		return r, fmt.Errorf("%q is not a version such as v1.2.0 or v1.2.0-rc.1", r.version)
	}
	return r, nil
}

func (r release) git(args ...string) (string, error) {
	if _, err := os.Stat(filepath.Join(r.root, ".git")); err != nil {
		return "", err // a repository further up is another project's
	}
	return r.output(nil, "git", args...)
}

// goFor runs Go with the settings that shape a build fixed, whatever the environment says.
func (r release) goFor(p platform, args ...string) (string, error) {
	return r.output([]string{"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off"}, "go", args...)
}

func (r release) output(env []string, program string, args ...string) (string, error) {
	var messages bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stderr = r.root, append(os.Environ(), env...), &messages
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, args[0], err, bytes.TrimSpace(messages.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
