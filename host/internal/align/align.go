// Package align fits a target's input to its table: it checks the target's keys, decides the table's columns, and
// gives the operators that compute them. It knows nothing of where or how the table is stored.
package align

import (
	"slices"
	"strings"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/internal/merge/rules"
	"github.com/weft/weft/host/internal/sql"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

// The columns that weft makes.
const (
	reservedPrefix = "ziw"
	rowIDColumn    = "ziw_row_id"
	bucketColumn   = "ziw_sec_p"
	deletedColumn  = "ziw_is_deleted"
	activeColumn   = "ziw_active"
	startColumn    = "ziw_target_start_timestamp"
	endColumn      = "ziw_target_end_timestamp"
)

// Request is a target, and what is known of its table.
type Request struct {
	Input *plan.Op
	Sync  plan.Sync
	// Stored is nil if there is no table.
	Stored *Stored
	// FullRefresh is the run's. Incremental says that a watermark feeds the input.
	FullRefresh, Incremental bool
	// Audit names the columns of the tables that the pipeline reads, which may pass through though they start with ziw.
	Audit []string
	// SQL binds expressions. Its Scope qualifies the input's columns.
	SQL  sql.Options
	Warn func(span diag.Span, message string)
}

// Stored is a table that exists.
type Stored struct {
	Definition table.Definition
	// Properties are its owner's, or nil if weft has never written to it.
	Properties *plan.Properties
	// Made names the columns that took values of another type.
	Made []string
}

// Target is how rows reach a table. Columns are positions in Definition.Schema.
type Target struct {
	// Rows has the table's columns and then, if Rules.Flagged, whether the row is a delete.
	Rows       *plan.Op
	Definition table.Definition
	// Properties are those in force, with columns as the table spells them.
	Properties plan.Properties
	Made       []string
	// Measured counts the leading columns, without the audit columns after them.
	Measured int
	// Rebuild says that every stored row goes, and with them the marks.
	Rebuild bool
	Keys    []int
	// KeyedPartitions are the partition columns that the natural key alone decides.
	KeyedPartitions []int
	SortBy          []expr.SortKey
	// Rules is nil unless the target merges.
	Rules *rules.Spec
}

// TakesMarks reports whether the target keeps its earlier rows when its input is incremental.
func (t *Target) TakesMarks() bool {
	return t.Properties.Mode != table.Overwrite && !t.Properties.DeleteMissing
}

// aligner works out one Target.
type aligner struct {
	Request
	Target
	env *expr.Env
	// kept is the table whose columns stand, or nil if the input decides them.
	kept *Stored
	// values computes each column of the definition from the input; flag says whether a row is a delete.
	values []*expr.Expr
	flag   *expr.Expr
	// derived names the columns that are computed from the others.
	derived  []string
	problems diag.List
}

// Align returns every error that it finds, as diagnostics.
func Align(r Request) (*Target, error) {
	a := &aligner{Request: r, env: r.SQL.Env}
	for _, step := range []func(){a.settle, a.checkKeys, a.match, a.checkColumns, a.derive, a.lay, a.checkStored, a.finish} {
		if step(); len(a.problems) > 0 {
			return nil, a.problems
		}
	}
	return &a.Target, nil
}

// span returns the place of a key, or else of the table's name.
func (a *aligner) span(key string) diag.Span {
	if v := a.Sync.Options.Get(key); v.Span.Known() {
		return v.Span
	}
	return a.Sync.Table.Span
}

// text returns an item of a key with its place in the file, if it was written there.
func (a *aligner) text(key, item string) diag.Text {
	v := a.Sync.Options.Get(key)
	for _, written := range append(slices.Clone(v.Items()), v) {
		if written.IsSet() && written.String() == item {
			return written.Text()
		}
	}
	return diag.NewText(key+" of "+a.name(), item)
}

func (a *aligner) name() string { return a.Sync.Table.Value }

func (a *aligner) fail(key, format string, args ...any) { _ = a.problem(key, format, args...) }

// problem is fail for a caller that adds a hint.
func (a *aligner) problem(key, format string, args ...any) *diag.Diagnostic {
	d := diag.Errorf(a.span(key), format, args...)
	a.problems = append(a.problems, d)
	return d
}

func (a *aligner) usersTable() bool {
	return a.Properties.Managed == plan.UserWithData || a.Properties.Managed == plan.UserWithoutData
}

// find returns the position of a column, written in any letter case and with or without backticks, or -1.
func find(schema vec.Schema, name string) int {
	at := schema.Index(name)
	if at < 0 && len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return schema.Index(strings.ReplaceAll(name[1:len(name)-1], "``", "`"))
	}
	return at
}

// columns finds the columns that a key names, and returns them as the schema spells them.
func (a *aligner) columns(key string, schema vec.Schema, names ...string) (positions []int, spelled []string) {
	for _, name := range names {
		switch at := find(schema, name); {
		case at < 0:
			a.problem(key, "%s: unknown column %q", key, name).Hint = diag.Suggest(name, schema.Names())
		case slices.Contains(positions, at):
			a.fail(key, "%s lists the column %q twice", key, name)
		default:
			positions, spelled = append(positions, at), append(spelled, schema[at].Name)
		}
	}
	return positions, spelled
}

func has(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return strings.EqualFold(other, name) || strings.EqualFold(other, "`"+name+"`")
	})
}

func sameNames(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }

func isReserved(name string) bool { return strings.HasPrefix(strings.ToLower(name), reservedPrefix) }

// calls binds functions until one fails, and keeps that error.
type calls struct {
	env  *expr.Env
	span diag.Span
	err  error
}

func (c *calls) keep(bind func() (*expr.Expr, error)) (e *expr.Expr) {
	if c.err == nil {
		e, c.err = bind()
	}
	return e
}

func (c *calls) call(name string, args ...*expr.Expr) *expr.Expr {
	return c.keep(func() (*expr.Expr, error) { return c.env.Call(c.span, name, args...) })
}

func (c *calls) tryCast(e *expr.Expr, t vec.Type) *expr.Expr {
	return c.keep(func() (*expr.Expr, error) { return c.env.TryCast(e, t) })
}
