package textfile_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/weft/weft/builtin/internal/formats/csv"
	"github.com/weft/weft/builtin/internal/formats/json"
	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestLimitsAreRefused(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	frame := func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) }
	endless := strings.Repeat(frame(strings.Repeat("x", 1<<20)), 20_000) // 20 GB, if it were all read
	for _, c := range []struct {
		format           format.Format
		name, text, want string
	}{
		{csv.Format(), "in.csv.zst", frame("a,b\n1,2\n3,4\n5,") + endless, "line 4: the row is longer than the limit of 64 MiB"},
		{json.Format(), "in.jsonl.zst", frame("{\"a\":1}\n{\"a\":\"") + endless, "line 2: the row is longer than the limit of 64 MiB"},
		{csv.Format(), "in.csv", strings.Repeat("a,", textfile.MaxColumns) + "a\n", "more than the limit of 20000"},
		{csv.Format(), "in.csv.zst", "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", "needs more than the limit of 128 MiB"},
		{csv.Format(), "in.csv.snappy", "\x08\x00\x00\x01\x00\x00\x00\x01x", "larger than the limit of 128 MiB"},
	} {
		if _, _, err := texttest.Read(c.format, texttest.File(c.name, c.text), format.ReadOptions{}, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

// Every split is handed out before any runs, so none can depend on the parsing of another.
func TestSplitsOfCompressedTextRunSideBySide(t *testing.T) {
	const rows = 30_000
	padding := strings.Repeat("x", 3*textfile.DefaultChunkBytes/rows)
	for line, f := range map[string]format.Format{"%d,%s\n": csv.Format(), "{\"id\":%d,\"s\":%q}\n": json.Format()} {
		var text strings.Builder
		for id := range rows {
			fmt.Fprintf(&text, line, id+1, padding)
		}
		options := format.ReadOptions{Schema: texttest.Schema(t, "id bigint, s string")}
		dataset, err := f.Open(t.Context(), texttest.File("in.gz", gzipped(text.String())), options)
		if err != nil {
			t.Fatal(err)
		}
		if splits, sum := sumSideBySide(t, dataset); splits < 3 || sum != rows*(rows+1)/2 {
			t.Errorf("%s: %d splits, whose ids add up to %d", f.Name, splits, sum)
		}
	}
}

func sumSideBySide(t *testing.T, dataset format.Dataset) (count int, sum int64) {
	scan, err := dataset.Scan(t.Context(), format.Request{Columns: []int{0}, BatchRows: 100, Workers: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer scan.Close()
	var splits []format.Split
	for split, err := scan.Next(); err == nil; split, err = scan.Next() {
		splits = append(splits, split)
	}
	var group sync.WaitGroup
	var mutex sync.Mutex
	add := func(batch vec.Batch) error {
		mutex.Lock()
		defer mutex.Unlock()
		for _, id := range vec.Values[int64](batch.Columns[0]) {
			sum += id
		}
		return nil
	}
	for _, split := range splits {
		group.Go(func() {
			if err := split(t.Context(), add); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	return len(splits), sum
}

func FuzzHadoopFraming(f *testing.F) {
	f.Add("\x00\x00\x00\x02\x00\x00\x00\x04\x02\x04a\n", true)
	f.Add("\x00\x00\x00\x02\x00\x00\x00\x03\x20a\n", false)
	f.Fuzz(func(t *testing.T, data string, isSnappy bool) {
		name := map[bool]string{true: "in.snappy", false: "in.lz4"}[isSnappy]
		if _, err := textfile.ReadHead(context.Background(), texttest.File(name, data), "", 1024); err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
