package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/weft/weft/builtin/internal/tables/datafile"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

type change struct {
	table      *folder
	base       *snapshot
	definition table.Definition
	next       commit
	// position is that of the definition, among the table's.
	position int
	staged   datafile.Staged
}

func (t *folder) Begin(_ context.Context, base table.Snapshot, d table.Definition) (table.Change, error) {
	if err := t.check(d); err != nil {
		return nil, err
	}
	c := &change{table: t, definition: d, base: &snapshot{table: t, logged: noState()}}
	c.next.header = header{LogVersion: logVersion, Commit: newID(), Table: newID()[:tableIDLength], Format: t.format.Name}
	if base != nil {
		var ok bool
		if c.base, ok = base.(*snapshot); !ok {
			return nil, fmt.Errorf("the snapshot is not one of %s", t.place.Name)
		}
		c.next.Table, c.next.Adopted = c.base.logged.Table, c.base.logged.Adopted
	}
	known := c.base.logged.Definitions
	c.next.Version, c.position = c.base.logged.Version+1, len(known)-1
	if stored := encodeDefinition(d); base == nil || !sameJSON(stored, known[c.position]) {
		c.next.Definition, c.position = stored, len(known)
	}
	return c, nil
}

// writer gives a data file the path that it will be published at.
type writer struct {
	*datafile.Writer
	entry entry
}

// fresh is the Own of a file that no version holds.
type fresh struct{ entry }

func (w *writer) File() table.File { return describeFresh(w.Writer.File(), w.entry) }

func describeFresh(file table.File, e entry) table.File {
	e.Size, e.Rows, e.Bucket = file.Size, file.Rows, file.Bucket
	file.Path, file.Own = e.Path, &fresh{e}
	return file
}

func (c *change) newEntry(id string, slot table.Slot) (entry, error) {
	t := c.table
	folder, err := t.partitionFolder(c.definition, slot.Partition)
	if err != nil {
		return entry{}, err
	}
	e := entry{Path: folder + c.next.prefix() + id + t.suffix(c.definition, slot.Bucket), Data: id + dataSuffix, Definition: c.position}
	e.Partition, err = t.parsePartition(c.definition, e.Path)
	return e, err
}

func (c *change) Create(ctx context.Context, slot table.Slot) (table.FileWriter, error) {
	e, err := c.newEntry(newID(), slot)
	if err != nil {
		return nil, err
	}
	w, err := c.staged.Create(ctx, c.table.layout(c.definition), dataFolder+"/"+e.Data, slot)
	if err != nil {
		return nil, err
	}
	return &writer{w, e}, nil
}

// Adopt names the file again, since its writer made up an id of its own for a new table.
func (c *change) Adopt(file table.File) (table.File, error) {
	name := strings.TrimSuffix(path.Base(file.Path), c.table.suffix(c.definition, file.Bucket))
	e, err := c.newEntry(name[strings.LastIndex(name, "-")+1:], table.Slot{Partition: file.Partition, Bucket: file.Bucket})
	if err != nil {
		return table.File{}, err
	}
	c.staged.Adopt(c.table.place, dataFolder+"/"+e.Data)
	return describeFresh(file, e), nil
}

func (c *change) Abort() { c.staged.Abort() }

func (c *change) Commit(ctx context.Context, given table.Commit) (int64, error) {
	t, next := c.table, c.next
	if len(given.Record) > table.MaxRecordBytes {
		return 0, fmt.Errorf("the commit's record has %d bytes, more than the limit of %d", len(given.Record), table.MaxRecordBytes)
	}
	next.Time, next.Operation, next.Summary, next.Record = given.Time.UTC(), string(given.Operation), given.Summary, string(given.Record)
	live, removed, err := c.files(ctx, given)
	if err == nil {
		err = c.checkKept(live)
	}
	if err == nil {
		next.Retired, err = c.retire(ctx, removed)
	}
	if err != nil {
		return 0, c.blame(ctx, err)
	}
	before, after := setOf(c.base.logged.Files, identity), setOf(live, identity)
	next.Add = slices.DeleteFunc(live, func(e *entry) bool { return before[identity(e)] })
	for _, e := range c.base.logged.Files {
		if !after[identity(e)] {
			next.Remove = append(next.Remove, e.Path)
		}
	}
	if err := c.put(ctx, &next); err != nil {
		return 0, err
	}
	made := c.base.logged.after(&next)
	t.known.Store(made)
	err = t.publish(ctx, made, next.Add, removed)
	if made.Version > 0 && made.Version%checkpointEvery == 0 {
		_ = t.checkpoint(ctx, made) // it only saves time
	}
	if err != nil {
		err = fmt.Errorf("version %d of %s is committed, but other programs see it only after the next run: %w", made.Version, t.place.Name, err)
	}
	return made.Version, err
}

func identity(e *entry) string { return e.Path + "/" + e.Data }

