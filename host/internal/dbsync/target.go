// Package dbsync makes the operators that write database tables. Rows are aligned and merged as for any table, loaded
// into staging tables, and applied by one transaction that also holds the marks.
package dbsync

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/align"
	"github.com/weft/weft/host/internal/pin"
	"github.com/weft/weft/host/internal/target"
	"github.com/weft/weft/host/plan"
)

// Request is a target in a database. Its Lake and Location play no part.
type Request struct {
	target.Request
	DB database.Database
	// CaseSensitive keeps the letter case of names. AlignCase still lets the input's differ from the table's.
	CaseSensitive, AlignCase bool
	// Pins is nil unless the plan is for a cluster.
	Pins *pin.Set
}

// job is one plan's write to one table, on the state that it had when it was planned.
type job struct {
	Request
	flavor flavor
	// name has its schema, where the database has any. home is the schema of weft's own tables.
	name database.Name
	home string
	// found is nil if there is no table, and record if weft has not written to it.
	found    *database.Table
	record   *record
	revision int64

	aligned *align.Target
	columns []column

	mutex    sync.Mutex
	proposed map[string][]byte
}

// Plan returns the Write operator. It writes nothing.
func Plan(ctx context.Context, r Request) (*plan.Op, error) {
	j := &job{Request: r, flavor: flavorOf(r.DB), proposed: map[string][]byte{}}
	for _, step := range j.steps() {
		if err := step(ctx); err != nil {
			if _, placed := errors.AsType[diag.List](err); placed {
				return nil, err
			}
			return nil, diag.At(r.Sync.Table.Span, err)
		}
	}
	described := r.Sync
	described.Table.Value, described.Properties = j.name.String(), j.aligned.Properties
	op := plan.NewWrite(j.aligned.Rows, j.label(), j.open)
	write, _ := op.Spec.(*plan.Write)
	if write.Sync = &described; j.aligned.TakesMarks() {
		write.Marks = j
	}
	return op, nil
}

func (j *job) label() string { return j.Sync.Connection.Value + ":" + j.name.String() }

// spell returns the name that the database is given for one that the user wrote.
func (j *job) spell(name string) string {
	if j.CaseSensitive || name == "" {
		return name
	}
	return j.DB.Fold(name)
}

// resolve gives the table, and weft's own, their schemas.
func (j *job) resolve(ctx context.Context) error {
	written, err := database.ParseName(j.Sync.Table.Value)
	if err != nil {
		return err
	}
	j.name, j.home = database.Name{Schema: j.spell(written.Schema), Table: j.spell(written.Table)}, j.spell(j.Sync.StagingSchema)
	if isOwnTable(j.name.Table) {
		return fmt.Errorf("the name %s is kept for weft's own tables", j.name.Table)
	}
	if j.flavor.ownSchema == "" {
		return j.refuseSchemas()
	}
	if j.name.Schema == "" {
		rows, err := j.texts(ctx, "SELECT "+j.flavor.ownSchema, 1)
		if err != nil {
			return err
		}
		if j.name.Schema = rows[0][0]; j.name.Schema == "" {
			return fmt.Errorf("the connection has no schema of its own, so %s needs one", j.name)
		}
	}
	if j.home == "" {
		j.home = j.name.Schema
	}
	if err := j.flavor.checkName(j.name.Table); err != nil || j.CaseSensitive {
		return err
	}
	return j.findInAnyCase(ctx)
}

// findInAnyCase takes the name of a table that differs only in letter case, unless one has the very name.
func (j *job) findInAnyCase(ctx context.Context) error {
	if found, err := j.describe(ctx, j.name); err != nil || found != nil {
		return err
	}
	rows, err := j.texts(ctx, "SELECT CONCAT(table_name) FROM information_schema.tables WHERE table_schema = "+j.text(j.name.Schema), 1)
	rows = slices.DeleteFunc(rows, func(row []string) bool { return !strings.EqualFold(row[0], j.name.Table) })
	if len(rows) > 1 {
		return fmt.Errorf("%s may be %q or %q; set dt_is_table_case_sensitive = true", j.name, rows[0][0], rows[1][0])
	} else if len(rows) == 1 {
		j.name.Table = rows[0][0]
	}
	return err
}

