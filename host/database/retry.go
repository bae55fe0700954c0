package database

import (
	"context"
	"fmt"
	"time"
)

const (
	maxTries  = 5
	firstWait = 200 * time.Millisecond
)

// Retry does some work, and does it again, after waits that double, while it fails with a passing fault.
func Retry(ctx context.Context, passing func(error) bool, work func() error) error {
	for try := 1; ; try++ {
		err := work()
		switch {
		case err == nil || ctx.Err() != nil || !passing(err):
			return err
		case try == maxTries:
			return fmt.Errorf("%w (tried %d times)", err, try)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(firstWait << (try - 1)):
		}
	}
}
