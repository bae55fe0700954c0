//go:build unix

package process

import (
	"errors"
	"strconv"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
	"github.com/weft/weft/abi/process/wire"
)

// holdBytes is how much of an answer waits for the rest, so that most answers are one message.
const holdBytes = 1 << 20

// instance stands between a stream and a guest, which it calls as the sandbox would.
type instance struct {
	plugin *guest.Plugin
	call   func(op int, request []byte, base uint32) int
	send   func(message []byte) error
	lent   []byte

	// opened is the open class's outputs, and fields those of the operation under way.
	opened, fields []abi.Field
	held           []byte
	reply, failure []byte
	err            error
}

func newInstance(plugin *guest.Plugin, send func([]byte) error) *instance {
	in := &instance{plugin: plugin, send: send}
	in.call = plugin.Start(in.receive)
	return in
}

// answer does one operation. Its error is the stream's; the guest's own is sent to the host.
func (in *instance) answer(message []byte) error {
	in.held, in.reply, in.failure = nil, nil, nil
	if err := errors.Join(in.do(message), in.err); err != nil {
		in.failure = abi.Encode(&abi.Error{Text: err.Error()})
	}
	if in.failure != nil {
		return in.send(wire.Append(in.held, wire.PartError, in.failure))
	}
	if in.reply != nil {
		in.held = wire.Append(in.held, wire.PartMessage, in.reply)
	}
	return in.send(wire.Append(in.held, wire.PartDone, nil))
}

func (in *instance) do(message []byte) error {
	op, call, request, err := readRequest(message)
	if err != nil {
		return err
	}
	switch in.fields = in.opened; {
	case op == abi.OpDescribe && len(request) > 0:
		return errors.New("the plugin has no class " + strconv.Quote(string(request)))
	case op == abi.OpOpen:
		err = in.learnOutputs(request)
	case op == abi.OpFunction && call.Function < len(in.plugin.Functions):
		in.fields = make([]abi.Field, 1)
		in.fields[0].Type, err = abi.ParseType(in.plugin.Functions[call.Function].Result)
	}
	if err != nil || in.failure != nil {
		return err
	}
	if len(call.Batches) > 0 {
		size := call.Size()
		if size > len(in.lent) {
			in.lent = make([]byte, size+size/8)
		}
		request = in.lent[:size]
		call.Write(request, 0)
	}
	if in.call(op, request, 0) == abi.StatusUnknownOp {
		return errors.New("it does not know operation " + strconv.Itoa(op))
	}
	return nil
}

// learnOutputs plans a class, since a guest's batches do not carry their whole types and Arrow's must.
func (in *instance) learnOutputs(request []byte) error {
	if in.call(abi.OpPlan, request, 0) != abi.StatusDone {
		return nil
	}
	var planned abi.Plan
	err := abi.Decode(in.reply, &planned)
	in.opened, in.reply, in.held = planned.Fields(), nil, nil
	return err
}

func readRequest(message []byte) (op int, call abi.Call, request []byte, err error) {
	for len(message) > 0 && err == nil {
		var kind, flags int
		var content []byte
		switch kind, content, message, err = wire.Cut(message); kind {
		case wire.PartCall:
			op, call.Function, flags, err = wire.ReadCall(content)
			call.Continued, call.Unfinished = flags&wire.FlagContinued != 0, flags&wire.FlagUnfinished != 0
		case wire.PartMessage:
			request = content
		case wire.PartBatch:
			var batch abi.Batch
			var groups []int32
			batch, _, groups, err = wire.ReadBatch(content)
			batch.Groups = groups
			call.Batches = append(call.Batches, batch)
		}
	}
	return op, call, request, err
}

func (in *instance) receive(what int, message []byte, batch *abi.Batch) {
	if in.err == nil && len(in.held) > holdBytes {
		in.held, in.err = nil, in.send(in.held)
	}
	switch {
	case in.err != nil:
	case what == abi.SendBatch:
		in.held, in.err = wire.AppendBatch(in.held, in.fields, batch)
	case what == abi.SendLog:
		in.held = wire.Append(in.held, wire.PartLog, message)
	case what == abi.SendReply:
		in.reply = message
	case what == abi.SendError:
		in.failure = message
	}
}
