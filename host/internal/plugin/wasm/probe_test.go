package wasm

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
	"github.com/weft/weft/host/vec/vectest"
)

func buildProbe(t testing.TB) []byte {
	file := filepath.Join(t.TempDir(), "probe.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", file, "../testdata/probe")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	code, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func load(t testing.TB, r Runtime, code []byte) plugin.Module {
	registration := registered(code, 128<<20, time.Minute)
	registration.Limits.Output = plugin.DefaultOutput
	m, err := r.Load(t.Context(), registration, code)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// openClass returns a function that gives a batch to a new instance of a class of the shape columns.
func openClass(t testing.TB, m plugin.Module, class string, schema vec.Schema, properties ...abi.Value) func(vec.Batch) (vec.Batch, error) {
	started, err := m.Start(t.Context(), ignoreLog)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Close)
	request := &abi.Request{Class: class, Properties: properties, Inputs: []abi.Input{{Columns: plugin.FieldsOf(schema)}}}
	planned, err := started.Plan(t.Context(), request)
	if err == nil {
		err = started.Open(t.Context(), request, planned)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(batch vec.Batch) (vec.Batch, error) {
		results, err := started.Process(t.Context(), plan.TransformCall{Batches: []plan.TransformRows{{Batch: batch.Pick(planned.Inputs[0].Reads)}}})
		if len(results) == 0 {
			return vec.Batch{}, err
		}
		return results[0].Batch, err
	}
}

func TestGoGuest(t *testing.T) {
	m := load(t, Runtime{}, buildProbe(t))
	t.Run("it reads only its folder", func(t *testing.T) { testGoFiles(t, m.(*module)) })
	t.Run("every type passes unchanged", func(t *testing.T) { testEcho(t, m) })
	t.Run("H3 its input is empty, and it sees nothing else", func(t *testing.T) { testLook(t, m) })

	ids := vec.Batch{Rows: 1, Columns: []*vec.Column{vec.Of(vec.Int64.Type(), int64(1))}}
	misbehave := func(t *testing.T, how string) func(vec.Batch) (vec.Batch, error) {
		return openClass(t, m, "misbehave", vec.Schema{{Name: "id", Type: vec.Int64.Type()}}, abi.Value{Name: "how", Texts: []string{how}})
	}
	t.Run("H6 garbage is collected", func(t *testing.T) {
		process := misbehave(t, "garbage")
		for range 2000 {
			if _, err := process(ids); err != nil {
				t.Fatal(err)
			}
		}
	})
	for how, want := range map[string]string{
		"hoard": "fatal error: out of memory", "sleep": "would sleep past its time limit", "exit": "it exited with status 3; it printed: giving up",
	} {
		t.Run(how, func(t *testing.T) {
			if _, err := misbehave(t, how)(ids); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "goroutine") {
				t.Fatalf("got %v, want %q", err, want)
			}
		})
	}
}

func testEcho(t *testing.T, m plugin.Module) {
	r, void := rand.New(rand.NewPCG(1, 2)), vec.Void.Type()
	for range 12 {
		schema := append(vectest.Schema(r, 12, 3), vec.Field{Name: "nothing", Type: void}, vec.Field{Name: "nothings", Type: vec.ArrayOf(void)})
		if got := plugin.SchemaOf(plugin.FieldsOf(schema)); !got.Equal(schema) {
			t.Fatalf("the schema %v came back as %v", schema, got)
		}
		process := openClass(t, m, "echo", schema)
		for _, rows := range []int{0, 1, 63, 64, 130} {
			batch := vectest.Batch(r, schema, rows)
			got, err := process(batch)
			if err != nil || !slices.Equal(vectest.Rows(got), vectest.Rows(batch)) {
				t.Fatalf("%d rows of %v came back changed: %v", rows, schema, err)
			}
		}
	}
	large := vec.Of(vec.String.Type(), strings.Repeat("long ", 4<<20))
	got, err := openClass(t, m, "echo", vec.Schema{{Name: "s", Type: large.Type}})(vec.Batch{Rows: 1, Columns: []*vec.Column{large}})
	if err != nil || got.Columns[0].Value(0) != large.Value(0) {
		t.Fatalf("a value of 20MiB came back changed: %v", err)
	}
}

func testLook(t *testing.T, m plugin.Module) {
	randoms := map[any]bool{}
	for range 2 {
		before := time.Now().Unix()
		got, err := openClass(t, m, "look", nil)(vec.Batch{Rows: 1})
		if err != nil {
			t.Fatal(err)
		}
		if seen := fmt.Sprint(got.Columns[0].Value(0)); !strings.HasPrefix(seen, "stdin 0, variables 0, files false") {
			t.Errorf("it sees %s", seen)
		}
		if clock := got.Columns[2].Value(0).(int64); clock < before || clock > time.Now().Unix() {
			t.Errorf("its clock says %d at %d", clock, before)
		}
		randoms[got.Columns[1].Value(0)] = true
	}
	if len(randoms) != 2 {
		t.Error("two instances have the same randomness")
	}
}

// BenchmarkNumeric computes price * quantity * (1 - discount), with the copies in and out. Each side makes a new column
// for each batch.
func BenchmarkNumeric(b *testing.B) {
	const rows, batches = vec.DefaultBatchRows, 256
	double, r := vec.Float64.Type(), rand.New(rand.NewPCG(1, 2))
	schema := vec.Schema{{Name: "price", Type: double}, {Name: "quantity", Type: double}, {Name: "discount", Type: double}}
	input := make([]vec.Batch, batches)
	for i := range input {
		for input[i].Rows = rows; len(input[i].Columns) < len(schema); {
			values := make([]float64, rows)
			for row := range values {
				values[row] = r.Float64()
			}
			input[i].Columns = append(input[i].Columns, vec.New(double, values, nil))
		}
	}
	measure := func(name string, process func(vec.Batch) (vec.Batch, error)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := process(input[i%batches]); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*rows/1e6/b.Elapsed().Seconds(), "Mrows/s")
		})
	}
	measure("native", func(batch vec.Batch) (vec.Batch, error) {
		column := func(i int) []float64 { return vec.Values[float64](batch.Columns[i])[:batch.Rows] }
		prices, quantities, discounts, totals := column(0), column(1), column(2), make([]float64, batch.Rows)
		for i := range totals {
			totals[i] = prices[i] * quantities[i] * (1 - discounts[i])
		}
		return vec.Batch{Rows: batch.Rows, Columns: []*vec.Column{vec.New(double, totals, nil)}}, nil
	})
	code := buildProbe(b)
	measure("fuel", openClass(b, load(b, Runtime{}, code), "price", schema))
	measure("nofuel", openClass(b, load(b, Runtime{withoutFuel: true}, code), "price", schema))
}

// BenchmarkCachedStart goes from a module's bytes to an instance.
func BenchmarkCachedStart(b *testing.B) {
	r, code := Runtime{CacheDir: filepath.Join(b.TempDir(), "cache")}, buildProbe(b)
	load(b, r, code)
	for b.Loop() {
		m := load(b, r, code)
		started, err := m.Start(b.Context(), ignoreLog)
		if err != nil {
			b.Fatal(err)
		}
		started.Close()
		m.Close()
	}
}
