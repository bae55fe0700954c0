package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// fault is an error of the server, or of the connection to it.
type fault struct {
	error
	passing bool
}

func (f fault) Unwrap() error { return f.error }

func (f fault) Error() string {
	text := strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ").Replace(f.error.Error())
	var refusal *pgconn.PgError
	if errors.As(f.error, &refusal) {
		for _, more := range []string{refusal.Where, refusal.Detail, refusal.Hint} {
			if more != "" {
				text += "; " + more
			}
		}
	}
	return strings.TrimPrefix(text, "ERROR: ")
}

// failure turns the driver's error, which may be nil, into ours.
func failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault{err, isPassing(err)}
}

func (*server) Passing(err error) bool {
	var f fault
	return errors.As(err, &f) && f.passing
}

func isPassing(err error) bool {
	var (
		refusal *pgconn.PgError
		lookup  *net.DNSError
		network *net.OpError
	)
	switch {
	case errors.As(err, &refusal):
		return isPassingState(refusal.Code)
	case errors.As(err, &lookup):
		return !lookup.IsNotFound
	case errors.As(err, &network):
		return !strings.HasSuffix(network.Op, " error") // a TLS alert is a "remote error" or a "local error"
	}
	return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func isPassingState(code string) bool {
	switch code {
	case "08000", "08001", "08003", "08004", "08006", // a lost connection
		"40001", "40P01", "55P03", // a conflict, a deadlock, a lock's timeout
		"53300",                   // too many connections
		"57P01", "57P02", "57P03", // a shutdown, a crash, a start
		"25P03", "57P05": // ended for being idle
		return true
	}
	return false
}
