package parquet

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/klauspost/compress/s2"
	meta "github.com/parquet-go/parquet-go/format"
)

func TestALargeDictionaryLeavesNoLargeBuffers(t *testing.T) {
	const count, length = 5000, 1000
	entry := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, length) }
	var body []byte
	for i := range count {
		body = append(binary.LittleEndian.AppendUint32(body, length), entry(i)...)
	}
	header := pageHeader{UncompressedSize: int32(len(body))}
	header.Dictionary.V = meta.DictionaryPageHeader{NumValues: count, Encoding: meta.Plain}
	s := pageStream{node: &node{leaf: &leaf{physical: meta.ByteArray}}, codec: meta.Snappy, shared: new(workspace)}
	if err := s.dictionaryPage(&header, s2.EncodeSnappy(nil, body)); err != nil {
		t.Fatal(err)
	}
	for i := range count {
		if !bytes.Equal(s.dictionary.at(i), entry(i)) {
			t.Fatalf("entry %d differs", i)
		}
	}
	if kept := cap(s.unpacked) + cap(s.shared.text); kept > longPageBytes {
		t.Errorf("%d bytes of buffers are kept", kept)
	}
}
