package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/weft/weft/host"
	"github.com/weft/weft/host/diag"
)

const (
	green, faint = "1;32", "2"
	// maxShownErrors keeps the first errors, which often cause the rest, within a terminal's scroll-back.
	maxShownErrors = 100
	// quietStart spares quick commands a flash of progress.
	quietStart = 250 * time.Millisecond
)

// screen is standard error. On a terminal it keeps the live progress below whatever else is printed.
type screen struct {
	mu     sync.Mutex
	out    io.Writer
	colour bool
	// size is nil unless this is a terminal that can be redrawn.
	size func() (columns, rows int)
	// drawn is how many lines of progress are showing.
	drawn int
	// live holds the latest news of each pipeline at work.
	live []*host.Report
}

func newScreen(file *os.File) *screen {
	s := &screen{out: file}
	if fd := int(file.Fd()); term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		s.colour = os.Getenv("NO_COLOR") == ""
		s.size = func() (int, int) {
			if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
				return columns, rows
			}
			return 80, 24
		}
	}
	return s
}

func (s *screen) paint(code, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// print replaces the progress with text that stays.
func (s *screen) print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace(text, 0)
}

func (s *screen) replace(text string, drawn int) {
	if s.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J", s.drawn) + text
	}
	if s.drawn = drawn; text != "" {
		fmt.Fprint(s.out, text)
	}
}

// beside returns a writer whose first bytes end the live progress, since they may land on the same terminal.
func (s *screen) beside(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		s.mu.Lock()
		s.replace("", 0)
		s.size = nil
		s.mu.Unlock()
		return w.Write(p)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (s *screen) printErrors(problems diag.List) {
	var text strings.Builder
	for _, d := range problems[:min(len(problems), maxShownErrors)] {
		text.WriteString(d.Render(s.colour))
	}
	if len(problems) > maxShownErrors {
		fmt.Fprintf(&text, "These are the first %d errors; there are more.\n", maxShownErrors)
	} else if len(problems) > 1 {
		fmt.Fprintf(&text, "%d errors\n", len(problems))
	}
	s.print(text.String())
}

func (s *screen) progress(report *host.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size == nil || report.Elapsed < quietStart {
		return
	}
	columns, rows := s.size()
	if at := slices.IndexFunc(s.live, func(r *host.Report) bool { return r.RunID == report.RunID }); at >= 0 {
		s.live[at] = report
	} else {
		// Nothing tells of the end of a check, so the next one takes its place.
		s.live = append(slices.DeleteFunc(s.live, func(r *host.Report) bool { return r.Status == host.Planning }), report)
	}
	lines := each(s.live, progressLine)
	if len(s.live) == 1 {
		lines = append(lines, nodeLines(report)...)
	} else {
		for i, r := range s.live {
			if len(r.Nodes) > 0 {
				lines[i] += fmt.Sprintf(", %s rows from %s", countText(r.Nodes[0].RowsIn), printable(r.Nodes[0].Name))
			}
		}
	}
	// A line that wraps or scrolls away could not be erased.
	lines = lines[:min(len(lines), max(rows-1, 1))]
	for i, line := range lines {
		lines[i] = cut(line, columns-1)
	}
	s.replace(strings.Join(lines, "\n")+"\n", len(lines))
}

func progressLine(report *host.Report) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := fmt.Sprintf("%c %s %s, %s", spinner[int(report.Elapsed/(100*time.Millisecond))%len(spinner)],
		report.Status, printable(report.Pipeline.Name), durationText(report.Elapsed))
	if report.Tasks > 0 {
		line += fmt.Sprintf(", %d of %d tasks", report.TasksDone, report.Tasks)
	} else if report.Engine == host.Spark && report.Status == host.Running {
		line += ", waiting for Spark"
	}
	return line
}

// forget takes a run that has ended out of the progress.
func (s *screen) forget(report *host.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = slices.DeleteFunc(s.live, func(r *host.Report) bool { return r.RunID == report.RunID })
}

// summary prints the rows and time of each node of a run that succeeded.
func (s *screen) summary(report *host.Report) {
	if report.Status != host.Succeeded {
		return // its errors come last, where they are seen
	}
	var text strings.Builder
	for i, line := range nodeLines(report) {
		if i == 0 {
			line = s.paint(faint, line)
		}
		text.WriteString(line + "\n")
	}
	ran := printable(report.Pipeline.Name)
	if report.Engine == host.Spark {
		ran += " on Spark"
	}
	fmt.Fprintf(&text, "%s %s in %s (run %s)\n", s.paint(green, "ran"), ran, durationText(report.Elapsed), report.RunID)
	s.print(text.String())
}

func nodeLines(report *host.Report) []string {
	if len(report.Nodes) == 0 {
		return nil
	}
	rows := [][]string{{"node", "type", "rows in", "rows out", "time", ""}}
	for _, n := range report.Nodes {
		var notes []string
		if n.Target != "" {
			notes = append(notes, "to "+printable(n.Target))
		}
		if n.RowsSkipped > 0 {
			notes = append(notes, countText(n.RowsSkipped)+" rows skipped")
		}
		if n.RowsQuarantined > 0 {
			notes = append(notes, countText(n.RowsQuarantined)+" quarantined")
		}
		for _, rule := range n.Rules {
			notes = append(notes, printable(rule.Name)+": "+countText(rule.Failed)+" failed")
		}
		if n.SpilledBytes > 0 {
			notes = append(notes, sizeText(n.SpilledBytes)+" spilled")
		}
		busy := durationText(n.Busy)
		if report.Engine == host.Spark {
			busy = "-" // it is not measured there
		}
		rows = append(rows, []string{
			printable(n.Name), n.Type, countText(n.RowsIn), countText(n.RowsOut), busy, strings.Join(notes, ", "),
		})
	}
	layout := fit(rows, []bool{false, false, true, true, true, false})
	return append(each(rows, func(row []string) string { return "  " + layout.line(row) }), each(report.Tables, tableLine)...)
}

func tableLine(t host.TableReport) string {
	if !t.Changed {
		return fmt.Sprintf("  %s stays at version %d: nothing changed", t.Table, t.Version)
	}
	notes := []string{countText(t.Inserted) + " inserted"}
	for i, count := range []int64{t.Updated, t.Deleted, t.Unchanged} {
		if count > 0 {
			notes = append(notes, countText(count)+[]string{" updated", " deleted", " unchanged"}[i])
		}
	}
	return fmt.Sprintf("  %s is at version %d: %s", t.Table, t.Version, printable(strings.Join(append(notes, t.SchemaChanges...), ", ")))
}

func countText(n int64) string {
	text := strconv.FormatInt(n, 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func durationText(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
