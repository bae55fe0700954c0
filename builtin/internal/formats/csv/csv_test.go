package csv

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/builtin/internal/formats/textfile"
	"github.com/weft/weft/builtin/internal/formats/textfile/texttest"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		text, schema, want string
		csv                format.CSV
		quarantine         bool
	}{
		"newline in quotes":  {text: "n,s\n1,\"top\nbottom\"\n2,flat", want: "n bigint, s string | 1, 'top\nbottom' | 2, 'flat'"},
		"backslash is plain": {text: "a,b\n\"a \"\"big\"\" tin\",\"C:\\bin\\\"\n", want: `a string, b string | 'a "big" tin', 'C:\bin\'`},
		"quote in a field":   {text: "a,b\n5\" nail,x\n\"y\nz\",6\"\n", want: "a string, b string | '5\" nail', 'x' | 'y\nz', '6\"'"},
		"leading zeros":      {text: "zip\n40012\n00731\n", want: "zip string | '40012' | '00731'"},
		"phone numbers":      {text: "p\n+4712345678\n", want: "p string | '+4712345678'"},
		"long ids": {
			text: "id\n70000000000000000001\n70000000000000000002\n",
			want: "id decimal(20,0) | 70000000000000000001 | 70000000000000000002",
		},
		"beyond a double":     {text: "x\n9007199254740993\n0.5\n", want: "x decimal(17,1) | 9007199254740993.0 | 0.5"},
		"all a double holds":  {text: "x\n0.30000000000000004\nNaN\n1e3\n", want: "x double | 0.30000000000000004 | NaN | 1000"},
		"out of range":        {text: "x,y\n1e999,1e-999\n", want: "x string, y string | '1e999', '1e-999'"},
		"nanoseconds":         {text: "t\n2026-01-05 10:00:00.1234567\n", want: "t string | '2026-01-05 10:00:00.1234567'"},
		"thousands or not":    {text: "a;b\nx;1,234\n", want: "a string, b string | 'x', '1,234'"},
		"points among commas": {text: "a;b;c\n1,5;1.234;1,234\n", want: "a double, b string, c double | 1.5, '1.234', 1.234"},
		"date spellings": {
			text: "a,b,c\n12/31/2025 1:05 PM,5-Jan-2026,2026/1/5\n",
			want: "a timestamp, b date, c date | 2025-12-31 13:05:00Z, 2026-01-05, 2026-01-05",
		},
		"both date orders":     {text: "d\n13/01/2026\n01/13/2026\n", want: "d string | '13/01/2026' | '01/13/2026'"},
		"declared day first":   {text: "d\n03/04/2026\n25/04/2026\n", schema: "d date", want: "d date | 2026-04-03 | 2026-04-25"},
		"pattern":              {text: "d,n\n20260105,7\n", csv: format.CSV{DateFormat: "yyyyMMdd"}, want: "d date, n bigint | 2026-01-05, 7"},
		"pattern contradicted": {text: "d\n25/01/2026\n", csv: format.CSV{DateFormat: "MM/dd/yyyy"}, want: "d string | '25/01/2026'"},
		"pattern orders times": {
			text: "d,t,iso\n03/04/2026,03/04/2026 10:00,2026-03-04\n", csv: format.CSV{DateFormat: "dd/MM/yyyy"},
			want: "d date, t timestamp, iso date | 2026-04-03, 2026-04-03 10:00:00Z, 2026-03-04",
		},
		"pattern orders declared dates": {
			text: "d\n03/04/2026\n25/04/2026\n", schema: "d date", csv: format.CSV{TimestampFormat: "MM/dd/yyyy HH:mm"}, quarantine: true,
			want: "d date | 2026-03-04 | bad 3: 25/04/2026",
		},
		"quoted null": {
			text: "\"n\",\"s\"\n\"-999\",\"-999\"\n\"2\",\"x\"\n", csv: format.CSV{Null: new("-999")},
			want: "n bigint, s string | NULL, '-999' | 2, 'x'",
		},
		"quoted to differ from null": {text: "n\n\"0\"\n", csv: format.CSV{Null: new("0")}, want: "n bigint | 0"},
		"phrases":                    {text: "Full name\nLee; Bo\nKim; Al\nOz; Cy\n", want: "Full name string | 'Lee; Bo' | 'Kim; Al' | 'Oz; Cy'"},
		"exponent":                   {text: "n\n1e3\n", schema: "n int", want: `error: in: line 2: column "n": "1e3" is not a valid int`},
		"grouped": {
			text: "n\n\"1,234.5\"\n", schema: "n double",
			want: `error: in: line 2: column "n": "1,234.5" is not a valid double: it seems to group thousands; ` +
				"read it as a string, and remove the separators with replace",
		},
		"NULL alone in its row": {text: "n\n1\n\"\"\n", want: "n bigint | 1 | NULL"},
		"all quoted":            {text: "\"a\",\"b\"\n\"1\",\"\"\n\"\",\"x\"\n", want: "a bigint, b string | 1, '' | NULL, 'x'"},
		"padded title":          {text: "Report,,\n,,\na,b,c\n1,2,3\n", want: "a bigint, b bigint, c bigint | 1, 2, 3"},
		"years as headings":     {text: "land,2020,2021\nNO,1,2\n", want: "land string, 2020 bigint, 2021 bigint | 'NO', 1, 2"},
		"no header":             {text: "1,5;2,5\n3,5;4,5\n", want: "_c0 double, _c1 double | 1.5, 2.5 | 3.5, 4.5"},
		"sep line":              {text: "sep=;\r\na;b\r\n1;x,y\r\n", want: "a bigint, b string | 1, 'x,y'"},
		"long delimiter":        {text: "a||b\nx|y||\"p||q\"\n", csv: format.CSV{Delimiter: "||"}, want: "a string, b string | 'x|y', 'p||q'"},
		"names stay unique":     {text: "a,A,a0\n", want: "a0_ string, A1 string, a0 string"},
		"short header":          {text: "a,b\n1,2,3\n4,5,6\n", want: "error: in: line 2: the row has 3 fields, but 2 are expected"},
		"open quote":            {text: "a,b\r1,2\r3,\"x\r4,5\r", want: "error: in: line 3: a quote is opened and never closed"},
		"time as a date": {
			text: "d\n2026-01-05 10:00\n", schema: "d date",
			want: `error: in: line 2: column "d": "2026-01-05 10:00" is not a valid date: it has a time of day`,
		},
		"whole with a point": {text: "n\n7.0\n7.000\n7.5\n", schema: "n int", quarantine: true, want: "n int | 7 | bad 3: 7.000 | bad 4: 7.5"},
		"overflow":           {text: "n\n128\n", schema: "n tinyint", want: `error: in: line 2: column "n": "128" does not fit tinyint`},
		"quarantine": {
			text: "n,s\r\n1,\"a\r\nb\"\r\n2,b,c\r\nx,d\r\n\r\n4\r\n5,é\r\n6,\xff\r\n", schema: "n int, s string", quarantine: true,
			want: "n int, s string | 1, 'a\r\nb' | 5, 'é' | bad 4: 2,b,c | bad 5: x,d | bad 7: 4 | bad 9: 6,\ufffd",
		},
	} {
		for _, chunkBytes := range []int{1, 7, textfile.DefaultChunkBytes} {
			options := format.ReadOptions{Schema: texttest.Schema(t, c.schema), CSV: c.csv}
			if got := texttest.Show(newFormat(chunkBytes), c.text, options, c.quarantine); got != c.want {
				t.Errorf("%s, chunks of %d:\n got %q\nwant %q", name, chunkBytes, got, c.want)
			}
		}
	}
}

