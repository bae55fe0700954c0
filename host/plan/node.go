package plan

import (
	"context"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/expr"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/store"
	"github.com/weft/weft/host/table"
)

// Node is a type of pipeline node.
type Node struct {
	Type    string
	Summary string
	// Options are the node's own keys. The host adds type and, unless the node is a target, the common keys.
	Options []Option
	// Target marks a node that writes, and that no other node may read.
	Target bool
	// Build lowers the node to operators. The options already have the declared shapes and defaults, and the nodes
	// that they name are built. Build writes nothing, and returns all the errors that it finds, as diagnostics.
	Build func(b Builder) (*Op, error)
}

// Allow says what an expression may hold beside scalar functions.
type Allow uint8

// What may be allowed.
const (
	Scalars Allow = iota
	Aggregates
	Windows
)

// Run names one use of a pipeline.
type Run struct{ ID, Domain, Pipeline string }

// Builder is the host, as a node sees it while it is built. Only the host implements it, and it may gain methods.
type Builder interface {
	Context() context.Context
	// Name returns the node's name.
	Name() string
	// Run says what the node is built for.
	Run() Run
	// Options returns the node's table.
	Options() Value
	// Config returns a key of [config], from the pipeline, its domain or the workspace.
	Config(key string) Value
	// Env binds functions, under the pipeline's settings.
	Env() *expr.Env
	// Workers is how many goroutines work done while building may use.
	Workers() int

	// Input returns the output of the node that an Input option names, or of its inline source.
	Input(option Value) (*Op, error)
	// Bind parses and binds an expression.
	Bind(text diag.Text, scope expr.Scope, allow Allow) (*expr.Expr, error)
	// BindCondition binds a scalar expression that must be boolean.
	BindCondition(text diag.Text, scope expr.Scope) (*expr.Expr, error)
	// BindNamed binds "expression AS name", or a bare column.
	BindNamed(text diag.Text, scope expr.Scope, allow Allow) (name string, bound *expr.Expr, err error)
	// Transform returns the operator that runs a class of an extension, which must be granted to the pipeline's domain.
	Transform(node Custom) (*Op, error)

	// Locate returns the location and the store of a path or URL that the user wrote.
	Locate(path diag.Text) (string, store.Store, error)
	// Table returns a version of a table. The error is table.ErrNoTable if there is none of the name or at the path.
	Table(ref TableRef) (table.Snapshot, error)
	// Database returns the database of a connection in weft.toml. The host closes it.
	Database(connection diag.Text) (database.Database, error)
	// Sync returns the Write operator that puts the input's rows into a table.
	Sync(input *Op, sync Sync) (*Op, error)
	// Also adds a Write operator beside the node's output. A run commits it with the targets; a preview leaves it out.
	Also(write *Op)
	// Pin returns what find does. On a cluster every task builds the node again, and must get the same operators
	// whatever has changed since: there Pin returns what find gave at first. The key is the node's own.
	Pin(key string, find func() ([]byte, error)) ([]byte, error)
	// Pinning reports whether the plan is for a cluster. If not, Pin only calls find.
	Pinning() bool
	// Recall is nil unless plans are made again and again, as for an editor. Its result returns what find does, or what
	// it did for the same key, which must cover all that find depends on. Warnings are then repeated, about a value.
	Recall(key func() string, about Value) func(find func() ([]byte, error)) ([]byte, error)
	// Formats returns the file formats that the host has.
	Formats() []format.Format
	// Warn reports something that does not stop the run. It may be called later, and from any goroutine.
	Warn(span diag.Span, message string)
}
