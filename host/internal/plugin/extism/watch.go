package extism

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// A guest and its host exchange values as blocks in the memory of Extism's kernel, a second module that has no fuel.
// The kernel keeps its list of blocks in that same memory and lets the guest write anywhere in it, so a stray write
// could send it into a loop that nothing stops. Watchers therefore follow the blocks, and hold writes within them.

// watcher sees the calls of one host function. Each call looks at the clock, as it may do much for one unit of fuel.
type watcher struct {
	check func(g *guest, args []uint64) error
	// allocates says that the function returns a new block, whose size check has noted.
	allocates bool
}

type guestKey struct{}

func watcherOf(module, name string) watcher {
	if name == "proc_exit" {
		return watcher{check: func(g *guest, _ []uint64) error { g.finished = true; return nil }}
	}
	if name == "fd_renumber" {
		// wazero would grow its table of descriptors to any number that the guest names, outside the memory limit.
		return refusal("it renumbered a file descriptor")
	}
	if module != hostModule {
		return watcher{}
	}
	switch name {
	case "alloc":
		return watcher{check: (*guest).checkAlloc, allocates: true}
	case "config_get":
		return watcher{check: (*guest).checkConfigGet, allocates: true}
	case "var_get":
		return watcher{check: (*guest).checkVarGet, allocates: true}
	case "var_set":
		return watcher{check: func(g *guest, args []uint64) error { g.blocks.free(args[0]); g.blocks.free(args[1]); return nil }}
	case "free", "log_trace", "log_debug", "log_info", "log_warn", "log_error":
		return watcher{check: func(g *guest, args []uint64) error { g.blocks.free(args[0]); return nil }}
	case "reset":
		return watcher{check: func(g *guest, _ []uint64) error { g.blocks = g.blocks[:0]; return nil }}
	case "store_u8":
		return watcher{check: func(g *guest, args []uint64) error { return g.blocks.check("wrote", args[0], 1) }}
	case "store_u64":
		return watcher{check: func(g *guest, args []uint64) error { return g.blocks.check("wrote", args[0], 8) }}
	case "output_set":
		return watcher{check: (*guest).checkOutput}
	case "error_set":
		return watcher{check: func(g *guest, args []uint64) error { g.failed = args[0] != 0; return nil }}
	case "http_request":
		return refusal("it made an HTTP request")
	}
	return watcher{}
}

func refusal(deed string) watcher {
	return watcher{check: func(*guest, []uint64) error { return errors.New(deed + ", which the sandbox does not allow") }}
}

func (w watcher) Before(ctx context.Context, _ api.Module, _ api.FunctionDefinition, args []uint64, _ experimental.StackIterator) {
	g := ctx.Value(guestKey{}).(*guest)
	g.sandbox.CheckTime()
	if w.check == nil {
		return
	}
	g.noteInput(ctx)
	if err := w.check(g, args); err != nil {
		g.sandbox.Stop(err)
	}
}

func (w watcher) After(ctx context.Context, _ api.Module, _ api.FunctionDefinition, results []uint64) {
	if w.allocates {
		g := ctx.Value(guestKey{}).(*guest)
		g.blocks.add(results[0], g.allocating)
	}
}

func (watcher) Abort(context.Context, api.Module, api.FunctionDefinition, error) {}

func (g *guest) checkAlloc(args []uint64) error {
	// The kernel's sums wrap around for sizes that no memory could hold.
	if g.allocating = args[0]; g.allocating > min(uint64(g.limits.Memory), maxBlock) {
		return fmt.Errorf("it ran out of memory, of which its limit is %s: it asked for a block of %d bytes", g.limits.Memory, args[0])
	}
	return nil
}

func (g *guest) checkConfigGet(args []uint64) error {
	key, err := g.key(args[0])
	g.allocating = uint64(len(g.plugin.Config[key]))
	return err
}

func (g *guest) checkVarGet(args []uint64) error {
	key, err := g.key(args[0])
	g.allocating = uint64(len(g.plugin.Var[key]))
	g.blocks.free(args[0])
	return err
}

func (g *guest) key(start uint64) (string, error) {
	if start == 0 {
		return "", nil
	}
	i, found := g.blocks.find(start)
	if !found {
		return "", fmt.Errorf("it gave a key at address %d, where no block starts", start)
	}
	text, _ := g.plugin.Memory().Read(uint32(start), uint32(g.blocks[i].size))
	return string(text), nil
}

// checkOutput also keeps the kernel from ignoring an output that is out of range, which would pass for an empty one.
func (g *guest) checkOutput(args []uint64) error {
	if args[1] == 0 {
		return nil
	}
	if args[1] > uint64(g.limits.Output) {
		return overOutput(g.limits)
	}
	return g.blocks.check("gave as its output", args[0], args[1])
}

const maxBlock = 1 << 31

type block struct{ start, size uint64 }

// blocks are those in use, by address.
type blocks []block

func (b blocks) find(start uint64) (int, bool) {
	return slices.BinarySearchFunc(b, start, func(x block, start uint64) int { return cmp.Compare(x.start, start) })
}

func (b *blocks) add(start, size uint64) {
	if start != 0 {
		i, _ := b.find(start)
		*b = slices.Insert(*b, i, block{start, size})
	}
}

func (b *blocks) free(start uint64) {
	if i, found := b.find(start); found {
		*b = slices.Delete(*b, i, i+1)
	}
}

func (b blocks) check(did string, start, size uint64) error {
	i, found := b.find(start)
	if !found {
		i--
	}
	if i < 0 || size > b[i].size || start-b[i].start > b[i].size-size {
		return fmt.Errorf("it %s %d bytes at address %d, which is out of range of its blocks", did, size, start)
	}
	return nil
}
