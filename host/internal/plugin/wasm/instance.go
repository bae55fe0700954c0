package wasm

import (
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// instance speaks the ABI to one running guest.
type instance struct {
	sandbox
	// self leads host functions back to the instance. It is never cancelled: fuel stops the guest, not wazero.
	self             context.Context
	guest            api.Module
	lend, operate    api.Function
	stack            [3]uint64
	encoder          columns.Encoder
	opened, expected outputs
	answer           answer
}

// outputs describes the batches that a guest may send. The zero value allows none.
type outputs struct {
	abi.Expect
	schema vec.Schema
}

func (m *module) Start(ctx context.Context, log func(abi.Log)) (plugin.Instance, error) {
	limit := max(m.memoryLimit(), pageSize)
	reserved, err := reserve(int(limit))
	if err != nil {
		return nil, fmt.Errorf("reserve its %s of memory: %w", limit, err)
	}
	in := &instance{sandbox: sandbox{limits: m.limits, log: log, memory: memory{bytes: reserved, limit: uint64(limit)}}}
	in.self = context.WithValue(context.Background(), instanceKey{}, in)
	if in.files, err = openFolder(m.files); err != nil {
		in.Close()
		return nil, err
	}
	if err := in.guard(ctx, func() error { return in.start(m) }); err != nil {
		in.Close()
		return nil, fmt.Errorf("while starting, %w", err)
	}
	return in, nil
}

func (in *instance) start(m *module) error {
	guest, err := m.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.self, &in.memory), m.compiled, in.config())
	if err != nil {
		return crash(err)
	}
	in.guest, in.lend, in.operate = guest, guest.ExportedFunction(abi.ExportBuffer), guest.ExportedFunction(abi.ExportCall)
	if initialize := guest.ExportedFunction(exportInitialize); initialize != nil {
		if _, err := in.invoke(initialize); err != nil {
			return err
		}
	}
	version, err := in.invoke(guest.ExportedFunction(abi.ExportVersion))
	if err == nil && version != abi.Version {
		return fmt.Errorf("it asked for version %d of the ABI, and this weft has version %d", version, abi.Version)
	}
	return err
}

func (in *instance) Close() {
	if in.guest != nil {
		in.guest.Close(in.self)
	}
	if in.memory.bytes != nil {
		release(in.memory.bytes)
	}
	in.files.close()
	in.guest, in.memory.bytes = nil, nil
}

func (in *instance) invoke(f api.Function, args ...uint32) (uint32, error) {
	for i, arg := range args {
		in.stack[i] = uint64(arg)
	}
	err := f.CallWithStack(in.self, in.stack[:])
	return uint32(in.stack[0]), crash(err)
}

// request is what an operation is given: an *abi.Call, or a message.
type request interface {
	Size() int
	Write(dst []byte, base uint32)
}

type message []byte

func (m message) Size() int { return len(m) }

func (m message) Write(dst []byte, _ uint32) { copy(dst, m) }

// do runs one operation, in which the guest may send the expected batches.
func (in *instance) do(ctx context.Context, op uint32, r request, expected outputs) (answer, error) {
	if in.guest == nil {
		return answer{}, errors.New("its instance is closed")
	}
	in.expected, in.answer = expected, answer{wantsReply: op == abi.OpDescribe || op == abi.OpPlan}
	err := in.guard(ctx, func() error {
		ptr, size, err := in.deliver(r)
		if err != nil {
			return err
		}
		status, err := in.invoke(in.operate, op, ptr, size)
		if err != nil {
			return err
		}
		return in.answer.outcome(op, status)
	})
	answered := in.answer
	in.answer = answer{}
	return answered, err
}

func (in *instance) deliver(r request) (ptr, size uint32, err error) {
	need := r.Size()
	if need == 0 {
		return 0, 0, nil
	}
	if uint64(need) >= min(in.memory.limit, columns.MaxRequest) {
		return 0, 0, fmt.Errorf("a row or a whole group of %d bytes does not fit in its memory, of which its limit is %s", need, in.limits.Memory)
	}
	if ptr, err = in.invoke(in.lend, uint32(need)); err != nil {
		return 0, 0, err
	}
	buffer, inRange := in.memory.view(ptr, need)
	if ptr == 0 {
		return 0, 0, fmt.Errorf("it has no room for a request of %d bytes", need)
	} else if !inRange || ptr%abi.Alignment != 0 {
		return 0, 0, fmt.Errorf("%s returned the address %d, which is out of range or not a multiple of %d", abi.ExportBuffer, ptr, abi.Alignment)
	}
	r.Write(buffer, ptr)
	return ptr, uint32(need), nil
}

func (in *instance) ask(ctx context.Context, op uint32, r request, reply abi.Message) error {
	answered, err := in.do(ctx, op, r, outputs{})
	if err != nil {
		return err
	}
	if err := abi.Decode(answered.reply, reply); err != nil {
		return fmt.Errorf("it sent a malformed reply: %w", err)
	}
	return nil
}

func (in *instance) Describe(ctx context.Context) (*abi.Module, error) {
	described := &abi.Module{}
	return described, in.ask(ctx, abi.OpDescribe, message(nil), described)
}

func (in *instance) Plan(ctx context.Context, r *abi.Request) (*abi.Plan, error) {
	planned := &abi.Plan{}
	return planned, in.ask(ctx, abi.OpPlan, message(abi.Encode(r)), planned)
}

func (in *instance) Open(ctx context.Context, r *abi.Request, planned *abi.Plan) error {
	in.opened = outputsOf(planned.Fields(), planned.Shape)
	_, err := in.do(ctx, abi.OpOpen, message(abi.Encode(r)), outputs{})
	return err
}

func outputsOf(fields []abi.Field, shape abi.Shape) outputs {
	return outputs{abi.Expect{Fields: fields, Shape: shape}, plugin.SchemaOf(fields)}
}

func (in *instance) Side(ctx context.Context, rows plan.TransformRows) error {
	_, err := in.exchange(ctx, abi.OpSide, abi.Call{}, []plan.TransformRows{rows}, outputs{})
	return err
}

func (in *instance) Process(ctx context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	return in.exchange(ctx, abi.OpProcess, abi.Call{Continued: call.Continued, Unfinished: call.Unfinished}, call.Batches, in.opened)
}

func (in *instance) Flush(ctx context.Context) ([]plan.TransformResult, error) {
	answered, err := in.do(ctx, abi.OpFlush, message(nil), in.opened)
	return answered.results, err
}

func (in *instance) Function(ctx context.Context, position int, result abi.Type, args vec.Batch) (*vec.Column, error) {
	expected := outputsOf([]abi.Field{{Name: "result", Type: result}}, abi.ShapeColumns)
	results, err := in.exchange(ctx, abi.OpFunction, abi.Call{Function: position}, []plan.TransformRows{{Batch: args}}, expected)
	if err != nil {
		return nil, err
	}
	if len(results) == 0 {
		return vec.Nulls(expected.schema[0].Type, 0), nil
	}
	return results[0].Columns[0], nil
}

func (in *instance) exchange(ctx context.Context, op uint32, call abi.Call, batches []plan.TransformRows, expected outputs) ([]plan.TransformResult, error) {
	var err error
	if call.Batches, err = in.encoder.Batches(batches); err != nil {
		return nil, err
	}
	expected.InputRows = batches[0].Rows
	answered, err := in.do(ctx, op, &call, expected)
	if err == nil && expected.Shape == abi.ShapeColumns && expected.InputRows > 0 && len(answered.results) == 0 {
		return nil, fmt.Errorf("it sent no batch for its %d rows", expected.InputRows)
	}
	return answered.results, err
}
