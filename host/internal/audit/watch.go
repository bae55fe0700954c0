package audit

import (
	"context"
	"slices"

	"github.com/weft/weft/host/internal/catalog"
)

const seenVersion = 1

// seen is the last state of a file that the trail knows.
type seen struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Copy    string `json:"copy,omitempty"`
	State   State  `json:"state"`
}

// Files are things of one kind that are kept in files, and so may change without weft.
type Files struct {
	Kind string
	// Read returns a file's state. Last is the one last seen, which stands for what cannot be read.
	Read func(key string, last State) State
}

// Notice records how the files of some keys, and all others that were seen before, differ from what was last seen.
func (t Trail) Notice(ctx context.Context, files Files, keys []string) error {
	known, err := catalog.AllSeen[seen](ctx, t.Catalog, files.Kind, "")
	if err != nil {
		return err
	}
	keys = slices.Clone(keys)
	for _, s := range known {
		keys = append(keys, s.Key)
	}
	slices.Sort(keys)
	return t.noticeAmong(ctx, files, slices.Compact(keys), known)
}

// NoticeOne is Notice for one file alone.
func (t Trail) NoticeOne(ctx context.Context, files Files, key string) error {
	known, err := catalog.AllSeen[seen](ctx, t.Catalog, files.Kind, key)
	if err != nil {
		return err
	}
	return t.noticeAmong(ctx, files, []string{key}, known)
}

// noticeAmong takes the trail's lock only if something differs. It then looks again, as another process may have been first.
func (t Trail) noticeAmong(ctx context.Context, files Files, keys []string, known []seen) error {
	byKey := make(map[string]seen, len(known))
	for _, s := range known {
		byKey[s.Key] = s
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return len(t.changeSince(files, key, byKey[key]).entries()) == 0 })
	// Short transactions let others write between them.
	const filesAtOnce = 50
	for some := range slices.Chunk(keys, filesAtOnce) {
		err := t.Catalog.WriteAudit(ctx, func(w *catalog.AuditWriter) error {
			for _, key := range some {
				if _, err := t.notice(ctx, w, files, key); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Trail) changeSince(files Files, key string, last seen) Change {
	now := files.Read(key, last.State).hiding(t.Hide)
	if len(now.Fields) == 0 && last.Copy != t.Copy {
		return Change{} // another copy of the workspace has the file
	}
	return Change{Kind: files.Kind, Before: last.State, After: now}
}

// notice returns the file's present state.
func (t Trail) notice(ctx context.Context, w *catalog.AuditWriter, files Files, key string) (State, error) {
	var last seen
	if err := w.Seen(files.Kind, key, &last); err != nil {
		return State{}, err
	}
	change := t.changeSince(files, key, last)
	return change.After, t.keep(w, key, change, t.entries(ctx, true, change))
}

func (t Trail) keep(w *catalog.AuditWriter, key string, change Change, entries []catalog.AuditEntry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := w.Append(entries); err != nil {
		return err
	}
	if len(change.After.Fields) == 0 {
		return w.Forget(change.Kind, key)
	}
	return w.See(change.Kind, key, seen{seenVersion, key, t.Copy, change.After.hiding(t.Hide)})
}

// Alter has a file changed while it holds the trail's lock, so that no other process takes the change for one made
// without weft. Alter is given the state before, and returns the one after. It must be quick, and not use the catalog.
// Its error is returned as it is.
func (t Trail) Alter(ctx context.Context, files Files, key string, alter func(before State) (State, error)) error {
	var entries []catalog.AuditEntry
	var tried bool
	var failure error
	err := t.Catalog.WriteAudit(context.WithoutCancel(ctx), func(w *catalog.AuditWriter) (err error) {
		change := Change{Kind: files.Kind}
		if change.Before, err = t.notice(ctx, w, files, key); err != nil {
			return err
		}
		tried = true
		if change.After, failure = alter(change.Before); failure != nil {
			return nil // what was noticed stands
		}
		entries = t.entries(ctx, false, change)
		return t.keep(w, key, change, entries)
	})
	switch {
	case !tried:
		return refused(err)
	case failure != nil:
		return failure
	}
	return unrecorded(entries, err)
}

// Unreadable returns the last state with a note that the file is now broken. Once it is mended, only what then differs is news.
func Unreadable(last State, name, problem string) State {
	const field = "(problem)"
	if len(last.Fields) == 0 {
		last.Name = name
	}
	last.Fields = slices.DeleteFunc(slices.Clone(last.Fields), func(f Field) bool { return f.Name == field })
	last.Set(field, problem)
	return last
}
