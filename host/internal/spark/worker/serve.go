package worker

import (
	"context"
	"errors"
	"io"
)

// Serve does the task that comes on stdin. It gives the task's error on stdout, and returns one only if it cannot.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer, options Options) error {
	return errors.ErrUnsupported
}
