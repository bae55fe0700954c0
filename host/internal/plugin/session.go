package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/abi"
	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/plan"
)

// Logger receives what an extension logs. Node is empty for a function. It is called from many goroutines.
type Logger func(extension, node string, entry abi.Log)

// Session is the extensions that one pipeline uses. Each is loaded when it is first named.
type Session struct {
	Registry *Registry
	// Context is given to classes, with their node's name added. Its Domain decides which extensions may be used.
	Context abi.Context
	// SandboxedOnly says that the domain forbids extensions which are not sandboxed.
	SandboxedOnly bool
	// Workers, if set, says that the plan is about to run on so many.
	Workers int
	// Log may be nil, and so may Observe, which sees each custom node before it is planned.
	Log     Logger
	Observe func(nodeName string, node plan.Custom)
	// Shipment, if set, stands in for the Registry's folder.
	Shipment *Shipment

	mutex  sync.Mutex
	loaded map[string]*extension
}

// Close frees the extensions, after which the session's operators and expressions cannot run.
func (s *Session) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, e := range s.loaded {
		e.close()
	}
	s.loaded = nil
}

// extension checks the grant before any of the extension's code is read. If it loads the code, loaded sees it first.
func (s *Session) extension(ctx context.Context, name string, loaded func(Module)) (*extension, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := strings.ToLower(name)
	if e := s.loaded[key]; e != nil {
		return e, nil
	}
	registration, err := s.registration(name)
	if err != nil {
		return nil, err
	}
	if domain := s.Context.Domain; !slices.Contains(registration.Domains, domain) {
		return nil, diag.Errorf(diag.Span{}, "extension %q is not granted to the domain %q", registration.Name, domain).
			WithHint("an administrator grants it with: weft plugin grant " + registration.Name + " --domain " + quoteArgument(domain))
	}
	if s.SandboxedOnly && !registration.Sandboxed() {
		return nil, diag.Errorf(diag.Span{}, "extension %q is not sandboxed, which the domain %q forbids", registration.Name, s.Context.Domain).
			WithHint(config.WorkspaceFile + " sets " + config.AllowUnsandboxed + " = false")
	}
	var e *extension
	if s.Shipment != nil {
		e, err = s.Shipment.open(ctx, s.Registry, key, s.Log)
	} else {
		var code []byte
		if code, err = s.Registry.Code(registration); err != nil {
			return nil, err
		}
		e, err = s.Registry.open(ctx, registration, code, s.Log, loaded)
	}
	if err != nil {
		return nil, fmt.Errorf("extension %q: %w", registration.Name, err)
	}
	s.keep(key, e)
	return e, nil
}

func (s *Session) registration(name string) (*Registration, error) {
	if s.Shipment != nil {
		return s.Shipment.registration(strings.ToLower(name))
	}
	return s.Registry.Get(name)
}

func (s *Session) keep(key string, e *extension) {
	if s.loaded == nil {
		s.loaded = map[string]*extension{}
	}
	s.loaded[key] = e
}

// extension is a loaded module and what it offers.
type extension struct {
	*Registration
	module    Module
	described *abi.Module
	log       Logger
	// secrets knows the value of every secret property that the extension has been given.
	secrets config.Redactor
	// shipped says that found and plans were filled on another machine. They are as in Portable.
	shipped, takesAnyProperty bool
	found, plans              map[string][]byte

	mutex  sync.Mutex
	logged int
	idle   []Instance // for functions
	closed bool
}

func (r *Registry) open(ctx context.Context, registration *Registration, code []byte, log Logger, loaded func(Module)) (*extension, error) {
	module, err := r.load(ctx, registration, code)
	if err != nil {
		return nil, err
	}
	if loaded != nil {
		loaded(module)
	}
	e := &extension{Registration: registration, module: module, log: log, found: map[string][]byte{}, plans: map[string][]byte{}}
	_, e.takesAnyProperty = module.(Configurable)
	err = e.borrow(ctx, func(instance Instance) (err error) {
		if e.described, err = instance.Describe(ctx); err != nil {
			return err
		}
		return e.described.Check()
	})
	if err != nil {
		e.close()
		return nil, e.clean(err)
	}
	return e, nil
}

func (e *extension) start(ctx context.Context, node string) (Instance, error) {
	return e.module.Start(ctx, func(entry abi.Log) { e.record(node, entry) })
}

// borrow lends an instance that has opened no class, and keeps it for the next caller unless it fails.
func (e *extension) borrow(ctx context.Context, use func(Instance) error) (err error) {
	var instance Instance
	e.mutex.Lock()
	if last := len(e.idle) - 1; last >= 0 {
		instance, e.idle = e.idle[last], e.idle[:last]
	}
	e.mutex.Unlock()
	if instance == nil {
		if instance, err = e.start(ctx, ""); err != nil {
			return err
		}
	}
	err = use(instance)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err != nil || e.closed {
		instance.Close()
		return err
	}
	e.idle = append(e.idle, instance)
	return nil
}

func (e *extension) close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, instance := range e.idle {
		instance.Close()
	}
	e.idle, e.closed = nil, true
	e.module.Close()
}
