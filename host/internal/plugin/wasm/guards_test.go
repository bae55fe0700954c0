package wasm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
	w "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

func registered(code []byte, memory plugin.Size, limit time.Duration) *plugin.Registration {
	return &plugin.Registration{
		SHA256: fmt.Sprintf("%x", sha256.Sum256(code)), Limits: plugin.Limits{Memory: memory, Time: limit, Output: 8 << 20},
	}
}

func ignoreLog(abi.Log) {}

// processRow gives a row to a guest that has promised a string column, in a shape.
func processRow(ctx context.Context, r Runtime, code []byte, limit time.Duration, shape abi.Shape) ([]plan.TransformResult, error) {
	return processRowAs(ctx, r, registered(code, 8<<20, limit), code, shape)
}

func processRowAs(ctx context.Context, r Runtime, registration *plugin.Registration, code []byte, shape abi.Shape) ([]plan.TransformResult, error) {
	m, err := r.Load(ctx, registration, code)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	started, err := m.Start(ctx, ignoreLog)
	if err != nil {
		return nil, err
	}
	defer started.Close()
	started.(*instance).opened = outputsOf([]abi.Field{{Name: "s", Type: abi.Type{Kind: abi.String}}}, shape)
	return started.Process(ctx, plan.TransformCall{Batches: []plan.TransformRows{{Batch: vec.Batch{Rows: 1}}}})
}

var sendBatch = w.Call(w.Send, abi.SendBatch, w.DataAt, abi.BatchSize)

// batchOf lays out a batch of one value, whose offsets end at end.
func batchOf(kind abi.Kind, end int32, value string) []byte {
	const column, offsets, data = w.DataAt + 24, w.DataAt + 56, w.DataAt + 64
	return w.Join(w.Words(0, 1, 1, column, 0, 0), w.Words(int32(kind), 1, 0, offsets, data, int32(len(value)), 0, 0), w.Words(0, end), []byte(value))
}

func soundGuest() []byte {
	return w.Guest{Call: sendBatch, Data: batchOf(abi.String, 2, "ok")}.Assemble()
}

