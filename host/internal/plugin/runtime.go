// Package plugin keeps the registrations of extensions and the domains that they are granted to, and turns their
// classes into operators and their functions into expressions. How an extension's code runs is a Runtime's business.
package plugin

import (
	"context"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// MaxBatchBytes bounds what an instance is given in one call, unless that is a single row or a whole group.
const MaxBatchBytes = plan.TransformBatchBytes

// GoBuildCommand builds a Go plugin by hand.
const GoBuildCommand = "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared"

// Runtime runs one kind of extension.
type Runtime interface {
	// Name is the value of a registration's runtime key.
	Name() string
	// Accepts reports whether the file or folder at a path is of this runtime's kind. A folder's code is nil.
	Accepts(name string, code []byte) bool
	// Load readies an extension's code, whose hash has been checked, to run within the registration's limits. The
	// code also lies at the registration's Path, and is nil if that is a folder.
	Load(ctx context.Context, r *Registration, code []byte) (Module, error)
}

// Module is an extension's code, ready to run. It is safe for concurrent use.
type Module interface {
	// Start makes an instance, which gives its log to a function, from within its own methods.
	Start(ctx context.Context, log func(abi.Log)) (Instance, error)
	// Close frees the module, once its instances are closed.
	Close()
}

// Instance is a running copy of a module, with the operations of docs/abi.md. One goroutine uses it at a time, and
// after an error only Close may be called.
//
// Batches that it returns are checked and are the host's own; the caller checks what Describe and Plan return. An error
// that the extension itself reports is an *abi.Error. Errors and logs may hold secrets, which the caller removes.
type Instance interface {
	Describe(ctx context.Context) (*abi.Module, error)
	Plan(ctx context.Context, request *abi.Request) (*abi.Plan, error)
	// Open readies the instance to be a Transformer.
	Open(ctx context.Context, request *abi.Request, planned *abi.Plan) error
	plan.Transformer
	// Function computes the function at a position of what Describe returned.
	Function(ctx context.Context, position int, result abi.Type, args vec.Batch) (*vec.Column, error)
}
