package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/host"
)

func TestProgressFitsAndIsErased(t *testing.T) {
	var out strings.Builder
	s := &screen{out: &out, size: func() (int, int) { return 36, 4 }}
	report := &host.Report{
		Pipeline: host.Info{Name: "p"}, Status: host.Running, Elapsed: time.Second,
		Nodes: []host.NodeReport{{Name: "src", Type: "source", RowsIn: 1234567, RowsOut: 12}, {Name: "below"}},
	}
	s.progress(report)
	s.print("warning\n")
	fmt.Fprint(s.beside(&out), "rows\n")
	s.progress(report)
	want := "⠋ running p, 1.0s\n" +
		"  node   type      rows in  rows o…\n" +
		"  src    source  1,234,567        …\n" +
		"\r\x1b[3A\x1b[Jwarning\nrows\n"
	if out.String() != want {
		t.Errorf("got %q\nwant %q", out.String(), want)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"1GiB": 1 << 30, "1.5 gb": 1.5e9, "512m": 512 << 20, "4096": 4096,
		"": 0, "GiB": 0, "0": 0, "-1G": 0, "1PB": 0, "1gg": 0, "NaN": 0, "1e30": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestProgressOfSeveralPipelines(t *testing.T) {
	var out strings.Builder
	s := &screen{out: &out, size: func() (int, int) { return 80, 24 }}
	running := func(name string) *host.Report {
		return &host.Report{Pipeline: host.Info{Name: name}, RunID: name, Status: host.Running, Elapsed: time.Second}
	}
	s.progress(running("a"))
	s.progress(running("b"))
	s.progress(running("c"))
	s.forget(running("b"))
	out.Reset()
	s.progress(running("c"))
	if want := "\r\x1b[3A\x1b[J⠋ running a, 1.0s\n⠋ running c, 1.0s\n"; out.String() != want {
		t.Errorf("got %q\nwant %q", out.String(), want)
	}
}

func TestProgressOnSpark(t *testing.T) {
	for tasks, want := range map[int]string{0: "1.0s, waiting for Spark", 8: "1.0s, 2 of 8 tasks"} {
		report := &host.Report{Engine: host.Spark, Status: host.Running, Elapsed: time.Second, Tasks: tasks, TasksDone: tasks / 4}
		if got := progressLine(report); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
