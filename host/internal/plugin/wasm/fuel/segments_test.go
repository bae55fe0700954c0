package fuel_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/weft/weft/host/internal/plugin/wasm/fuel"
	w "github.com/weft/weft/host/internal/plugin/wasm/wasmtest"
)

func TestJoinedSegmentsFillMemoryAlike(t *testing.T) {
	const dataSection, memorySize = 11, 1 << 16
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	refuel := runtime.NewHostModuleBuilder(fuel.ImportModule).NewFunctionBuilder().WithFunc(func() int32 { return fuel.Refill })
	if _, err := refuel.Export(fuel.ImportName).Instantiate(ctx); err != nil {
		t.Fatal(err)
	}
	memoryOf := func(module []byte) []byte {
		instance, err := runtime.Instantiate(ctx, module)
		if err != nil {
			return nil
		}
		memory, _ := instance.Memory().Read(0, memorySize)
		return memory
	}
	loaded := 0
	for round := range 300 {
		var segments []w.Code
		for at, count := random.Int32N(200)-10, random.IntN(20); count >= 0; count-- {
			data := bytes.Repeat([]byte{byte(1 + count)}, random.IntN(9))
			segments = append(segments, w.Join(w.Code{0}, w.I32(at), w.Code{w.End, byte(len(data))}, data))
			// Some overlap, go backward or lie outside memory.
			at += int32(len(data)) + random.Int32N([]int32{4, 40, 2000, 9000}[round%4]) - int32(round%3)
		}
		random.Shuffle(len(segments), func(i, j int) { segments[i], segments[j] = segments[j], segments[i] })
		module := w.Module(w.Section(w.Memories, w.Code{0, 1}), w.Section(dataSection, segments...))
		rewritten, err := fuel.Rewrite(ctx, module)
		if err != nil {
			t.Fatal(err)
		}
		want := memoryOf(module)
		if !bytes.Equal(memoryOf(rewritten), want) {
			t.Fatalf("the memory of %x differs", module)
		}
		if want != nil {
			loaded++
		}
	}
	if loaded < 200 {
		t.Errorf("only %d modules loaded", loaded)
	}
}
