//go:build unix

package process

import (
	"archive/zip"
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/internal/plugin/columns"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func encode(schema vec.Schema, batch vec.Batch, sources ...int32) []byte {
	encoded := must(new(columns.Encoder).Batches([]plan.TransformRows{{Batch: batch}}))[0]
	encoded.SourceRows = sources
	_, content, _, err := wire.Cut(must(wire.AppendBatch(nil, plugin.FieldsOf(schema), &encoded)))
	return must(content, err)
}

func TestWrongBatchesAreRefused(t *testing.T) {
	fields, c := plugin.FieldsOf(textSchema()), &child{limits: registration().Limits}
	good := encode(textSchema(), texts("a", "b"))
	for want, given := range map[string]struct {
		content []byte
		abi.Expect
	}{
		"none was due":                {good, abi.Expect{}},
		"its input has 3":             {good, abi.Expect{Fields: fields, Shape: abi.ShapeColumns, InputRows: 3}},
		"1 columns where":             {good, abi.Expect{Shape: abi.ShapeRows}},
		"where the schema has binary": {good, abi.Expect{Fields: []abi.Field{{Type: abi.Type{Kind: abi.Binary}}}, Shape: abi.ShapeRows}},
		"0 source rows":               {good, abi.Expect{Fields: fields, Shape: abi.ShapeIndexed}},
		"cut short":                   {good[:len(good)-16], abi.Expect{Fields: fields, Shape: abi.ShapeRows}},
		"the source row 5":            {encode(textSchema(), texts("a"), 5), abi.Expect{Fields: fields, Shape: abi.ShapeIndexed, InputRows: 5}},
	} {
		requireError(t, c.receiveBatch(&operation{expected: given.Expect}, given.content), want)
	}
}

func TestDamagedBatchesNeverPanic(t *testing.T) {
	r, c, refused := rand.New(rand.NewPCG(3, 4)), &child{limits: registration().Limits}, 0
	for range 200 {
		schema := vectest.Schema(r, 2, 2)
		if bytes.Contains([]byte(vec.StructOf(schema...).String()), []byte("interval")) {
			continue
		}
		good := encode(schema, vectest.Batch(r, schema, 9))
		for range 50 {
			damaged := bytes.Clone(good)
			damaged[r.IntN(len(damaged))] = byte(r.Uint32())
			o := &operation{expected: abi.Expect{Fields: plugin.FieldsOf(schema), Shape: abi.ShapeColumns, InputRows: 9}}
			if c.receiveBatch(o, damaged) != nil {
				refused++
			} else if rows := vectest.Rows(o.results[0].Batch); len(rows) != 9 {
				t.Fatalf("got %q", rows)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestArchivesUnpackWithinTheirFolder(t *testing.T) {
	archive := func(name string) []byte {
		var all bytes.Buffer
		w := zip.NewWriter(&all)
		must(must(w.Create(name)).Write([]byte("code")))
		must(0, w.Close())
		return all.Bytes()
	}
	folder := filepath.Join(t.TempDir(), "code")
	must(0, unpack("a.whl", archive("pkg/mod.py"), folder))
	if got := must(os.ReadFile(filepath.Join(folder, "pkg", "mod.py"))); string(got) != "code" {
		t.Errorf("got %q", got)
	}
	requireError(t, unpack("a.zip", archive("../mod.py"), folder+"2"), "outside")
}

func TestInterpreterIsOwnThenPysparksThenPython3(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, c := range [][3]string{{"own", "spark", `"own" (its own`}, {"", "spark", `"spark" (from PYSPARK`}, {"", "", `"python3"`}} {
		t.Setenv("PYSPARK_PYTHON", c[1])
		_, err := interpreter(&plugin.Registration{Interpreter: c[0]})
		requireError(t, err, c[2])
	}
}

func TestNativeProgramRunsFromItsBytes(t *testing.T) {
	code := must(os.ReadFile(must(os.Executable())))
	if !(Native{}).Accepts("self", code) || (Native{}).Accepts("folder", nil) {
		t.Fatal("a program is not told from a folder")
	}
	m := must(Native{}.Load(t.Context(), registration(), code))
	defer m.Close()
	if described := must(another(t, m).Describe(t.Context())); len(described.Classes) != 2 {
		t.Errorf("got %v", described)
	}
}
