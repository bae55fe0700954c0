package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func TestLongPages(t *testing.T) {
	type row struct {
		A *string  `parquet:"a,optional,plain"`
		B []string `parquet:"b,plain"`
		C string   `parquet:"c,plain"`
	}
	r := rand.New(rand.NewPCG(1, 1))
	text := func() string { return strings.Repeat(fmt.Sprint(r.Int64()), r.IntN(8)*100) }
	rows := make([]row, 1200)
	var a, b, c []any
	for i := range rows {
		first, list := any(nil), []any{}
		if value := text(); i%7 != 0 {
			rows[i].A, first = &value, value
		}
		for j := range r.IntN(3) {
			rows[i].B = append(rows[i].B, text())
			list = append(list, rows[i].B[j])
		}
		rows[i].C = text()
		a, b, c = append(a, first), append(b, list), append(c, rows[i].C)
	}
	want := rowsOf(schemaFrom("a string, b array<string>, c string"), a, b, c)
	for _, codec := range []compress.Codec{&pq.Uncompressed, &pq.Snappy, &pq.Zstd, &pq.Gzip, &pq.Brotli} {
		t.Run(codec.String(), func(t *testing.T) {
			var file bytes.Buffer
			if err := pq.Write(&file, rows, pq.Compression(codec), pq.DataPageVersion(1), pq.PageBufferSize(16<<20)); err != nil {
				t.Fatal(err)
			}
			f := open(file.Bytes())
			got := must(read(f.Dataset(), format.Request{BatchRows: vec.DefaultBatchRows}))
			sameRows(t, got, want)

			s := pageStream{in: openFile{bytes.NewReader(file.Bytes())}, node: f.Dataset().(*dataset).fields[0], shared: new(workspace)}
			if err := s.start(&f.footer.RowGroups[0].Columns[0]); err != nil {
				t.Fatal(err)
			}
			for s.page.levels == 0 {
				must(s.nextPage(0))
			}
			if len(s.page.plain) > 2*pieceBytes {
				t.Errorf("%d bytes of the page are held at once", len(s.page.plain))
			}

			file.Bytes()[file.Len()/6] ^= 1
			if _, err := read(open(file.Bytes()).Dataset(), format.Request{}); err == nil {
				t.Error("a damaged page was read")
			}
		})
	}
}

func TestSnappyInPieces(t *testing.T) {
	r := rand.NewChaCha8([32]byte{})
	noise := make([]byte, 1<<20)
	must(r.Read(noise))
	var near []byte
	for i := range 30000 {
		near = append(near, noise[i*7:][:i%90]...)
	}
	for name, page := range map[string][]byte{
		"near copies": near, "far copies": bytes.Repeat(near, 2), "one literal": noise, "zeros": make([]byte, 1<<20),
	} {
		unpack := func(block []byte) ([]byte, error) {
			body := io.NewSectionReader(bytes.NewReader(block), 0, int64(len(block)))
			return io.ReadAll(must(decompressing(meta.Snappy, body, len(page))))
		}
		for _, block := range [][]byte{s2.EncodeSnappy(nil, page), s2.Encode(nil, page)} {
			if 32*len(block) >= len(page) && !bytes.Equal(must(unpack(block)), page) {
				t.Errorf("%s: the bytes differ", name)
			}
			if _, err := unpack(block[:len(block)-1]); err == nil {
				t.Errorf("%s: a cut block was read", name)
			}
		}
	}
}
