package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/builtin"
	"github.com/weft/weft/host"
	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/plan"
	"github.com/weft/weft/host/vec"
)

// probe is a target that records what the host does with its stage, and fails or waits where it is told to.
type probe struct {
	name, fault string
	ctx         context.Context
	log         *[]string
	committed   bool
}

func (p *probe) do(step string) error {
	if p.fault == "wait in "+step {
		<-p.ctx.Done()
	}
	if p.fault == "fail in "+step {
		return errors.New("no room")
	}
	return nil
}

func (p *probe) ChunkRows() int { return 10 }
func (p *probe) Close() error   { return p.do("close") }

func (p *probe) Encode([]vec.Batch) (func() error, error) {
	return func() error { return p.do("add") }, nil
}

func (p *probe) Commit(context.Context) error {
	err := p.do("commit")
	if p.committed = err == nil; p.committed {
		*p.log = append(*p.log, "commit "+p.name)
	}
	return err
}

func (p *probe) Abort() {
	if !p.committed {
		*p.log = append(*p.log, "abort "+p.name)
	}
}

// load reads a pipeline on a host with three more types of node: numbers, probe and broken.
func load(t *testing.T, text string, options host.Options) (*host.Pipeline, *[]string) {
	t.Helper()
	r, log := builtin.Registry(), new([]string)
	r.Nodes = append(r.Nodes,
		plan.Node{Type: "numbers", Build: func(plan.Builder) (*plan.Op, error) {
			schema := vec.Schema{{Name: "n", Type: vec.Int64.Type()}}
			column := vec.New(schema[0].Type, []int64{1, 2, 3}, nil)
			return plan.NewScan("numbers", format.InMemory(schema, vec.Batch{Columns: []*vec.Column{column}, Rows: 3})), nil
		}},
		plan.Node{Type: "broken", Build: func(plan.Builder) (*plan.Op, error) { panic("oops") }},
		plan.Node{
			Type: "probe", Target: true,
			Options: []plan.Option{{Name: "input", Kind: plan.InputOrSource, Required: true}, {Name: "fault"}},
			Build: func(b plan.Builder) (*plan.Op, error) {
				input, err := b.Input(b.Options().Get("input"))
				return plan.NewWrite(input, "a probe", func(ctx context.Context) (plan.Stage, error) {
					return &probe{name: b.Name(), fault: b.Options().Get("fault").String(), ctx: ctx, log: log}, nil
				}), err
			},
		})
	file := filepath.Join(t.TempDir(), "p.toml")
	data := filepath.Join(filepath.Dir(file), "in.csv")
	if err := errors.Join(os.WriteFile(file, []byte(text), 0o600), os.WriteFile(data, []byte("a,b\n1,2\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	w, err := host.Open(file, r)
	if err != nil {
		t.Fatal(err)
	}
	p, err := w.Load(file, options)
	if err != nil {
		t.Fatal(err)
	}
	return p, log
}

func twoTargets(fault string) string {
	return fmt.Sprintf(`[nodes]
src = { type = "numbers", limit = 2 }
a = { type = "probe", input = "src" }
b = { type = "probe", input = "src", fault = %q }`, fault)
}

func TestNothingIsCommittedUntilAllIsWritten(t *testing.T) {
	for fault, want := range map[string]string{
		"":               "succeeded: commit a, commit b",
		"fail in add":    "failed: abort a, abort b",
		"fail in close":  "failed: abort a, abort b",
		"fail in commit": "failed: commit a, abort b",
	} {
		p, log := load(t, twoTargets(fault), host.Options{})
		report, err := p.Run(t.Context())
		if got := fmt.Sprintf("%s: %s", report.Status, strings.Join(*log, ", ")); got != want {
			t.Errorf("%s: got %q, want %q", fault, got, want)
		}
		if failure, _ := errors.AsType[*host.Error](err); fault != "" && (failure.Invalid || failure.Diagnostics[0].Node != "b") {
			t.Errorf("%s: got %#v", fault, failure)
		}
		if fault == "fail in commit" && !strings.Contains(err.Error(), "already written: a") {
			t.Errorf("the error does not say what was written: %v", err)
		}
	}
}

func TestReportCountsRowsByNode(t *testing.T) {
	p, _ := load(t, twoTargets(""), host.Options{})
	report, err := p.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, n := range report.Nodes {
		got += fmt.Sprintf("%s %s %d>%d %s;", n.Name, n.Type, n.RowsIn, n.RowsOut, n.Target)
	}
	if want := "src numbers 3>2 ;a probe 2>2 a probe;b probe 2>2 a probe;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if again, _ := p.Run(t.Context()); again.RunID <= report.RunID {
		t.Errorf("the run %s came after %s", again.RunID, report.RunID)
	}
}

func TestTimeout(t *testing.T) {
	p, log := load(t, "timeout = '200ms'\n"+twoTargets("wait in add"), host.Options{})
	_, err := p.Run(t.Context())
	if !errors.Is(err, context.DeadlineExceeded) || strings.Contains(fmt.Sprint(*log), "commit") {
		t.Errorf("got %v, %v", err, *log)
	}
}

func TestCancellingOnProgress(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p, log := load(t, twoTargets("wait in close"), host.Options{OnEvent: func(e host.Event) {
		if e.Progress != nil && e.Progress.Status == host.Running {
			cancel()
		}
	}})
	report, err := p.Run(ctx)
	if !errors.Is(err, context.Canceled) || report.Status != host.Cancelled || fmt.Sprint(*log) != "[abort a abort b]" {
		t.Errorf("got %v, %v, %v", err, report.Status, *log)
	}
}

func TestAPanicInANodeIsAnError(t *testing.T) {
	p, _ := load(t, "nodes.x.type = 'broken'", host.Options{})
	if err := p.Check(t.Context()); err == nil || !strings.Contains(err.Error(), `p.toml:1:7: node "x": internal error`) {
		t.Errorf("got %v", err)
	}
}

func TestInlineSource(t *testing.T) {
	p, _ := load(t, "nodes.x = { type = 'probe', input = { path = 'in.csv', exclude = ['a'] } }", host.Options{})
	if schema, err := p.Schema(t.Context(), ""); err != nil || fmt.Sprint(schema.Names()) != "[b]" {
		t.Errorf("got %v, %v", schema, err)
	}
	p, _ = load(t, "nodes.x = { type = 'probe', input = { pth = 'in.csv' } }", host.Options{})
	if err := p.Check(t.Context()); err == nil || !strings.Contains(err.Error(), `1:39: node "x": unknown key "pth"`) {
		t.Errorf("got %v", err)
	}
}

func TestLongChain(t *testing.T) {
	const length = 998 // with its source and its target, the longest allowed
	var text strings.Builder
	fmt.Fprintf(&text, "[nodes]\nout = { type = 'probe', input = 'n%d' }\nn0.type = 'numbers'\n", length)
	for i := range length {
		fmt.Fprintf(&text, "n%d = { type = 'derive', input = 'n%d', columns = ['n + 1 AS n'] }\n", i+1, i)
	}
	p, _ := load(t, text.String(), host.Options{})
	if report, err := p.Run(t.Context()); err != nil || report.Nodes[len(report.Nodes)-1].RowsOut != 3 {
		t.Errorf("got %v", err)
	}
}
