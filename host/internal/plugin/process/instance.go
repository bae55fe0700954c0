package process

import (
	"context"
	"errors"
	"strconv"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// instance holds a child, and a stream of its own, only once it opens a class. Until then any child will do.
type instance struct {
	module  *module
	log     func(abi.Log)
	encoder columns.Encoder

	held    *lease
	inputs  [][]abi.Field
	outputs abi.Expect
}

// lease is the use of a child.
type lease struct {
	*child
	own *stream
}

func (in *instance) Close() {
	if in.held != nil {
		in.end(in.held)
		in.held = nil
	}
}

func (in *instance) end(l *lease) {
	if l.own != nil {
		l.own.close()
	}
	in.module.release(l.child)
}

// ask does an operation that needs no open class.
func (in *instance) ask(ctx context.Context, o *operation) error {
	c, err := in.module.lease(ctx)
	if err != nil {
		return err
	}
	in.held = &lease{child: c}
	defer in.Close()
	return in.await(ctx, &c.common, o)
}

// tell does an operation of the open class.
func (in *instance) tell(ctx context.Context, o *operation) error {
	if in.held == nil {
		return errors.New("no class is open")
	}
	return in.await(ctx, &in.held.own, o)
}

// await returns as soon as the context ends. The operation then keeps the lease until it is over.
func (in *instance) await(ctx context.Context, s **stream, o *operation) error {
	held, outcome := in.held, make(chan error, 1)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	go func() {
		held.turn <- struct{}{}
		defer func() { <-held.turn }()
		outcome <- held.run(s, o)
	}()
	select {
	case err := <-outcome:
		for _, entry := range o.logs {
			in.log(entry)
		}
		return err
	case <-ctx.Done():
		in.held = nil
		in.module.interrupt(held.child, context.Cause(ctx))
		go func() {
			<-outcome
			in.end(held)
		}()
		return context.Cause(ctx)
	}
}

func request(op int, message []byte) []byte {
	call := wire.AppendCall(nil, op, 0, 0)
	if message == nil {
		return call
	}
	return wire.Append(call, wire.PartMessage, message)
}

func (in *instance) Describe(ctx context.Context) (*abi.Module, error) {
	described := &abi.Module{}
	return described, in.ask(ctx, &operation{request: request(abi.OpDescribe, nil), reply: described})
}

func (in *instance) DescribeClass(ctx context.Context, name string) (*abi.Module, error) {
	described := &abi.Module{}
	return described, in.ask(ctx, &operation{request: request(abi.OpDescribe, []byte(name)), reply: described})
}

func (in *instance) Plan(ctx context.Context, r *abi.Request) (*abi.Plan, error) {
	planned := &abi.Plan{}
	return planned, in.ask(ctx, &operation{request: request(abi.OpPlan, abi.Encode(r)), reply: planned})
}

func (in *instance) Open(ctx context.Context, r *abi.Request, planned *abi.Plan) error {
	in.Close()
	in.outputs, in.inputs = abi.Expect{Fields: planned.Fields(), Shape: planned.Shape}, make([][]abi.Field, len(planned.Inputs))
	for i, use := range planned.Inputs {
		for _, column := range use.Reads {
			in.inputs[i] = append(in.inputs[i], r.Inputs[i].Columns[column])
		}
	}
	in.module.early.Wait() // or it would share a child for good, beside one that is nearly ready
	c, err := in.module.lease(ctx)
	if err != nil {
		return err
	}
	in.held = &lease{child: c}
	return in.tell(ctx, &operation{request: request(abi.OpOpen, abi.Encode(r))})
}

// withBatches completes a request. Fields gives the columns of each input.
func (in *instance) withBatches(call []byte, expected abi.Expect, fields [][]abi.Field, batches ...plan.TransformRows) (*operation, error) {
	encoded, err := in.encoder.Batches(batches)
	for i := 0; err == nil && i < len(encoded); i++ {
		call, err = wire.AppendBatch(call, fields[encoded[i].Input], &encoded[i])
	}
	expected.InputRows = batches[0].Rows
	return &operation{request: call, expected: expected}, err
}

func (in *instance) Side(ctx context.Context, rows plan.TransformRows) error {
	o, err := in.withBatches(request(abi.OpSide, nil), abi.Expect{}, in.inputs, rows)
	if err != nil {
		return err
	}
	return in.tell(ctx, o)
}

func (in *instance) Process(ctx context.Context, call plan.TransformCall) ([]plan.TransformResult, error) {
	flags := 0
	if call.Continued {
		flags |= wire.FlagContinued
	}
	if call.Unfinished {
		flags |= wire.FlagUnfinished
	}
	o, err := in.withBatches(wire.AppendCall(nil, abi.OpProcess, 0, flags), in.outputs, in.inputs, call.Batches...)
	if err != nil {
		return nil, err
	}
	return in.results(ctx, o)
}

func (in *instance) Flush(ctx context.Context) ([]plan.TransformResult, error) {
	return in.results(ctx, &operation{request: request(abi.OpFlush, nil), expected: in.outputs})
}

func (in *instance) results(ctx context.Context, o *operation) ([]plan.TransformResult, error) {
	if err := in.tell(ctx, o); err != nil {
		return nil, err
	}
	return o.results, nil
}

func (in *instance) Function(ctx context.Context, position int, result abi.Type, args vec.Batch) (*vec.Column, error) {
	schema := make(vec.Schema, len(args.Columns))
	for i, c := range args.Columns {
		schema[i] = vec.Field{Name: "_" + strconv.Itoa(i), Type: c.Type}
	}
	expected := abi.Expect{Fields: []abi.Field{{Name: "result", Type: result}}, Shape: abi.ShapeColumns}
	o, err := in.withBatches(wire.AppendCall(nil, abi.OpFunction, position, 0), expected, [][]abi.Field{plugin.FieldsOf(schema)},
		plan.TransformRows{Batch: args})
	if err != nil {
		return nil, err
	}
	if err := in.ask(ctx, o); err != nil {
		return nil, err
	}
	if len(o.results) == 0 {
		return vec.Nulls(plugin.SchemaOf(expected.Fields)[0].Type, 0), nil
	}
	return o.results[0].Columns[0], nil
}
