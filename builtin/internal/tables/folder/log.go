package folder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// No name under these folders has the extension of a data file, so that no glob finds one.
const (
	logFolder  = table.OwnFolder + "/log"
	dataFolder = table.OwnFolder + "/data"
	// hintFile holds the number of a recent checkpoint.
	hintFile         = logFolder + "/hint"
	commitSuffix     = ".commit"
	checkpointSuffix = ".checkpoint"

	checkpointEvery = 16
	maxLogBytes     = 1 << 30
)

var errDamaged = errors.New("the table's log is damaged")

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func (t *folder) logFile(version int64, suffix string) string {
	return t.at(fmt.Sprintf("%s/%020d%s", logFolder, version, suffix))
}

func numberOf(info store.Info) int64 {
	digits, _, _ := strings.Cut(path.Base(info.Location), ".")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return -1
	}
	return number
}

// listLog returns the log's files, oldest first.
func (t *folder) listLog(ctx context.Context) (commits, checkpoints []store.Info, err error) {
	infos, err := t.place.Store.List(ctx, t.at(logFolder), false)
	for _, info := range infos {
		switch info.Location {
		case t.logFile(numberOf(info), commitSuffix):
			commits = append(commits, info)
		case t.logFile(numberOf(info), checkpointSuffix):
			checkpoints = append(checkpoints, info)
		}
	}
	return commits, checkpoints, err
}

// read decodes a file of the log into a value that embeds the header.
func (t *folder) read(ctx context.Context, version int64, suffix string, into any, h *header) error {
	location := t.logFile(version, suffix)
	data, err := store.ReadFile(ctx, t.place.Store, location, maxLogBytes)
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(data, into); {
	case h.LogVersion > logVersion:
		return fmt.Errorf("%s has the log version %d, and this weft reads version %d", location, h.LogVersion, logVersion)
	case err != nil:
		return fmt.Errorf("%s: %w: %w", location, errDamaged, err)
	case h.LogVersion != logVersion || h.Version != version || h.Table == "":
		return fmt.Errorf("%s: %w", location, errDamaged)
	}
	return nil
}

// isSound reports whether every entry stays within the table's folder.
func isSound(entries []*entry) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool {
		return e == nil || !fs.ValidPath(e.Path) || !fs.ValidPath(e.Data) || strings.Contains(e.Data, "/")
	})
}

func (t *folder) readCommit(ctx context.Context, version int64) (*commit, error) {
	c := &commit{}
	err := t.read(ctx, version, commitSuffix, c, &c.header)
	if err == nil && !isSound(c.Add) {
		err = fmt.Errorf("%s: %w", t.logFile(version, commitSuffix), errDamaged)
	}
	return c, err
}

func (t *folder) readCheckpoint(ctx context.Context, version int64) (*state, error) {
	s := &state{}
	err := t.read(ctx, version, checkpointSuffix, s, &s.header)
	if err == nil && !isSound(s.Files) {
		err = fmt.Errorf("%s: %w", t.logFile(version, checkpointSuffix), errDamaged)
	}
	return s, err
}

func (t *folder) write(ctx context.Context, version int64, suffix string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if len(data) > maxLogBytes {
		return fmt.Errorf("a file of the log of %s would be larger than the limit of %d bytes", t.place.Name, maxLogBytes)
	}
	return store.WriteFile(ctx, t.place.Store, t.logFile(version, suffix), data, suffix == commitSuffix)
}

func (t *folder) checkpoint(ctx context.Context, s *state) error {
	if err := t.write(ctx, s.Version, checkpointSuffix, s); err != nil {
		return err
	}
	return store.WriteFile(ctx, t.place.Store, t.at(hintFile), strconv.AppendInt(nil, s.Version, 10), false)
}

func noState() *state { return &state{header: header{Version: -1}} }

// isKept reports whether the log still has the commit that made a state. A vacuum deletes commits oldest first, so it
// has then deleted no later one.
func (t *folder) isKept(ctx context.Context, s *state) (bool, error) {
	c, err := t.readCommit(ctx, s.Version)
	if isMissing(err) {
		return false, nil
	}
	return err == nil && c.Commit == s.Commit, err
}

// latest returns the newest state in the log. It lists the log only if no shorter way leads there.
func (t *folder) latest(ctx context.Context) (s *state, err error) {
	if s, err = t.follow(ctx); s == nil && err == nil {
		s, err = t.replay(ctx, table.Latest)
	}
	if err != nil {
		return nil, err
	}
	if t.format.Name != "" && s.Format != t.format.Name {
		return nil, fmt.Errorf("the table %s has the format %s, not %s", t.place.Name, s.Format, t.format.Name)
	}
	t.known.Store(s)
	return s, nil
}

// follow reads on from a known state or the hinted checkpoint. It returns nil if that is not sure to reach the latest.
func (t *folder) follow(ctx context.Context) (*state, error) {
	s := t.known.Load()
	if s == nil {
		const longestHint = 32
		hint, _ := store.ReadFile(ctx, t.place.Store, t.at(hintFile), longestHint) // without it, the log is listed
		version, err := strconv.ParseInt(string(hint), 10, 64)
		if err == nil {
			s, err = t.readCheckpoint(ctx, version)
		}
		if err != nil {
			return nil, nil //nolint:nilerr // the listing meets any lasting fault
		}
	}
	for {
		c, err := t.readCommit(ctx, s.Version+1)
		if isMissing(err) {
			break
		} else if err != nil || c.Table != s.Table {
			return nil, err
		}
		s = s.after(c)
	}
	if kept, err := t.isKept(ctx, s); !kept {
		return nil, err
	}
	return s, nil
}

// version returns an earlier state.
func (t *folder) version(ctx context.Context, version, latest int64) (*state, error) {
	if version < 0 || version > latest {
		return nil, fmt.Errorf("the table %s has no version %d: its latest is %d", t.place.Name, version, latest)
	}
	return t.replay(ctx, version)
}

// replay lists the log, and reads it from the nearest checkpoint. It starts again if a vacuum takes a file meanwhile.
func (t *folder) replay(ctx context.Context, version int64) (s *state, err error) {
	for range 3 {
		if s, err = t.replayOnce(ctx, version); !isMissing(err) {
			return s, err
		}
	}
	return nil, fmt.Errorf("%w: %s", errDamaged, err.Error())
}

func (t *folder) replayOnce(ctx context.Context, version int64) (*state, error) {
	commits, checkpoints, err := t.listLog(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(commits) == 0 && len(checkpoints) > 0:
		return nil, fmt.Errorf("%s: %w: it has no commit", t.at(logFolder), errDamaged)
	case len(commits) == 0:
		return nil, fmt.Errorf("%w at %s", table.ErrNoTable, t.place.Location)
	case version == table.Latest:
		version = numberOf(commits[len(commits)-1])
	case version < numberOf(commits[0]):
		return nil, fmt.Errorf("version %d of %s has been vacuumed: the oldest is %d", version, t.place.Name, numberOf(commits[0]))
	}
	s := noState()
	for _, info := range slices.Backward(checkpoints) {
		if numberOf(info) > version {
			continue
		}
		if checkpoint, err := t.readCheckpoint(ctx, numberOf(info)); err == nil {
			s = checkpoint
			break
		} else if !errors.Is(err, errDamaged) {
			return nil, err
		}
	}
	for s.Version < version {
		c, err := t.readCommit(ctx, s.Version+1)
		if err != nil {
			return nil, err
		}
		s = s.after(c)
	}
	return s, nil
}
