package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/spark/staging"
	"github.com/weft/weft/host/store"
)

// Serve does the task that comes on stdin. It gives the task's error on stdout, and returns one only if it cannot.
// The task is cancelled when stdin ends, which is how a worker learns that its executor has gone.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer, options Options) error {
	in := &staging.Parts{From: stdin}
	var hello Hello
	kind, content, err := in.Next()
	if err != nil || kind != wire.PartMessage || json.Unmarshal(content, &hello) != nil {
		return errors.New("this is the worker of a Spark job, and only Spark's executors start it")
	}
	last := wire.Append(nil, wire.PartDone, nil)
	if err := serve(context.WithValue(ctx, limitsKey{}, hello.Limits), &hello, in, stdout, options); err != nil {
		last = wire.Append(nil, wire.PartError, []byte(err.Error()))
	}
	_, err = stdout.Write(last)
	return err
}

// serve returns an error that Spark's logs may show.
func serve(ctx context.Context, hello *Hello, in *staging.Parts, out io.Writer, options Options) error {
	if hello.Common.Version != Version {
		return errors.New("the executors' weft is another release than the client's: see the cluster's worker_binary")
	}
	r := &run{handlers: options.Handlers, report: Report{Partition: hello.Partition}}
	if err := r.unseal(hello); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	received := newPipe(ctx, r.chain.received())
	go func() { cancel(receive(in, received)) }()
	go func() { cancel(orphaned(ctx)) }()

	var err error
	r.Plan, err = options.Replay(ctx, r.setup.Bundle, func(name string) string { return hello.Paths[r.setup.Shipped[name]] })
	if err != nil {
		// Without a plan there is no redactor, so Replay must see to its own errors.
		return errors.New((&Plan{Redact: func(list diag.List) diag.List { return list }}).raised(r.key, err))
	}
	defer r.Close()
	if err = r.verify(ctx); err == nil {
		err = r.do(ctx, received, out)
	}
	if err != nil {
		return errors.New(r.raised(r.key, err))
	}
	return nil
}

func (r *run) unseal(hello *Hello) error {
	file, err := os.ReadFile(hello.Paths[hello.Common.Setup])
	if err != nil {
		return fmt.Errorf("the job's files have not reached the executor: %w", err)
	}
	half := file[:min(len(file), HalfKeySize)]
	if r.key, err = NewKey(hello.Common.HalfKey, half); err != nil {
		return err
	}
	if err := r.key.Open(file[len(half):], &r.setup); err != nil {
		return err
	}
	return r.key.Open(hello.Chain, &r.chain)
}

func (r *run) verify(ctx context.Context) error {
	if !bytes.Equal(Fingerprint(r.Ops), r.setup.Fingerprint) {
		return diag.Errorf(diag.Span{}, "an executor has made another plan of the pipeline than the client").
			WithHint("the cluster's worker_binary must be the same release of weft, and extensions must plan alike each time")
	}
	_, err := r.Staging.Stat(ctx, store.Join(r.setup.Location, Marker))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return diag.Errorf(diag.Span{}, "an executor cannot see the staging folder %s", r.setup.Location).
			WithHint("set the cluster's staging to a shared file system or an object store that the executors can write to")
	}
	return err
}

// orphaned waits for the parent process to die. The end of stdin tells that sooner, unless unread rows stand before it.
func orphaned(ctx context.Context) error {
	for parent, ticks := os.Getppid(), time.Tick(time.Second/2); os.Getppid() == parent; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.New("the executor has gone")
}

// receive passes on Spark's rows, and returns only when nothing more can come.
func receive(in *staging.Parts, to *pipe) error {
	for ended := false; ; {
		kind, content, err := in.Next()
		switch {
		case err != nil:
			return fmt.Errorf("the executor has ended the task: %w", err)
		case ended:
			return errors.New("internal error: the executor goes on after its last rows")
		case kind == wire.PartDone:
			ended = true
			to.end()
			continue
		}
		batch, err := staging.Decode(content, to.schema)
		if err == nil {
			err = to.send(batch)
		}
		if err != nil {
			return err
		}
	}
}
