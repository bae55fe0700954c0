package host

import (
	"context"

	"github.com/weft/weft/host/internal/audit"
)

// WithActor returns a context whose runs and changes are recorded under a name.
func WithActor(ctx context.Context, name string) context.Context { return audit.WithActor(ctx, name) }

// Actor returns the name under which runs and changes are recorded: the one that WithActor set, or else the variable
// WEFT_ACTOR, or else the system's user.
func Actor(ctx context.Context) string { return audit.Actor(ctx) }
