package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/cmd/weft/internal/heap"
	"github.com/weft/weft/host"
)

const widestOperator = 56

type phase struct {
	name string
	took time.Duration
}

// phasesOf puts the start of the process, until its pipelines were read, before the phases of a run.
func phasesOf(start time.Duration, t *host.Timings) []phase {
	return []phase{{"start", start}, {"inference", t.Inference}, {"planning", t.Planning}, {"execution", t.Execution}, {"commit", t.Commit}}
}

// timingsText shows where a run's time went: by phase, and then by node and operator.
func timingsText(start time.Duration, report *host.Report) string {
	rows := [][]string{{"phase", "time", "share"}}
	for _, p := range phasesOf(start, report.Timings) {
		rows = append(rows, []string{p.name, fineDurationText(p.took), shareText(p.took, start+report.Elapsed)})
	}
	memory := "  peak memory: " + sizeText(report.Timings.PeakBytes) + " held by operators"
	if resident := heap.PeakResident(); resident > 0 {
		memory += ", " + sizeText(resident) + " by the process"
	}
	return indented(rows) + "\n" + indented(operatorRows(report)) + "\n" + memory + "\n"
}

func operatorRows(report *host.Report) [][]string {
	rows := [][]string{{"node and operator", "rows in", "rows out", "time", "share", "skipped", "spilled", "peak memory"}}
	busy := busyTime(report.Timings)
	row := func(label string, o host.OperatorReport) []string {
		return []string{
			cut(printable(label), widestOperator), countText(o.RowsIn), countText(o.RowsOut), fineDurationText(o.Busy), shareText(o.Busy, busy),
			unlessZero(o.RowsSkipped, countText), unlessZero(o.SpilledBytes, sizeText), unlessZero(o.PeakBytes, sizeText),
		}
	}
	for _, node := range report.Nodes {
		sum, at := host.OperatorReport{RowsIn: node.RowsIn, RowsOut: node.RowsOut, RowsSkipped: node.RowsSkipped}, len(rows)
		rows = append(rows, nil)
		for _, o := range report.Timings.Operators {
			if o.Node == node.Name {
				sum.Busy, sum.SpilledBytes, sum.PeakBytes = sum.Busy+o.Busy, sum.SpilledBytes+o.SpilledBytes, sum.PeakBytes+o.PeakBytes
				rows = append(rows, row("  "+o.Description, o))
			}
		}
		rows[at] = row(node.Name+" ("+node.Type+")", sum)
	}
	return rows
}

func busyTime(t *host.Timings) (busy time.Duration) {
	for _, o := range t.Operators {
		busy += o.Busy
	}
	return busy
}

// indented lays out a column of labels and then columns of figures.
func indented(rows [][]string) string {
	right := make([]bool, len(rows[0]))
	for i := range right {
		right[i] = i > 0
	}
	layout := fit(rows, right)
	return strings.Join(each(rows, func(row []string) string { return "  " + layout.line(row) + "\n" }), "")
}

func share(part, whole time.Duration) float64 { return float64(part) / float64(max(whole, 1)) }

func shareText(part, whole time.Duration) string {
	return fmt.Sprintf("%.0f%%", 100*share(part, whole))
}

func fineDurationText(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1fms", 1000*d.Seconds())
	}
	return durationText(d)
}

func sizeText(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

func unlessZero(n int64, text func(int64) string) string {
	if n == 0 {
		return ""
	}
	return text(n)
}

type timingsJSON struct {
	Phases           []phaseJSON    `json:"phases"`
	Operators        []operatorJSON `json:"operators"`
	PeakBytes        int64          `json:"peak_bytes"`
	ProcessPeakBytes int64          `json:"process_peak_bytes,omitempty"`
}

type phaseJSON struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
}

type operatorJSON struct {
	Node         string  `json:"node"`
	Operator     string  `json:"operator"`
	Inputs       []int   `json:"inputs,omitempty"`
	RowsIn       int64   `json:"rows_in"`
	RowsOut      int64   `json:"rows_out"`
	RowsSkipped  int64   `json:"rows_skipped"`
	SpilledBytes int64   `json:"spilled_bytes"`
	PeakBytes    int64   `json:"peak_bytes"`
	Seconds      float64 `json:"seconds"`
	Share        float64 `json:"share"`
}

func timingsToJSON(start time.Duration, report *host.Report) *timingsJSON {
	t := report.Timings
	if t == nil {
		return nil
	}
	busy := busyTime(t)
	return &timingsJSON{
		PeakBytes: t.PeakBytes, ProcessPeakBytes: heap.PeakResident(),
		Phases: each(phasesOf(start, t), func(p phase) phaseJSON {
			return phaseJSON{p.name, p.took.Seconds(), share(p.took, start+report.Elapsed)}
		}),
		Operators: each(t.Operators, func(o host.OperatorReport) operatorJSON {
			return operatorJSON{
				Node: o.Node, Operator: o.Description, Inputs: o.Inputs, RowsIn: o.RowsIn, RowsOut: o.RowsOut, RowsSkipped: o.RowsSkipped,
				SpilledBytes: o.SpilledBytes, PeakBytes: o.PeakBytes, Seconds: o.Busy.Seconds(), Share: share(o.Busy, busy),
			}
		}),
	}
}
