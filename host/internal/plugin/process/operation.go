package process

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	memoryInterval = 25 * time.Millisecond
	// columnCost is the host's own memory for a column, charged so that endless tiny batches meet the output limit.
	columnCost = 256
	// firstBatch is where abi.Call puts its first batch: after its own struct, aligned.
	firstBatch = 2 * abi.Alignment
)

// operation is one request to a child, and its answer.
type operation struct {
	request []byte
	// reply is the message that is due, if any. Without a Shape, expected allows no batch.
	reply    abi.Message
	expected abi.Expect

	results []plan.TransformResult
	logs    []abi.Log
	cost    int64
	done    bool
	failure *abi.Error
}

// run does an operation within the limits, on a stream that it opens if need be. Any fault but an error that the
// extension reports kills the child.
func (c *child) run(s **stream, o *operation) error {
	defer c.enforceLimits()()
	err := c.exchange(s, o)
	if err == nil {
		err = c.checkMemory()
	}
	if err != nil {
		err = c.stop(err)
	} else if o.failure != nil {
		(*s).close()
		*s, err = nil, o.failure
	}
	o.logs = append(c.prints.take(), o.logs...)
	return err
}

func (c *child) enforceLimits() (stop func()) {
	finished, deadline := make(chan struct{}), time.After(c.limits.Time)
	go func() {
		for {
			select {
			case <-finished:
				return
			case <-c.exited:
				// A grandchild may have kept the connection open.
				_ = c.stop(c.death())
				return
			case <-deadline:
				_ = c.stop(fmt.Errorf("a call took longer than its time limit of %s", c.limits.Time))
				return
			case <-time.After(memoryInterval):
				if err := c.checkMemory(); err != nil {
					_ = c.stop(err)
				}
			}
		}
	}()
	return func() { close(finished) }
}

func (c *child) checkMemory() error {
	if held := c.memory(); held > c.limits.Memory {
		return fmt.Errorf("its process holds %s of memory, which is over its limit of %s", held>>20<<20, c.limits.Memory)
	}
	return nil
}

func (c *child) exchange(s **stream, o *operation) (err error) {
	if *s == nil {
		if *s, err = c.newStream(); err != nil {
			return c.broken(err)
		}
	}
	// After io.EOF, it is receiving that tells why.
	if err := (*s).SendMsg(o.request); err != nil && !errors.Is(err, io.EOF) {
		return c.broken(err)
	}
	for !o.done {
		var message []byte
		if err := (*s).RecvMsg(&message); err != nil {
			return c.broken(err)
		}
		for len(message) > 0 {
			var kind int
			var content []byte
			if kind, content, message, err = wire.Cut(message); err != nil {
				return fmt.Errorf("it sent a malformed message: %w", err)
			}
			if err := c.receive(o, kind, content); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *child) broken(err error) error {
	switch {
	case status.Code(err) == codes.ResourceExhausted:
		return c.tooMuchOutput()
	case c.exitsSoon():
		return c.death()
	}
	return fmt.Errorf("the connection to its process broke: %w\n%s", err, c.prints.last())
}

func (c *child) tooMuchOutput() error {
	return fmt.Errorf("its output in one call is over its limit of %s", c.limits.Output)
}

func (c *child) receive(o *operation, kind int, content []byte) (err error) {
	switch {
	case o.done:
		return errors.New("it sent more after the end of its answer")
	case kind == wire.PartBatch:
		return c.receiveBatch(o, content)
	case kind == wire.PartMessage && o.reply != nil:
		err, o.reply = abi.Decode(content, o.reply), nil
	case kind == wire.PartLog:
		var entry abi.Log
		if err = abi.Decode(content, &entry); len(o.logs) < maxLogs {
			entry.Text = strings.Clone(entry.Text[:min(len(entry.Text), maxLineBytes)])
			o.logs = append(o.logs, entry)
		}
	case kind == wire.PartError:
		o.done, o.failure = true, &abi.Error{}
		err = abi.Decode(content, o.failure)
	case kind == wire.PartDone:
		o.done = true
		return o.checkComplete()
	default:
		return fmt.Errorf("it sent a part of kind %d where none was due", kind)
	}
	if err != nil {
		return fmt.Errorf("it sent a message that is refused: %w", err)
	}
	return nil
}

func (o *operation) checkComplete() error {
	if o.reply != nil {
		return errors.New("it sent no reply")
	}
	if o.expected.Shape == abi.ShapeColumns && o.expected.InputRows > 0 && len(o.results) == 0 {
		return fmt.Errorf("it sent no batch for its %d rows", o.expected.InputRows)
	}
	return nil
}

func (c *child) receiveBatch(o *operation, content []byte) error {
	want := o.expected
	if want.Shape == 0 || want.Shape == abi.ShapeColumns && len(o.results) > 0 {
		return errors.New("it sent a batch where none was due")
	}
	sent, err := readBatch(content, want)
	if err != nil {
		return fmt.Errorf("it sent a batch that is refused: %w", err)
	}
	// Laid out as a guest's, the batch meets the very checks that the sandbox makes.
	call := abi.Call{Batches: []abi.Batch{sent}}
	size := call.Size()
	if want.MaxBytes = int64(c.limits.Output); o.cost+int64(size) > want.MaxBytes {
		return c.tooMuchOutput()
	}
	if size > len(c.scratch) {
		c.scratch = make([]byte, size+size/8)
	}
	call.Write(c.scratch, 0)
	batch, cost, err := abi.ReadBatch(c.scratch[:size], firstBatch, abi.BatchSize, want)
	if err != nil {
		return fmt.Errorf("it sent a batch that is refused: %w", err)
	}
	if o.cost += cost + columnCost*int64(1+len(batch.Columns)); batch.Rows > 0 {
		o.results = append(o.results, plan.TransformResult{
			Batch:      vec.Batch{Rows: batch.Rows, Columns: columns.Decode(plugin.SchemaOf(want.Fields), batch.Columns)},
			SourceRows: slices.Clone(batch.SourceRows),
		})
	}
	return nil
}

func readBatch(content []byte, want abi.Expect) (abi.Batch, error) {
	batch, fields, sources, err := wire.ReadBatch(content)
	switch batch.SourceRows = sources; {
	case err != nil:
		return batch, err
	case len(fields) != len(want.Fields):
		return batch, fmt.Errorf("it has %d columns where the schema has %d", len(fields), len(want.Fields))
	case want.Shape == abi.ShapeIndexed && len(sources) != batch.Rows:
		return batch, fmt.Errorf("it has %d source rows for its %d rows", len(sources), batch.Rows)
	}
	for i, f := range want.Fields {
		if !fields[i].Type.Equal(f.Type) {
			return batch, fmt.Errorf("column %q is %s where the schema has %s", f.Name, fields[i].Type, f.Type)
		}
	}
	return batch, nil
}
