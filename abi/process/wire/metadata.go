package wire

import (
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The positions of members in the tables of Arrow's Message.fbs and Schema.fbs, and the tags of their unions.
const (
	messageKind, messageHeader, messagePairs = 1, 2, 4
	schemaFields, schemaPairs                = 1, 2
	fieldKind, fieldChildren, fieldPairs     = 2, 5, 6
	batchCompression                         = 3

	kindSchema, kindRecordBatch = 1, 3
	kindUnion                   = 14

	// maxFieldDepth allows 64 maps, each of which is two of Arrow's levels.
	maxFieldDepth = 130
)

// checkMetadata refuses a message that would make the Arrow library allocate without bound: it trusts the lengths of
// lists, and running out of memory is not a panic that can be recovered from. This may itself panic.
func checkMetadata(meta []byte) error {
	message := flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}
	var header flatbuffers.Table
	message.Union(&header, member(message, messageHeader))
	room := budget(len(meta))
	sound := room.spend(message, messagePairs)
	switch message.GetByteSlot(slot(messageKind), 0) {
	case kindSchema:
		sound = sound && room.spend(header, schemaPairs) && room.spendOnFields(header, schemaFields, 0)
	case kindRecordBatch:
		sound = sound && member(header, batchCompression) == 0
	default:
		sound = false
	}
	if !sound {
		return errors.New("its stream is damaged, or is compressed, or has dictionaries or unions")
	}
	return nil
}

// budget is how many more items a message's lists may have.
type budget int

func slot(position int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*position) }

func member(t flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(position)))
}

func (b *budget) spend(t flatbuffers.Table, position int) bool {
	if list := member(t, position); list != 0 {
		*b -= budget(t.VectorLen(list))
	}
	return *b >= 0
}

func (b *budget) spendOnFields(t flatbuffers.Table, position, depth int) bool {
	list := member(t, position)
	sound := depth <= maxFieldDepth && b.spend(t, position)
	for i := 0; sound && list != 0 && i < t.VectorLen(list); i++ {
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(list) + flatbuffers.UOffsetT(4*i))}
		sound = field.GetByteSlot(slot(fieldKind), 0) != kindUnion && b.spend(field, fieldPairs) &&
			b.spendOnFields(field, fieldChildren, depth+1)
	}
	return sound
}
