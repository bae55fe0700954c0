// Package bundle is what a task on a cluster is given, to make the client's plan again.
package bundle

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/plugin"
)

const (
	formatVersion = 1
	module        = "github.com/weft/weft"
)

// Bundle holds secrets.
type Bundle struct {
	Pipeline config.Portable
	Goal     Goal

	RunID                   string
	Now                     time.Time
	FullRefresh, NoOptimize bool
	// Workers is the client's number, by which sources are planned.
	Workers, BatchRows int

	Pins       map[string][]byte
	Extensions map[string]plugin.Portable
	// Staging is the location of the job's folder.
	Staging string
}

// Goal says which plan of a pipeline is meant.
type Goal struct {
	// Preview asks for up to Limit rows of Node, in place of the targets.
	Preview bool
	Node    string
	Limit   int64
	// Committed holds the labels of the targets that an earlier attempt has written.
	Committed []string
}

// Encode starts with a line that any version can read.
func (b *Bundle) Encode() ([]byte, error) {
	out := bytes.NewBufferString(build() + "\n")
	err := gob.NewEncoder(out).Encode(b)
	return out.Bytes(), err
}

// Decode refuses the bundle of another version, whose plans and values may differ.
func Decode(data []byte) (*Bundle, error) {
	client, rest, _ := bytes.Cut(data, []byte("\n"))
	if own := build(); string(client) != own {
		return nil, diag.Errorf(diag.Span{}, "the executors run %s, but the run was started by %.200s", own, client).
			WithHint("the cluster's worker_binary must be a build of the same version")
	}
	var b Bundle
	if err := gob.NewDecoder(bytes.NewReader(rest)).Decode(&b); err != nil {
		return nil, fmt.Errorf("the plan that reached the executor is damaged: %w", err)
	}
	return &b, nil
}

// release is set by the linker in the builds of "make dist", for which Go records no version.
var release string

// build names this program's version and, if it embeds weft, that one's. It is the same on every platform.
func build() string {
	name := "weft"
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Path != module {
			name = info.Main.Path
		}
		name += " " + cmp.Or(release, info.Main.Version)
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				name += " with weft " + dependency.Version
			}
		}
	}
	return fmt.Sprintf("%s (bundle format %d)", name, formatVersion)
}
