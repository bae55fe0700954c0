package process

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"runtime"
	"sync"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/internal/plugin"
)

// maxLeases is below the number of streams that a child serves.
const maxLeases = 200

// module is an extension's children. There is one until work is done, or expected, in parallel, and then at most one
// for each core; instances share them when there are more instances than that, or than there are ports.
type module struct {
	program program
	ports   ports
	limits  plugin.Limits
	// dir is private, and janitor removes it even if weft is killed.
	dir     string
	janitor *watcher
	// family starts a variable that each child's descendants inherit.
	family string

	// early counts the children that are starting ahead of their use.
	early     sync.WaitGroup
	stopEarly context.CancelFunc

	mutex    sync.Mutex
	children []*child
	starting int
	// crowded is set once there has been no port for one more child.
	crowded bool
}

func newModule(ports ports, limits plugin.Limits) (*module, error) {
	dir, err := os.MkdirTemp("", "weft-extension-")
	if err != nil {
		return nil, err
	}
	m := &module{ports: ports, limits: limits, dir: dir, stopEarly: func() {}, family: "WEFT_FAMILY=" + rand.Text()}
	if m.janitor, err = watch(killFamily+`; rm -rf -- "$2"`, m.family, dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return m, nil
}

func (m *module) Start(_ context.Context, log func(abi.Log)) (plugin.Instance, error) {
	return &instance{module: m, log: log}, nil
}

func (m *module) Close() {
	m.stopEarly()
	m.early.Wait()
	m.mutex.Lock()
	children := m.children
	m.children = nil
	m.mutex.Unlock()
	for _, c := range children {
		c.close()
	}
	m.janitor.release()
	_ = os.RemoveAll(m.dir)
}

// lease returns the least busy child, which it may start.
func (m *module) lease(ctx context.Context) (*child, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	ports := m.ports
	if idlest, alive := m.idlest(); idlest != nil {
		if idlest.leases == 0 || m.crowded || alive+m.starting >= runtime.GOMAXPROCS(0) {
			idlest.leases++
			return idlest, nil
		}
		ports.tries = 1
	}
	m.starting++
	m.mutex.Unlock()
	c, err := ports.find(ctx, func(port int) (*child, error) { return launch(ctx, m.program, m.family+rand.Text(), port, m.limits) })
	m.mutex.Lock()
	m.starting--
	if err == nil {
		m.children = append(m.children, c)
	} else if _, m.crowded = errors.AsType[*portsError](err); m.crowded {
		c, _ = m.idlest()
	}
	if c == nil {
		return nil, err
	}
	c.leases++
	return c, nil
}

func (m *module) idlest() (idlest *child, alive int) {
	for _, c := range m.children {
		if c.isAlive() && c.leases < maxLeases {
			if alive++; idlest == nil || c.leases < idlest.leases {
				idlest = c
			}
		}
	}
	return idlest, alive
}

func (m *module) release(c *child) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	c.leases--
}

// interrupt kills a child whose work is no longer wanted, unless another instance needs it.
func (m *module) interrupt(c *child, cause error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if c.leases == 1 {
		_ = c.stop(cause)
	}
}
