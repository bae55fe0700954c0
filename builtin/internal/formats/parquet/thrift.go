package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// These structures stand in for parquet-go's, which cannot tell a missing null count or checksum from zero, and put a
// null count in every page header that they write.

type footer struct {
	Schema       thrift.Slice[meta.SchemaElement] `thrift:"2,required"`
	Rows         int64                            `thrift:"3,required"`
	RowGroups    thrift.Slice[rowGroup]           `thrift:"4,required"`
	KeyValues    thrift.Slice[keyValue]           `thrift:"5,optional"`
	CreatedBy    string                           `thrift:"6,optional"`
	ColumnOrders thrift.Slice[meta.ColumnOrder]   `thrift:"7,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	Rows    int64                     `thrift:"3,required"`
}

type columnChunk struct {
	Path   string                    `thrift:"1,optional"`
	Meta   chunkMeta                 `thrift:"3,optional"`
	Crypto meta.ColumnCryptoMetaData `thrift:"8,optional"`
}

type chunkMeta struct {
	Type             meta.Type                   `thrift:"1,required"`
	Encodings        thrift.Slice[meta.Encoding] `thrift:"2,optional"`
	Codec            meta.CompressionCodec       `thrift:"4,required"`
	Values           int64                       `thrift:"5,required"`
	UncompressedSize int64                       `thrift:"6,required"`
	CompressedSize   int64                       `thrift:"7,required"`
	DataOffset       int64                       `thrift:"9,required"`
	DictionaryOffset int64                       `thrift:"11,optional"`
	Statistics       statistics                  `thrift:"12,optional"`
	BloomOffset      int64                       `thrift:"14,optional"`
}

type statistics struct {
	SignedMax []byte             `thrift:"1,optional"`
	SignedMin []byte             `thrift:"2,optional"`
	Nulls     thrift.Null[int64] `thrift:"3,optional"`
	Max       []byte             `thrift:"5,optional"`
	Min       []byte             `thrift:"6,optional"`
}

type pageHeader struct {
	Type             meta.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                  `thrift:"2,required"`
	CompressedSize   int32                                  `thrift:"3,required"`
	Checksum         thrift.Null[int32]                     `thrift:"4,optional"`
	V1               thrift.Null[dataPageHeader]            `thrift:"5,optional"`
	Dictionary       thrift.Null[meta.DictionaryPageHeader] `thrift:"7,optional"`
	V2               thrift.Null[meta.DataPageHeaderV2]     `thrift:"8,optional"`
}

type dataPageHeader struct {
	Values      int32         `thrift:"1,required"`
	Encoding    meta.Encoding `thrift:"2,required"`
	DefEncoding meta.Encoding `thrift:"3,required"`
	RepEncoding meta.Encoding `thrift:"4,required"`
}

var (
	errCutShort  = errors.New("its data ends too early")
	errBadThrift = errors.New("its metadata is malformed")
)

func encodeThrift(value any) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), value)
}

// decodeThrift decodes the structure that data starts with, and returns its size. The result points into data.
// It is walked first, because the decoder allocates whatever a list claims and recurses without limit.
func decodeThrift(data []byte, into any) (int, error) {
	walk := cursor{data: data}
	if walk.skipThrift(thrift.STRUCT, 0); walk.err != nil {
		return 0, walk.err
	}
	size := len(data) - len(walk.data)
	if thrift.Unmarshal(new(thrift.CompactProtocol), data[:size], into) != nil {
		return 0, errBadThrift
	}
	return size, nil
}

// cursor consumes bytes. After its first error it yields zeros.
type cursor struct {
	data []byte
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err, c.data = err, nil
	}
}

func (c *cursor) take(count uint64) []byte {
	if count > uint64(len(c.data)) {
		c.fail(errCutShort)
		return nil
	}
	taken := c.data[:count]
	c.data = c.data[count:]
	return taken
}

func (c *cursor) byte() byte {
	if taken := c.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// prefixed takes a run of bytes that starts with its 4-byte length.
func (c *cursor) prefixed() []byte {
	if length := c.take(4); length != nil {
		return c.take(uint64(binary.LittleEndian.Uint32(length)))
	}
	return nil
}

func (c *cursor) uvarint() uint64 {
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.fail(errCutShort)
		return 0
	}
	c.data = c.data[size:]
	return value
}

func (c *cursor) skipThrift(t thrift.Type, depth int) {
	const deepest, longList = 32, 15
	if depth > deepest {
		c.fail(errBadThrift)
		return
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		c.byte()
	case thrift.I16, thrift.I32, thrift.I64:
		c.uvarint()
	case thrift.DOUBLE:
		c.take(8)
	case thrift.BINARY:
		c.take(c.uvarint())
	case thrift.LIST, thrift.SET:
		head := c.byte()
		count := uint64(head >> 4)
		if count == longList {
			count = c.uvarint()
		}
		for ; count > 0 && c.err == nil; count-- {
			c.skipThrift(thrift.Type(head&0xf), depth+1)
		}
	case thrift.STRUCT:
		for head := c.byte(); head != 0; head = c.byte() {
			if head>>4 == 0 {
				c.uvarint()
			}
			if field := thrift.Type(head & 0xf); field != thrift.TRUE && field != thrift.FALSE {
				c.skipThrift(field, depth+1)
			}
		}
	default:
		c.fail(errBadThrift)
	}
}