// blame turns a file that went missing under another writer's commit into a conflict.
func (c *change) blame(ctx context.Context, err error) error {
	if isMissing(err) {
		if s, latestErr := c.table.latest(ctx); latestErr == nil && s.Version >= c.next.Version {
			return c.conflict()
		}
	}
	return err
}

func (c *change) conflict() error { return fmt.Errorf("%s: %w", c.table.place.Name, table.ErrConflict) }

// files returns the new version's files, and those of the base that it lacks.
func (c *change) files(ctx context.Context, given table.Commit) (live, removed []*entry, err error) {
	leaving := setOf(given.Remove, func(file table.File) string { return file.Path })
	stays, inBase := map[string]bool{}, setOf(c.base.live, identity)
	var added []*entry
	for _, file := range given.Add {
		switch own := file.Own.(type) {
		case *fresh:
			e := own.entry
			e.Stats, err = encodeStats(file, c.definition)
			added = append(added, &e)
		case *entry:
			if stays[identity(own)] = true; !inBase[identity(own)] {
				own, err = c.restored(ctx, *own)
				added = append(added, own)
			}
		default:
			err = fmt.Errorf("%s is not a file of %s", file.Path, c.table.place.Name)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, e := range c.base.live {
		if leaving[e.Path] && !stays[identity(e)] {
			removed = append(removed, e)
		} else {
			live = append(live, e)
		}
	}
	return append(live, added...), removed, nil
}

// restored returns the entry under which a file of an earlier version comes back. A user's file gets a name of weft's.
func (c *change) restored(ctx context.Context, e entry) (*entry, error) {
	t := c.table
	if _, err := t.place.Store.Stat(ctx, t.at(dataFolder+"/"+e.Data)); err != nil {
		return nil, fmt.Errorf("the file %s of %s cannot be restored: %w", e.Path, t.place.Name, err)
	}
	if e.InPlace {
		folder, name := path.Split(e.Path)
		_, extensions, _ := strings.Cut(name, ".")
		e.Path, e.InPlace = strings.TrimSuffix(folder+c.next.prefix()+newID()+"."+extensions, "."), false
	}
	return &e, nil
}

// checkKept refuses a definition under which older files would be misread.
func (c *change) checkKept(live []*entry) error {
	d, name := c.definition, c.table.place.Name
	for _, e := range live {
		if e.Definition == c.position {
			continue
		}
		if e.Definition >= len(c.base.definitions) {
			return fmt.Errorf("%s is not a file of %s", e.Path, name)
		}
		switch own := c.base.definitions[e.Definition]; {
		case !slices.Equal(own.PartitionBy, d.PartitionBy):
			return refuse("partition_by", "the partitions of %s can change only in an overwrite or a full refresh", name)
		case !e.Foreign && !sameJSON(asWritten(own.CSV), asWritten(d.CSV)):
			return refuse("csv", "the csv options of %s can change only in an overwrite or a full refresh", name)
		}
	}
	return nil
}

// retire keeps a copy of each user's file that is about to leave the folder, for readers and earlier versions.
func (c *change) retire(ctx context.Context, removed []*entry) ([]string, error) {
	t, retired := c.table, slices.Clone(c.base.retired)
	removed = slices.DeleteFunc(slices.Clone(removed), func(e *entry) bool { return !e.InPlace })
	for _, e := range removed {
		retired = append(retired, e.Data)
	}
	return retired, each(removed, func(e *entry) error {
		info, err := t.place.Store.Stat(ctx, t.at(e.Path))
		if isMissing(err) || (err == nil && (visible{info, e.Path}).data() != e.Data) {
			return c.conflict() // the user has changed it since it was read
		} else if err != nil {
			return err
		}
		return store.Copy(ctx, t.place.Store, t.at(e.Path), t.at(dataFolder+"/"+e.Data))
	})
}

// put writes the commit, if its version is free.
func (c *change) put(ctx context.Context, next *commit) error {
	t := c.table
	if c.base.unlogged {
		if err := c.putOne(ctx, c.base.adoption()); err != nil {
			return err
		}
	}
	// A vacuum frees the names of old versions.
	if next.Version > 0 {
		if kept, err := t.isKept(ctx, c.base.logged); err != nil {
			return err
		} else if !kept {
			return c.conflict()
		}
	} else if _, err := t.latest(ctx); err == nil {
		return c.conflict()
	} else if !errors.Is(err, table.ErrNoTable) {
		return err
	}
	err := c.putOne(ctx, next)
	c.staged.Settle(err)
	return err
}

func (c *change) putOne(ctx context.Context, next *commit) error {
	err := c.table.write(ctx, next.Version, commitSuffix, next)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A store that repeats a request may meet the file that it wrote itself.
	if ours, err := c.table.isKept(ctx, &state{header: next.header}); ours || err != nil {
		return err
	}
	return c.conflict()
}
