package postgres

import (
	"context"

	"github.com/weft/weft/builtin/internal/databases/postgres/pgcapture"
	"github.com/weft/weft/host/database"
)

// Capture implements database.Capturer.
func (s *server) Capture(ctx context.Context, spec database.CaptureSpec) (database.Capture, error) {
	capture, err := pgcapture.Open(ctx, s.config, spec)
	return capture, failure(ctx, err)
}