func TestGuards(t *testing.T) {
	drop := w.Code{w.Drop}
	print := w.Join(w.Call(w.FdWrite, 2, w.DataAt, 1, 0), drop)
	text := func(text string) []byte { return w.Join(w.Words(w.DataAt+8, int32(len(text))), []byte(text)) }
	trapIfRefused := w.Join(w.I32(-1), w.Code{0x46, 0x04, 0x40, w.Unreachable, w.End})
	growUntilRefused := w.Forever(w.I32(1), w.Code{0x40, 0}, trapIfRefused)
	sound := batchOf(abi.String, 2, "ok")
	for _, c := range []struct {
		name, want string
		guest      w.Guest
		shape      abi.Shape
	}{
		{name: "endless loop", want: "past its time limit", guest: w.Guest{Call: w.Forever()}},
		{name: "endless fills", want: "past its time limit", guest: w.Guest{Call: w.Forever(w.I32(0, 0, 1<<22), w.Code{0xfc, 11, 0})}},
		{name: "endless randomness", want: "past its time limit", guest: w.Guest{Call: w.Forever(w.Call(w.RandomGet, 0, 1<<22), drop)}},
		{name: "endless recursion", want: "stack overflow", guest: w.Guest{Call: w.Call(w.Helper), Helper: w.Call(w.Helper)}},
		{name: "sleep", want: "would sleep past its time limit", guest: w.Guest{
			Call: w.Join(w.Call(w.PollOneoff, w.DataAt, 0, 1, 64), drop), Data: w.Words(0, 0, 0, 0, 1, 0, 0, 1<<20, 0, 0, 0, 0)}},
		{name: "memory growth", want: "ran out of memory, of which its limit is 8MiB", guest: w.Guest{Call: growUntilRefused}},
		{name: "table growth", want: "it trapped: unreachable", guest: w.Guest{Call: w.Forever(w.Code{0xd0, 0x70}, w.I32(1<<17), w.Code{0xfc, 15, 0}, trapIfRefused)}},
		{name: "an ungranted file", want: `the file "words": it is granted no files`, guest: w.Guest{
			Call: w.Join(w.Call(w.ReadFile, w.DataAt, 5, 0, 0), trapIfRefused), Data: []byte("words")}},
		{name: "a file's buffer out of range", want: "out of range", guest: w.Guest{Call: w.Join(w.Call(w.ReadFile, 0, 1, -8, 16), drop)}},
		{name: "a loop after memory is refused", want: "its limit is 8MiB: a call ran past", guest: w.Guest{
			Call: w.Join(w.I32(1<<10), w.Code{0x40, 0}, drop, w.Forever())}},
		{name: "trap", want: "it trapped: unreachable; it printed: oh no", guest: w.Guest{Call: append(print, w.Unreachable), Data: text("oh no\n")}},
		{name: "endless printing", want: "logged more than the limit", guest: w.Guest{Call: w.Forever(print), Data: text(strings.Repeat("x", 99))}},
		{name: "endless logging", want: "logged more than the limit", guest: w.Guest{Call: w.Forever(w.Call(w.Send, abi.SendLog, 0, 0))}},
		{name: "endless output", want: "over its limit of 8MiB", shape: abi.ShapeRows, guest: w.Guest{Call: w.Forever(sendBatch), Data: sound}},
		{name: "offsets out of range", want: "offsets are out of range", guest: w.Guest{Call: sendBatch, Data: batchOf(abi.String, 1<<30, "ok")}},
		{name: "invalid UTF-8", want: "not valid UTF-8", guest: w.Guest{Call: sendBatch, Data: batchOf(abi.String, 1, "\xff")}},
		{name: "wrong schema", want: "it is binary where the schema has string", guest: w.Guest{Call: sendBatch, Data: batchOf(abi.Binary, 2, "ok")}},
		{name: "no batch", want: "sent no batch"},
		{name: "two batches", want: "a batch where none was due", guest: w.Guest{Call: w.Join(sendBatch, sendBatch), Data: sound}},
		{name: "a batch while starting", want: "a batch where none was due", guest: w.Guest{Initialize: sendBatch, Data: sound}},
		{name: "stray reply", want: "a reply where none was due", guest: w.Guest{Call: w.Call(w.Send, abi.SendReply, 0, 0)}},
		{name: "message out of range", want: "out of range", guest: w.Guest{Call: w.Call(w.Send, abi.SendError, -8, 16)}},
		{name: "silent failure", want: "failed without saying why", guest: w.Guest{Call: append(w.I32(abi.StatusFailed), 0x0f)}},
		{name: "buffer out of range", want: "weft_buffer returned the address", guest: w.Guest{Buffer: -16}},
		{name: "later ABI", want: "version 2 of the ABI", guest: w.Guest{Version: 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			limit := time.Minute
			if strings.Contains(c.want, "ran past") || strings.HasPrefix(c.want, "past") {
				limit = 20 * time.Millisecond
			}
			_, err := processRow(t.Context(), Runtime{}, c.guest.Assemble(), limit, max(c.shape, abi.ShapeColumns))
			requireError(t, err, c.want)
		})
	}
}

func requireSound(t *testing.T, r Runtime) {
	t.Helper()
	results, err := processRow(t.Context(), r, soundGuest(), time.Minute, abi.ShapeColumns)
	if err != nil || results[0].Columns[0].Value(0) != "ok" {
		t.Fatalf("a sound guest gave %v, %v", results, err)
	}
}

// With one processor, the collection and the cancellation can happen only if the guest yields.
func TestH1ALoopYieldsToTheCollectorAndToCancellation(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, func() {
		runtime.GC()
		cancel()
	})
	if _, err := processRow(ctx, Runtime{}, w.Guest{Call: w.Forever()}.Assemble(), time.Hour, abi.ShapeColumns); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestH1ALoopMeetsItsDeadlineOnOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	_, err := processRow(t.Context(), Runtime{}, w.Guest{Call: w.Forever()}.Assemble(), 20*time.Millisecond, abi.ShapeColumns)
	requireError(t, err, "past its time limit of 20ms")
}

