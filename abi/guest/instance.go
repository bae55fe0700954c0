package guest

import (
	"errors"
	"runtime"
	"strconv"
	"strings"

	"github.com/weft/weft/abi"
)

// A sender hands the host a message or, for abi.SendBatch, a batch.
type sender = func(what int, message []byte, batch *abi.Batch)

// Start makes an instance of the plugin and returns its weft_call, which takes a request as the host
// wrote it at the address base. It is for Register and package guesttest; plugins do not call it.
func (p *Plugin) Start(send func(what int, message []byte, batch *abi.Batch)) func(op int, request []byte, base uint32) (status int) {
	in := &instance{plugin: p, send: send, functions: make([]*function, len(p.Functions))}
	return in.call
}

type instance struct {
	plugin    *Plugin
	send      sender
	open      *Plan
	functions []*function
}

type function struct {
	args []*Column
	out  output
}

func (in *instance) call(op int, bytes []byte, base uint32) (status int) {
	if op < abi.OpDescribe || op > abi.OpFunction {
		return abi.StatusUnknownOp
	}
	defer func() {
		if value := recover(); value != nil {
			status = in.fail(panicError(value))
		}
	}()
	if err := in.do(op, request{bytes, int(base)}); err != nil {
		return in.fail(err)
	}
	return abi.StatusDone
}

func (in *instance) fail(err error) int {
	var message abi.Error
	if detail := (*abi.Error)(nil); errors.As(err, &detail) {
		message = *detail
	}
	message.Text = err.Error()
	in.send(abi.SendError, abi.Encode(&message), nil)
	return abi.StatusFailed
}

func (in *instance) do(op int, r request) (err error) {
	switch op {
	case abi.OpDescribe:
		module, err := in.plugin.describe()
		if err == nil {
			in.send(abi.SendReply, abi.Encode(module), nil)
		}
		return err
	case abi.OpPlan:
		plan, err := in.plan(r.bytes)
		if err == nil {
			in.send(abi.SendReply, abi.Encode(plan.reply()), nil)
		}
		return err
	case abi.OpOpen:
		in.open, err = in.plan(r.bytes)
		return err
	case abi.OpFunction:
		return in.function(r)
	}
	if in.open == nil {
		return failure("no class is open")
	}
	if op == abi.OpFlush {
		plan := in.open
		in.open = nil
		return plan.flush()
	}
	return in.open.process(r, op == abi.OpSide)
}

func (in *instance) plan(message []byte) (*Plan, error) {
	r := &abi.Request{}
	if err := abi.Decode(message, r); err != nil {
		return nil, err
	}
	for i := range in.plugin.Classes {
		if class := &in.plugin.Classes[i]; class.Name == r.Class {
			return newPlan(class, r, in.send)
		}
	}
	return nil, failure("the plugin has no class " + strconv.Quote(r.Class))
}

func (in *instance) function(r request) error {
	index := r.call(callFunction)
	declared := &in.plugin.Functions[index]
	f := in.functions[index]
	if f == nil {
		signature, err := declared.describe()
		if err != nil {
			return err
		}
		f = &function{out: output{builders: []*Builder{newBuilder(abi.Field{Name: declared.Name, Type: signature.Result})}}}
		for i, arg := range signature.Args {
			f.args = append(f.args, newColumn(arg, abi.Source{Column: i}))
		}
		in.functions[index] = f
	}
	rows := r.member(r.batch(0), batchRows)
	r.show(f.args, r.member(r.batch(0), batchColumns))
	if err := declared.Call(rows, f.args, f.out.builders[0]); err != nil {
		return err
	}
	f.out.emit(rows, in.send)
	hide(f.args)
	return nil
}

func (p *Plan) process(r request, side bool) error {
	// The primary input is first in the call and last to be handled, so that it can use the others.
	for i := r.call(callBatchCount) - 1; i >= 0; i-- {
		at := r.batch(i)
		in := p.inputs[r.member(at, batchInput)]
		in.rows = r.member(at, batchRows)
		in.groups = r.int32s(r.member(at, batchGroups), r.call(callGroupCount)+1)
		r.show(in.columns, r.member(at, batchColumns))
		if in.onBatch != nil {
			if err := in.onBatch(in.rows); err != nil {
				return err
			}
		}
	}
	if !side {
		if err := p.processGroups(r.call(callGroupCount), r.call(callFlags)); err != nil {
			return err
		}
		if p.shape == abi.ShapeColumns {
			p.out.emit(p.rows, p.send)
		} else {
			p.Emit()
		}
	}
	for _, in := range p.inputs {
		in.rows, in.groups = 0, nil
		hide(in.columns)
	}
	return nil
}

func (p *Plan) processGroups(count, flags int) error {
	for i := 0; i < count && p.onGroup != nil; i++ {
		err := p.onGroup(Group{
			Start: int(p.groups[i]), End: int(p.groups[i+1]), index: i,
			First: i > 0 || flags&flagContinued == 0,
			Last:  i < count-1 || flags&flagUnfinished == 0,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) flush() error {
	if p.onFlush != nil {
		if err := p.onFlush(); err != nil {
			return err
		}
	}
	if p.shape != abi.ShapeColumns {
		p.Emit()
		return nil
	}
	for _, b := range p.out.builders {
		if b.length > 0 {
			return b.failure("is written in the flush, which needs NewRows or PickRows")
		}
	}
	return nil
}

// panicError must be called while panicking, when the stack still holds the place of the panic.
func panicError(value any) error {
	text := "a value that is neither text nor an error"
	switch v := value.(type) {
	case *abi.Error:
		return v
	case error:
		text = v.Error()
	case string:
		text = v
	case int:
		text = strconv.Itoa(v)
	case interface{ String() string }:
		text = v.String()
	}
	return failure("panic: " + text + panicPlace())
}

// panicPlace names the innermost frame that belongs to neither the runtime nor this package.
func panicPlace() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "internal/") && !strings.Contains(f.Function, "abi/guest.") {
			return " (" + f.File[strings.LastIndexByte(f.File, '/')+1:] + ":" + strconv.Itoa(f.Line) + ")"
		}
	}
	return ""
}
