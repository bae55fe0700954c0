package guesttest

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/guest"
)

const (
	// base is the pretended address of a request or a reply; 0 would be a null pointer.
	base        = abi.Alignment
	outputLimit = 1 << 30
)

// host is the other side of one instance.
type host struct {
	enter   func(op int, request []byte, base uint32) int
	reply   abi.Message
	expect  abi.Expect
	receive func(abi.Batch)
	log     []abi.Log
	err     error
}

func start(plugin *guest.Plugin) (*host, *abi.Module, error) {
	module := &abi.Module{}
	h := &host{reply: module}
	h.enter = plugin.Start(h.accept)
	if err := h.do(abi.OpDescribe, nil); err != nil {
		return nil, nil, err
	}
	return h, module, module.Check()
}

func (h *host) do(op int, request []byte) error {
	h.enter(op, request, base)
	// The real host reuses the buffer, so a plugin that keeps a view must see it spoil here too.
	for i := range request {
		request[i] = 0xdb
	}
	return h.err
}

func (h *host) call(op int, c *abi.Call) error { return h.do(op, layOut(c)[base:]) }

func layOut(c *abi.Call) (memory []byte) {
	memory = make([]byte, base+c.Size())
	c.Write(memory[base:], base)
	return memory
}

func (h *host) accept(what int, message []byte, batch *abi.Batch) {
	var err error
	switch what {
	case abi.SendReply:
		err = abi.Decode(message, h.reply)
	case abi.SendLog:
		h.log = append(h.log, abi.Log{})
		err = abi.Decode(message, &h.log[len(h.log)-1])
	case abi.SendError:
		failure := &abi.Error{}
		err = cmp.Or[error](abi.Decode(message, failure), failure)
	case abi.SendBatch:
		err = h.acceptBatch(batch)
	}
	h.err = cmp.Or(h.err, err)
}

func (h *host) acceptBatch(sent *abi.Batch) error {
	if h.receive == nil {
		return fmt.Errorf("the plugin sent rows before its primary input began")
	}
	const batchesMember = 20
	memory := layOut(&abi.Call{Batches: []abi.Batch{*sent}})
	h.expect.MaxBytes = outputLimit
	batch, _, err := abi.ReadBatch(memory, binary.LittleEndian.Uint32(memory[base+batchesMember:]), abi.BatchSize, h.expect)
	if err != nil {
		return fmt.Errorf("the plugin sent a malformed batch: %w", err)
	}
	h.receive(batch)
	return nil
}
