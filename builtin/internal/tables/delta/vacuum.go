package delta

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// uuidPattern is in the name of every file that a writer of Delta tables makes.
const uuidPattern = `[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}`

// Vacuum forgets the versions before keep.From. It deletes the log's files first, so that a crash leaves no version
// without its data.
func (t *Table) Vacuum(ctx context.Context, keep table.Retention) ([]store.Info, error) {
	// Files are listed before the log, so that none that a later commit adds is seen without that commit.
	present, err := t.place.Store.List(ctx, t.place.Location, true)
	if err != nil {
		return nil, err
	}
	l, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	first, err := t.firstKept(ctx, l, keep.From)
	if err != nil {
		return nil, err
	}
	needed, err := t.neededSince(ctx, l, first)
	if err != nil {
		return nil, err
	}
	var doomed []store.Info
	for _, file := range l.versioned {
		if file.version < first.version {
			doomed = append(doomed, file.Info)
		}
	}
	if len(doomed) > 0 && !keep.DryRun {
		if err := t.anchor(ctx, l, first); err != nil {
			return nil, err
		}
	}
	removed, err := t.removedUntil(ctx, l, first.version)
	if err != nil {
		return nil, err
	}
	others, generated := t.nestedTables(present), regexp.MustCompile(uuidPattern)
	for _, info := range present {
		name := t.relative(info.Location)
		inOther := slices.ContainsFunc(others, func(folder string) bool { return strings.HasPrefix(name, folder) })
		ours := removed[name] || path.Dir(name) == recordFolder || isLeftOver(name) && generated.MatchString(path.Base(name))
		if ours && !inOther && !needed[name] && !needed["/"+path.Base(name)] && info.Modified.Before(keep.Since) {
			doomed = append(doomed, info)
		}
	}
	for i := 0; i < len(doomed) && !keep.DryRun; i++ {
		if err := datafile.Delete(ctx, t.place, t.relative(doomed[i].Location)); err != nil {
			return doomed[:i], err
		}
	}
	return doomed, nil
}

func (t *Table) relative(location string) string {
	return strings.TrimPrefix(location, store.Join(t.place.Location, ""))
}

// firstKept returns the oldest version that stays, from whose checkpoint the log will start.
func (t *Table) firstKept(ctx context.Context, l *listing, from int64) (*state, error) {
	s, err := t.load(ctx, l, min(max(from, l.oldest()), l.latest))
	if err != nil || s.metadata.takesCheckpoints() {
		return s, err
	}
	from = l.oldest()
	for _, c := range l.checkpoints {
		if c.version <= s.version {
			from = max(from, c.version)
		}
	}
	return t.load(ctx, l, from)
}

// anchor makes sure of a readable checkpoint at the first version, and that _last_checkpoint names no earlier one.
func (t *Table) anchor(ctx context.Context, l *listing, first *state) error {
	at := func(l *listing) int {
		return slices.IndexFunc(l.checkpoints, func(c checkpoint) bool { return c.version == first.version })
	}
	if at(l) < 0 {
		newest := len(l.checkpoints) == 0 || l.checkpoints[len(l.checkpoints)-1].version < first.version
		err := t.writeCheckpoint(ctx, first, newest)
		if err == nil {
			l, err = t.list(ctx)
		}
		if err != nil {
			return err
		}
	}
	if at(l) < 0 {
		return fmt.Errorf("%s: the checkpoint of version %d is damaged", t.place.Name, first.version)
	}
	_, err := t.readCheckpoint(ctx, l.checkpoints[at(l)])
	return err
}

// neededSince returns the paths that the versions from first on name. A whole location may spell the table's folder in
// another way, so it protects every file of its name, which is entered after a slash.
func (t *Table) neededSince(ctx context.Context, l *listing, first *state) (map[string]bool, error) {
	needed := map[string]bool{}
	need := func(name string) {
		if isWhole(name) {
			name = "/" + path.Base(name)
		}
		needed[path.Clean(name)] = true
	}
	var failure error
	visit := func(_ int64, actions []action) {
		for _, a := range actions {
			switch {
			case a.Protocol != nil:
				failure = cmp.Or(failure, a.Protocol.readable(), a.Protocol.writable())
			case a.Txn != nil && a.Txn.AppID == recordApp:
				need(recordPath(a.Txn.Version))
			case a.ChangeData != nil:
				need(unescapePath(a.ChangeData.Path))
			case a.Add != nil:
				vector, err := a.Add.DeletionVector.path()
				failure = cmp.Or(failure, err)
				need(vector)
				need(unescapePath(a.Add.Path))
			}
		}
	}
	visit(first.version, []action{{Protocol: first.protocol}, {Txn: first.txns[recordApp]}})
	for _, file := range first.files {
		visit(first.version, []action{{Add: file.add}})
	}
	from := first.version
	if _, ok := l.commits[from]; !ok {
		from++
	}
	if err := t.eachCommit(ctx, from, l.latest, visit); err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, fmt.Errorf("%s cannot be vacuumed: %w", t.place.Name, failure)
	}
	return needed, nil
}

// removedUntil returns the paths that the log says were removed, up to a version.
func (t *Table) removedUntil(ctx context.Context, l *listing, version int64) (map[string]bool, error) {
	s, err := t.load(ctx, l, l.oldest())
	if err == nil {
		err = t.eachCommit(ctx, s.version+1, version, s.apply)
	}
	if err != nil {
		return nil, err
	}
	removed := map[string]bool{}
	for key := range s.tombstones {
		removed[key.path] = strings.HasSuffix(key.path, ".parquet") && !strings.HasPrefix(key.path, logFolder+"/")
	}
	return removed, nil
}

// isLeftOver reports whether a path that no log names is one where a writer puts its files. Any other folder is
// somebody's backup or export, or a link to another's data.
func isLeftOver(name string) bool {
	folder, base := path.Split(name)
	if strings.HasPrefix(base, "deletion_vector_") && strings.HasSuffix(base, ".bin") {
		return strings.Count(folder, "/") <= 1
	}
	for part := range strings.SplitSeq(folder, "/") {
		if part != "" && part != "_change_data" && !strings.Contains(part, "=") {
			return false
		}
	}
	return strings.HasSuffix(base, ".parquet") && base[0] != '_'
}

// nestedTables returns the folders, each with a trailing slash, of the Delta tables that lie within this one.
func (t *Table) nestedTables(present []store.Info) (folders []string) {
	for _, info := range present {
		if folder, _, found := strings.Cut(t.relative(info.Location), "/"+logFolder+"/"); found {
			folders = append(folders, folder+"/")
		}
	}
	return slices.Compact(folders)
}
