package console

import (
	"slices"

	"github.com/weft/weft/host/internal/access"
)

const (
	viewer = access.Viewer
	editor = access.Editor
	admin  = access.Admin
	// allDomains, as the domain of a check, asks for the role in every domain.
	allDomains = access.AllDomains
)

// route is one operation of the API.
type route struct {
	// pattern is a method and a path under /api/v1, as in docs/api.md: "GET /tables/{name}".
	pattern string
	// role is the least that is needed. A token that has it in no domain never reaches handle, which must still check
	// the domain concerned, with need or sees.
	role access.Role
	// everywhere asks for the role in all domains.
	everywhere bool
	// heavy marks a route that reads rows or starts plugins. Only a few of them are served at a time.
	heavy bool
	// module says that the body is a WebAssembly module, and not JSON.
	module bool
	// status is that of a success, if not 200.
	status int
	// handle returns what is sent as JSON, or nil for {}.
	handle func(*request) (any, error)
}

// routes is the whole API. Each needs a row in docs/api.md and an example in access_examples_test.go.
func routes() []route {
	return slices.Concat(
		declarationRoutes(),
		pipelineRoutes(),
		draftRoutes(),
		runRoutes(),
		tableRoutes(),
		extensionRoutes(),
		sessionRoutes(),
		lineageRoutes(),
		auditRoutes(),
	)
}