func (j *job) refuseSchemas() error {
	switch {
	case j.home != "":
		return diag.Errorf(j.Sync.Options.Get("staging_schema").Span, "%s has no schemas, so staging_schema does not apply", j.DB.Name())
	case j.name.Schema != "" && !strings.EqualFold(j.name.Schema, "main"):
		return diag.Errorf(diag.Span{}, "%s has no schemas, so there is no %s", j.DB.Name(), j.name.Schema).
			WithHint(fmt.Sprintf("set table = %q", j.name.Table))
	}
	j.name.Schema = ""
	return nil
}

// describe returns nil for a table that is not there.
func (j *job) describe(ctx context.Context, name database.Name) (*database.Table, error) {
	found, err := j.DB.Describe(ctx, name)
	if errors.Is(err, database.ErrNoTable) {
		return nil, nil
	}
	return &found, err
}

// find reads the table's state and columns, again if a commit falls between the two.
func (j *job) find(ctx context.Context) (err error) {
	for {
		if j.record, j.revision, err = j.readState(ctx, j.home); err != nil {
			return err
		}
		if j.found, err = j.describe(ctx, j.name); err != nil {
			return err
		}
		if now, err := j.readRevision(ctx); err != nil {
			return err
		} else if now == j.revision {
			break
		}
	}
	if j.record = j.record.inForce(j.found); j.found == nil || j.record != nil {
		return nil
	}
	return j.checkOtherHomes(ctx)
}

// checkOtherHomes refuses to start afresh on a table whose state lies in another schema.
func (j *job) checkOtherHomes(ctx context.Context) error {
	own, err := j.ownTables(ctx)
	for _, name := range own {
		if name.Table != stateTable || name.Schema == j.home {
			continue
		}
		// One that cannot be read is another role's.
		if other, _, unread := j.readState(ctx, name.Schema); unread == nil && other.inForce(j.found) != nil {
			return diag.Errorf(diag.Span{}, "the owner and marks of %s are kept in %s", j.name, name).
				WithHint(fmt.Sprintf("set staging_schema = %q", name.Schema))
		}
	}
	return err
}

func isUsers(managed string) bool {
	return managed == plan.UserWithData || managed == plan.UserWithoutData
}

// checkClaim refuses a table that is somebody else's.
func (j *job) checkClaim(context.Context) error {
	switch s, r := j.Sync, j.record; {
	case j.found != nil && j.found.View:
		return fmt.Errorf("%s is a view, and a target needs a table", j.name)
	case s.Reference && r == nil:
		return fmt.Errorf("no pipeline owns %s, so there are no properties for a reference to follow", j.name)
	case s.Reference || j.found == nil:
	case r == nil && !isUsers(s.Managed):
		return diag.Errorf(diag.Span{}, "%s is a table that another program built", j.name).
			WithHint(`to write into it, set managed to "user_with_data" or "user_without_data"`)
	case r != nil && r.Owner != j.Pipeline && (!s.Side || !r.Side):
		return diag.Errorf(diag.Span{}, "%s belongs to the pipeline %q of the domain %q", j.name, r.Owner.Pipeline, r.Owner.Domain).
			WithHint(fmt.Sprintf("to write into it, set reference = %q instead of table; if this is that pipeline, set name = %q",
				s.Table.Value, r.Owner.Pipeline))
	case r != nil && isUsers(r.Properties.Managed) && s.Managed == "":
		return diag.Errorf(diag.Span{}, "%s is managed as %s", j.name, r.Properties.Managed).
			WithHint(`set managed again, or to "weft" to let weft alter and replace the table`)
	}
	return nil
}

func (j *job) markPrefix() string {
	return url.PathEscape(j.Pipeline.Domain) + "/" + url.PathEscape(j.Pipeline.Pipeline) + "/"
}

// keptMarks returns those of every pipeline that the next state starts with.
func (j *job) keptMarks() map[string][]byte {
	if j.record == nil || j.aligned.Rebuild {
		return nil
	}
	return j.record.Marks
}

// Committed implements plan.Marks.
func (j *job) Committed(_ context.Context, node string) ([]byte, error) {
	mark, found := j.keptMarks()[j.markPrefix()+node]
	for key := range j.keptMarks() {
		if other, ours := strings.CutPrefix(key, j.markPrefix()); ours && !found && !j.Sync.Side && !slices.Contains(j.Nodes, other) {
			j.Warn(j.Sync.Table.Span, fmt.Sprintf("%s has a mark for the node %q, which is gone, and none for %q, which starts from its beginning",
				j.name, other, node))
		}
	}
	return mark, nil
}

// Propose implements plan.Marks.
func (j *job) Propose(node string, mark []byte) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.proposed[j.markPrefix()+node] = mark
}
