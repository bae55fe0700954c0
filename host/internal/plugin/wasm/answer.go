package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

const (
	maxMessage = 16 << 20
	// columnCost is the host's own memory for a column, charged so that endless tiny batches meet the output limit.
	columnCost = 256
)

// answer is what a guest has sent in one operation.
type answer struct {
	wantsReply bool
	reply      []byte
	results    []plan.TransformResult
	cost       int64
	failure    *abi.Error
}

func (a *answer) outcome(op, status uint32) error {
	switch {
	case a.failure != nil:
		return a.failure
	case status == abi.StatusFailed:
		return errors.New("it failed without saying why")
	case status == abi.StatusUnknownOp:
		return fmt.Errorf("it does not know operation %d of the ABI", op)
	case status != abi.StatusDone:
		return fmt.Errorf("it returned the unknown status %d", status)
	case a.wantsReply:
		return errors.New("it sent no reply")
	}
	return nil
}

// receive is the import weft.send.
func (in *instance) receive(what, ptr, size uint32) {
	in.checkTime()
	var err error
	if what == abi.SendBatch {
		err = in.receiveBatch(ptr, size)
	} else {
		err = in.receiveMessage(what, ptr, size)
	}
	if err != nil {
		in.stop(err)
	}
}

func (in *instance) receiveMessage(what, ptr, size uint32) error {
	if size == 0 {
		ptr = 0
	}
	content, inRange := in.memory.view(ptr, int(size))
	if !inRange || size > maxMessage {
		return fmt.Errorf("it sent a message of %d bytes at address %d, which is out of range", size, ptr)
	}
	switch what {
	case abi.SendReply:
		if !in.answer.wantsReply {
			return errors.New("it sent a reply where none was due")
		}
		in.answer.reply, in.answer.wantsReply = bytes.Clone(content), false
	case abi.SendLog:
		in.chargeLog(len(content))
		var entry abi.Log
		if err := abi.Decode(content, &entry); err != nil {
			return fmt.Errorf("it sent a malformed log entry: %w", err)
		}
		in.log(entry)
	case abi.SendError:
		if in.answer.failure != nil {
			return in.answer.failure
		}
		in.answer.failure = &abi.Error{}
		if err := abi.Decode(bytes.Clone(content), in.answer.failure); err != nil {
			return fmt.Errorf("it sent a malformed error: %w", err)
		}
	default:
		return fmt.Errorf("it sent something of the unknown kind %d", what)
	}
	return nil
}

func (in *instance) receiveBatch(ptr, size uint32) error {
	want, a := in.expected.Expect, &in.answer
	if want.Shape == 0 || want.Shape == abi.ShapeColumns && len(a.results) > 0 {
		return errors.New("it sent a batch where none was due")
	}
	want.MaxBytes = int64(in.limits.Output)
	batch, cost, err := abi.ReadBatch(in.memory.bytes, ptr, size, want)
	if err != nil {
		return fmt.Errorf("it sent a batch that is refused: %w", err)
	}
	if a.cost += cost; a.cost > want.MaxBytes {
		return fmt.Errorf("its output in one call is over its limit of %s", in.limits.Output)
	}
	a.cost += columnCost * int64(1+countColumns(batch.Columns))
	if batch.Rows > 0 {
		a.results = append(a.results, plan.TransformResult{
			Batch:      vec.Batch{Rows: batch.Rows, Columns: columns.Decode(in.expected.schema, batch.Columns)},
			SourceRows: slices.Clone(batch.SourceRows),
		})
	}
	return nil
}

func countColumns(columns []abi.Column) int {
	count := len(columns)
	for i := range columns {
		count += countColumns(columns[i].Children)
	}
	return count
}
