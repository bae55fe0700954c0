// Package audit turns changes to pipelines, tables, extensions, grants and tokens into entries of the audit trail.
package audit

import (
	"context"
	"os"
	"os/user"
	"strconv"
)

type actorKey struct{}

// WithActor returns a context in which name is the one who acts.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

// Actor returns who acts: the context's actor, or else WEFT_ACTOR, or else the system's user.
func Actor(ctx context.Context) string {
	if name, _ := ctx.Value(actorKey{}).(string); name != "" {
		return name
	}
	if name := os.Getenv("WEFT_ACTOR"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return "user " + strconv.Itoa(os.Getuid())
}
