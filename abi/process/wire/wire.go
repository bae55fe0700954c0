// Package wire is what weft and its out-of-process extensions say to each other, as docs/process-protocol.md specifies
// it. Authors of extensions use package process instead.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The protocol's version, its one gRPC method, and the metadata that authenticates a call.
const (
	Version  = 1
	Service  = "weft.process.v1.Extension"
	Method   = "Instance"
	TokenKey = "weft-token"
)

// The variables that a child is launched with.
const (
	EnvProtocol = "WEFT_PROTOCOL"
	EnvPort     = "WEFT_PORT"
	EnvToken    = "WEFT_TOKEN"
)

// StatusNoPort is the exit status of a child that cannot bind its port.
const StatusNoPort = 75

// The kinds of parts.
const (
	PartMessage = 1 + iota
	PartBatch
	PartLog
	PartError
	PartDone
	PartCall
)

// The flags of a PartCall.
const (
	FlagContinued = 1 << iota
	FlagUnfinished
)

const partHeader = 8

func padding(size int) int { return -size & 7 }

// Append adds a part to a message.
func Append(message []byte, kind int, content []byte) []byte {
	return finishPart(append(appendWords(message, kind, 0), content...), len(message))
}

// AppendCall adds the part that begins an operation.
func AppendCall(message []byte, op, function, flags int) []byte {
	return Append(message, PartCall, appendWords(nil, op, function, flags))
}

// ReadCall reads the content of a PartCall.
func ReadCall(content []byte) (op, function, flags int, err error) {
	if len(content) < 12 {
		return 0, 0, 0, errors.New("a call is cut short")
	}
	return word(content, 0), word(content, 1), word(content, 2), nil
}

// Cut returns the first part of a message, and the others.
func Cut(message []byte) (kind int, content, rest []byte, err error) {
	if len(message) < partHeader || word(message, 1) > len(message)-partHeader {
		return 0, nil, nil, errors.New("a part runs past the end of its message")
	}
	end := partHeader + word(message, 1)
	return word(message, 0), message[partHeader:end:end], message[min(end+padding(end), len(message)):], nil
}

func finishPart(message []byte, start int) []byte {
	size := len(message) - start - partHeader
	binary.LittleEndian.PutUint32(message[start+4:], uint32(size))
	return append(message, make([]byte, padding(size))...)
}

func appendWords(b []byte, words ...int) []byte {
	for _, w := range words {
		b = binary.LittleEndian.AppendUint32(b, uint32(w))
	}
	return b
}

func word(b []byte, i int) int { return int(binary.LittleEndian.Uint32(b[4*i:])) }

// Codec makes gRPC send a []byte, and receive into a *[]byte, as it is.
type Codec struct{}

// Name is the content type that every gRPC library accepts.
func (Codec) Name() string { return "proto" }

// Marshal returns a []byte unchanged.
func (Codec) Marshal(v any) ([]byte, error) {
	message, ok := v.([]byte)
	if !ok {
		return nil, fmt.Errorf("a message is bytes, not %T", v)
	}
	return message, nil
}

// Unmarshal stores the data in a *[]byte.
func (Codec) Unmarshal(data []byte, v any) error {
	message, ok := v.(*[]byte)
	if !ok {
		return fmt.Errorf("a message is bytes, not %T", v)
	}
	*message = data
	return nil
}
