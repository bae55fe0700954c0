package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

const (
	logFolder      = "_delta_log"
	sidecarFolder  = "_sidecars"
	versionDigits  = 20
	maxCommitBytes = 1 << 30
	parallelReads  = 8
)

// listing is what a log's folder holds.
type listing struct {
	// latest is -1 if there is no version.
	latest  int64
	commits map[int64]store.Info
	// checkpoints are the whole ones, oldest first.
	checkpoints []checkpoint
	// versioned is every file whose name starts with a version, oldest first.
	versioned []logFile
}

type logFile struct {
	store.Info
	version int64
}

type checkpoint struct {
	version int64
	parts   []string
}

func (t *Table) inLog(names ...string) string {
	return store.Join(store.Join(t.place.Location, logFolder), names...)
}

func (t *Table) commitLocation(version int64) string {
	return t.inLog(fmt.Sprintf("%020d.json", version))
}

// list does not start from _last_checkpoint, which may be stale, and would hide a gap in the log.
func (t *Table) list(ctx context.Context) (*listing, error) {
	infos, err := t.place.Store.List(ctx, store.Join(t.place.Location, logFolder), false)
	if err != nil {
		return nil, err
	}
	l := &listing{latest: -1, commits: map[int64]store.Info{}}
	parts := map[[2]int64][]string{}
	for _, info := range infos {
		digits, kind, _ := strings.Cut(path.Base(info.Location), ".")
		number, err := strconv.ParseUint(digits, 10, 62)
		if err != nil || len(digits) != versionDigits || info.IsFolder {
			continue
		}
		version := int64(number)
		l.versioned = append(l.versioned, logFile{info, version})
		if kind == "json" {
			l.commits[version], l.latest = info, max(l.latest, version)
			continue
		}
		count := checkpointParts(kind)
		if count == 0 || info.Size == 0 {
			continue
		}
		key := [2]int64{version, count}
		if parts[key] = append(parts[key], info.Location); int64(len(parts[key])) == count {
			l.checkpoints, l.latest = append(l.checkpoints, checkpoint{version, parts[key]}), max(l.latest, version)
			delete(parts, key)
		}
	}
	return l, nil
}

// checkpointParts returns how many files make the checkpoint whose name ends so, or 0 if it is none.
func checkpointParts(kind string) int64 {
	words := strings.Split(kind, ".")
	last := words[len(words)-1]
	switch {
	case words[0] != "checkpoint":
		return 0
	case len(words) == 2 && last == "parquet", len(words) == 3 && (last == "parquet" || last == "json"):
		return 1
	case len(words) == 4 && last == "parquet":
		count, _ := strconv.ParseInt(words[2], 10, 64)
		return count
	}
	return 0
}

// oldest returns the first version from which every later one can be rebuilt.
func (l *listing) oldest() int64 {
	first := l.latest + 1
	for l.commits[first-1].Location != "" {
		first--
	}
	if first == 0 {
		return 0
	}
	for _, c := range l.checkpoints {
		if c.version >= first-1 {
			return c.version
		}
	}
	return l.latest
}

// load rebuilds a version from the newest checkpoint that serves. A damaged one is passed over if the log allows.
func (t *Table) load(ctx context.Context, l *listing, version int64) (*state, error) {
	if l.latest < 0 {
		return nil, fmt.Errorf("%s: %w", t.place.Name, table.ErrNoTable)
	}
	if version == table.Latest {
		version = l.latest
	}
	if version < 0 || version > l.latest {
		return nil, fmt.Errorf("%s has no version %d: its latest is %d", t.place.Name, version, l.latest)
	}
	s := newState()
	var damage error
	for _, c := range slices.Backward(l.checkpoints) {
		if c.version > version {
			continue
		}
		actions, err := t.readCheckpoint(ctx, c)
		if err == nil {
			s.apply(c.version, actions)
			break
		}
		if damage == nil {
			damage = err
		}
	}
	err := t.eachCommit(ctx, s.version+1, version, s.apply)
	switch {
	case err != nil && damage != nil:
		return nil, damage
	case errors.Is(err, fs.ErrNotExist) && version < l.oldest():
		return nil, fmt.Errorf("%s no longer keeps version %d: its oldest is %d", t.place.Name, version, l.oldest())
	case err != nil:
		return nil, err
	case s.protocol == nil || s.metadata == nil:
		return nil, fmt.Errorf("%s: the Delta log has no protocol or no metaData action", t.place.Name)
	}
	return s, nil
}

// eachCommit visits commits in order. It reads them by name, since a listing may miss one that is being made.
func (t *Table) eachCommit(ctx context.Context, from, to int64, visit func(version int64, actions []action)) error {
	for ; from <= to; from += parallelReads {
		commits := make([][]action, min(parallelReads, to-from+1))
		var group errgroup.Group
		for i := range commits {
			group.Go(func() (err error) {
				commits[i], err = t.readActions(ctx, t.commitLocation(from+int64(i)))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, actions := range commits {
			visit(from+int64(i), actions)
		}
	}
	return nil
}

func (t *Table) readActions(ctx context.Context, location string) ([]action, error) {
	data, err := store.ReadFile(ctx, t.place.Store, location, maxCommitBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the Delta log of %s: %w", t.place.Name, err)
	}
	actions, err := decodeActions(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", location, err)
	}
	return actions, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
