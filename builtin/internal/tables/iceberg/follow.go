package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"

	ice "github.com/apache/iceberg-go"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// followedProperty is the version of the Delta log that a UniForm table's metadata shows.
const followedProperty = "weft.delta-version"

// stableID numbers a field by its path and type alone. A file thus has the right ids however far the metadata lags,
// and whatever is dropped or restored.
func stableID(path string, t vec.Type) int {
	const ids = 1 << 30
	name, hash := t.String(), fnv.New64a()
	if t.IsNested() {
		name = t.Kind.String()
	}
	hash.Write([]byte(path + "\x00" + name))
	return 1 + int(hash.Sum64()%ids)
}

// StableMappings returns the field ids for the files of a table that Follow describes.
func StableMappings(schema vec.Schema) ([]format.Mapping, error) {
	fields, err := numbering{&metadata{Properties: map[string]string{}}, stableID}.fields(schema, nil, "")
	if err != nil {
		return nil, err
	}
	seen := map[int]bool{}
	if twin := anyField(fields, func(f ice.NestedField) bool { was := seen[f.ID]; seen[f.ID] = true; return was }); twin != nil {
		return nil, fmt.Errorf("the field %q would share its Iceberg id with another; rename it", twin.Name)
	}
	return mappingsOf(fields), nil
}

// Follows reports whether the table's metadata was written by Follow.
func (t *Table) Follows(ctx context.Context) (bool, error) {
	m, _, err := t.load(ctx)
	if errors.Is(err, table.ErrNoTable) {
		return false, nil
	}
	return err == nil && m.Properties[followedProperty] != "", err
}

// CanFollow says why Follow would refuse the table.
func (t *Table) CanFollow(ctx context.Context) error {
	_, err := t.lastFollowed(ctx)
	return err
}

// lastFollowed returns the snapshot that Follow made last, whose number is the other log's.
func (t *Table) lastFollowed(ctx context.Context) (*snapshot, error) {
	m, _, err := t.load(ctx)
	if errors.Is(err, table.ErrNoTable) {
		return t.beforeFirst(), nil
	}
	if err != nil {
		return nil, err
	}
	versions := m.versions()
	last := versions[len(versions)-1]
	if m.Properties[followedProperty] != strconv.FormatInt(last.number, 10) {
		return nil, fmt.Errorf("%s has an Iceberg snapshot that weft did not make from its Delta log", t.place.Name)
	}
	if err := m.obstacle(); err != nil {
		return nil, fmt.Errorf("weft cannot change %s: %w", t.place.Name, err)
	}
	return t.open(ctx, m, last)
}

// Follow commits a snapshot with the files and the number of another log's version, unless there is one as new. No row of
// the files may be deleted.
func (t *Table) Follow(ctx context.Context, leader table.Snapshot, commit table.Commit) error {
	base, err := t.lastFollowed(ctx)
	if err != nil || base.number >= leader.Version() {
		return err
	}
	if base.number+1 < leader.Version() {
		commit.Operation = table.Overwrite // the versions between may have changed any row
	}
	c, err := t.begin(base, leader.Definition(), nil, stableID)
	if err != nil {
		return err
	}
	// Other writers' files have no field ids.
	names, err := json.Marshal(ice.NewSchema(0, c.fields...).NameMapping())
	if err != nil {
		return err
	}
	c.version = leader.Version()
	c.properties[mappingProperty], c.properties[followedProperty] = string(names), strconv.FormatInt(c.version, 10)
	c.properties["gc.enabled"] = "false" // so that no Iceberg engine deletes the other log's files
	had, err := base.Files(ctx)
	if err != nil {
		return err
	}
	if commit.Add, commit.Remove, err = difference(ctx, had, leader); err != nil {
		return err
	}
	if name := renumbered(base.fields, c.fields); name != "" && len(commit.Remove) < len(had) {
		return fmt.Errorf("the Iceberg metadata of %s cannot follow the change of type of %q (typeWidening)", t.place.Name, name)
	}
	_, err = c.Commit(ctx, commit)
	return err
}

// renumbered names a field whose id has changed, so that it would be NULL in the older files, or returns "".
func renumbered(before, after []ice.NestedField) string {
	for _, field := range after {
		was := find(before, func(f *ice.NestedField) bool { return f.Name == field.Name })
		if was != nil && (was.ID != field.ID || renumbered(children(was.Type), children(field.Type)) != "") {
			return field.Name
		}
	}
	return ""
}

func difference(ctx context.Context, had []table.File, leader table.Snapshot) (add, remove []table.File, err error) {
	wanted, err := leader.Files(ctx)
	if err != nil {
		return nil, nil, err
	}
	left := make(map[string]bool, len(had))
	for _, file := range had {
		left[file.Path] = true
	}
	for _, file := range wanted {
		if left[file.Path] {
			delete(left, file.Path)
			continue
		}
		if file.Rows < 0 {
			if file.Rows, err = countRows(ctx, leader.Read([]table.File{file})); err != nil {
				return nil, nil, err
			}
		}
		add = append(add, file)
	}
	for _, file := range had {
		if left[file.Path] {
			remove = append(remove, file)
		}
	}
	return add, remove, nil
}

func countRows(ctx context.Context, dataset format.Dataset) (rows int64, err error) {
	err = format.Each(ctx, dataset, format.Request{}, func(batch vec.Batch) error {
		rows += int64(batch.Rows)
		return nil
	})
	return rows, err
}