func TestLastLineDecides(t *testing.T) {
	text := "n;s;d;x\n" + strings.Repeat("7;plain;03/04/2026;1\n", 50_000) + "8;\"salt; caf\xe9\";04/25/2026;1,5\n"
	for _, schema := range []string{"", "n bigint, s string, d date, x double"} {
		got := texttest.Show(Format(), text, format.ReadOptions{Schema: texttest.Schema(t, schema)}, false)
		if !strings.HasSuffix(got, "7, 'plain', 2026-03-04, 1 | 8, 'salt; café', 2026-04-25, 1.5") {
			t.Errorf("schema %q: got ...%s", schema, got[max(len(got)-120, 0):])
		}
	}
}

// A plain file is read from many places at once, and a compressed one as a stream.
func TestBlocksEqualAStream(t *testing.T) {
	for _, mark := range []string{"", "\ufeff"} {
		for _, accent := range []string{"é", "\xe9"} {
			text := mark + "n,s\r\n" + strings.Repeat("1,\"a\r\nb\"\r\n", 20) + "2,caf" + accent + "\r\n3\r\n4," + accent
			var packed strings.Builder
			w := gzip.NewWriter(&packed)
			if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
				t.Fatal("cannot compress")
			}
			want := texttest.Show(Format(), packed.String(), format.ReadOptions{}, true)
			if !strings.Contains(want, "bad 43: 3") {
				t.Fatalf("got %q", want)
			}
			for chunkBytes := 1; chunkBytes < 100; chunkBytes += 3 {
				if got := texttest.Show(newFormat(chunkBytes), text, format.ReadOptions{}, true); got != want {
					t.Fatalf("chunks of %d:\n got %q\nwant %q", chunkBytes, got, want)
				}
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	codecs := []string{"", "gzip", "bzip2", "lz4", "snappy", "zstd"}
	dialects := []format.CSV{
		{}, {Delimiter: ";", Decimal: ",", RecordSeparator: "\r\n", Encoding: "utf-16"}, {Decimal: ",", Delimiter: ","},
		{Delimiter: "::", Quote: new("'"), Escape: new(`\`), Null: new("0")}, {Delimiter: "\t", Header: new(false)},
	}
	for seed := range 60 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		schema, csv := vectest.Schema(r, 2+r.IntN(5), 0), dialects[seed%len(dialects)]
		batches := []vec.Batch{vectest.Batch(r, schema, r.IntN(100)), vectest.Batch(r, schema, r.IntN(100))}
		text, err := texttest.Write(Format(), schema, format.WriteOptions{CSV: csv, Compression: codecs[seed%len(codecs)]}, batches...)
		if err != nil {
			t.Fatal(seed, err)
		}
		options := format.ReadOptions{Schema: schema, CSV: csv}
		_, got, err := texttest.Read(newFormat(1+r.IntN(500)), texttest.File("in", text), options, nil)
		if err != nil || !slices.Equal(vectest.Rows(got...), vectest.Rows(batches...)) {
			t.Fatalf("seed %d, %v: %v", seed, schema, err)
		}
		if _, _, err := texttest.Read(Format(), texttest.File("in", text[:len(text)-1]), options, nil); err == nil && seed%len(codecs) > 0 {
			t.Errorf("seed %d: a cut %s file was read", seed, codecs[seed%len(codecs)])
		}
	}
}

func TestWriteRefusesWhatWouldBeLost(t *testing.T) {
	for want, c := range map[string]struct {
		value any
		csv   format.CSV
	}{
		"would be a blank line":            {nil, format.CSV{}},
		"cannot be written without quotes": {"a,b", format.CSV{Quote: new("")}},
		"'東' cannot be written in latin1":  {"é東", format.CSV{Encoding: "latin1"}},
	} {
		batch := vec.Batch{Columns: []*vec.Column{vec.Of(vec.String.Type(), c.value)}, Rows: 1}
		_, err := texttest.Write(Format(), texttest.Schema(t, "s string"), format.WriteOptions{CSV: c.csv}, batch)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRowLimit(t *testing.T) {
	text := "a,b\n1,2\n3,4\n5,\"" + strings.Repeat("x", textfile.MaxRecordBytes+1)
	if got := texttest.Show(Format(), text, format.ReadOptions{}, false); !strings.Contains(got, "line 4: the row is longer than the limit") {
		t.Errorf("got %.200s", got)
	}
}

func FuzzChunksChangeNothing(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\r\n\"\"y\"\r2,3.5", "t\n\na;b\n1,5;03/04/2026 1:00 pm\n", "\xff\xfea\x00\t\x00b\x00"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, chunkBytes uint8) {
		want := texttest.Show(Format(), text, format.ReadOptions{}, true)
		if got := texttest.Show(newFormat(int(chunkBytes)+1), text, format.ReadOptions{}, true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	text.WriteString("id,customer,amount,day,seen,city,note\n")
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 200_000 {
		fmt.Fprintf(&text, "%d,%d,%.2f,2026-%02d-%02d,2026-01-05 10:%02d:%02d,city %d,\"a note, number %d\"\n",
			i, r.IntN(1e6), r.Float64()*1000, 1+r.IntN(12), 1+r.IntN(28), r.IntN(60), r.IntN(60), r.IntN(100), r.IntN(1e4))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, _, err := texttest.Read(Format(), texttest.File("in", text.String()), format.ReadOptions{}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