// The guest adds up a mebibyte of ones, which takes several refills, and sends the sum's third byte.
func TestH2TheDeadlineChangesNoResult(t *testing.T) {
	const load, loadByte, store, add, below, sum, next, first = 0x28, 0x2d, 0x36, 0x6a, 0x49, 0, 4, 1 << 20
	get := func(at int32) w.Code { return append(w.I32(at), load, 2, 0) }
	set := func(at int32, value ...w.Code) w.Code {
		return w.Join(w.I32(at), w.Join(value...), w.Code{store, 2, 0})
	}
	code := w.Guest{Data: batchOf(abi.String, 1, "?"), Call: w.Join(
		w.I32(first, 1, first), w.Code{0xfc, 11, 0}, set(next, w.I32(first)), w.Code{0x03, 0x40},
		set(sum, get(sum), get(next), w.Code{loadByte, 0, 0, add}), set(next, get(next), w.I32(1), w.Code{add}),
		get(next), w.I32(2*first), w.Code{below, 0x0d, 0, w.End}, set(w.DataAt+64, get(sum+2)), sendBatch)}.Assemble()
	for _, r := range []Runtime{{}, {withoutFuel: true}} {
		if results, err := processRow(t.Context(), r, code, time.Minute, abi.ShapeColumns); err != nil || results[0].Columns[0].Value(0) != "\x10" {
			t.Errorf("%+v: got %v, %v", r, results, err)
		}
	}
}

func TestH3TheDeadlineCoversStartingAndPlanning(t *testing.T) {
	for _, guest := range []w.Guest{{Initialize: w.Forever()}, {Helper: w.Forever(), StartsWithHelper: true}} {
		_, err := processRow(t.Context(), Runtime{}, guest.Assemble(), 20*time.Millisecond, abi.ShapeColumns)
		requireError(t, err, "while starting, a call ran past its time limit")
	}
	started, err := load(t, Runtime{}, w.Guest{Call: w.Forever()}.Assemble()).Start(t.Context(), ignoreLog)
	if err != nil {
		t.Fatal(err)
	}
	defer started.Close()
	started.(*instance).limits.Time = 20 * time.Millisecond
	_, err = started.Plan(t.Context(), &abi.Request{})
	requireError(t, err, "past its time limit")
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
	requireSound(t, Runtime{})
}

// A Go plugin that is built without -buildmode=c-shared exports _start. TestGoGuest runs one that is built with it.
func TestH5ModulesThatAreNoPlugins(t *testing.T) {
	exporting := func(name string) []byte {
		return w.Module(w.Section(w.Types, w.Type(0, 0)), w.Section(w.Functions, w.Code{0}),
			w.Section(w.Exports, w.Export(name, 0)), w.Section(w.Bodies, w.Body()))
	}
	for want, code := range map[string][]byte{
		plugin.GoBuildCommand:              exporting("_start"),
		"does not export weft_abi_version": exporting("other"),
		"must take 0 i32 and return 1":     exporting(abi.ExportVersion),
		`imports "send" from "host"`:       []byte(strings.Replace(string(soundGuest()), "\x04weft", "\x04host", 1)),
		"starts with 4MiB of memory":       soundGuest(),
	} {
		memory := plugin.Size(8 << 20)
		if strings.HasPrefix(want, "starts") {
			memory = 1 << 20
		}
		if _, err := (Runtime{}).Load(t.Context(), registered(code, memory, time.Minute), code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestH4InstancesAreFreed(t *testing.T) {
	code := w.Guest{Initialize: w.Join(w.I32(0, 1, 1<<16), w.Code{0xfc, 11, 0})}.Assemble()
	m, err := Runtime{}.Load(t.Context(), registered(code, 4<<30, time.Minute), code)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	heapAfter := func(instances int) int64 {
		for range instances {
			started, err := m.Start(t.Context(), ignoreLog)
			if err != nil {
				t.Fatal(err)
			}
			if started.Close(); started.(*instance).memory.bytes != nil {
				t.Fatal("the linear memory is still held")
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heapAfter(10), heapAfter(500); after-before > 256<<10 {
		t.Fatalf("the heap grew from %d to %d bytes", before, after)
	}
}

func TestCache(t *testing.T) {
	r := Runtime{CacheDir: filepath.Join(t.TempDir(), "cache")}
	requireSound(t, r)
	registration := registered(soundGuest(), 8<<20, time.Minute)
	m, err := r.Load(t.Context(), registration, nil)
	if err != nil {
		t.Fatalf("the rewritten module is not kept: %v", err)
	}
	m.Close()

	for _, pattern := range []string{"*/wazero*/*", "*/" + rewrittenFile} {
		requireSound(t, r)
		files, _ := filepath.Glob(filepath.Join(r.CacheDir, pattern))
		for _, file := range files {
			if err := os.Truncate(file, 40); err != nil {
				t.Fatal(err)
			}
		}
		requireSound(t, r)
	}

	if err := os.Chmod(r.CacheDir, 0o777); err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" && openCache(r.CacheDir, registration.SHA256) != "" {
		t.Fatal("a cache that others can write is used")
	}
}
