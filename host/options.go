package host

import (
	"runtime"
	"time"

	"github.com/weft/weft/host/diag"
	"github.com/weft/weft/host/internal/config"
)

// Options say how a pipeline is read and run. The zero value suits most programs.
type Options struct {
	// Params override the values under [params].
	Params map[string]string
	// Now is the run's time, which current_timestamp() gives. By default it is when the run starts.
	Now time.Time
	// FullRefresh builds each table anew from its input, and forgets its marks.
	FullRefresh bool
	// Engine is by default Spark if a cluster is named, here or by the pipeline, and otherwise Native. On Spark,
	// Workers, Memory and SpillDir bound what this process does itself.
	Engine Engine
	// Cluster names one of the workspace's, in place of the pipeline's compute_cluster. With none, Spark runs on this machine.
	Cluster string
	// Timeout overrides the pipeline's own.
	Timeout time.Duration
	// Workers is how many goroutines do the work. By default there is one for each processor.
	Workers int
	// Memory is how many bytes a run may use. By default it is DefaultMemory.
	Memory int64
	// SpillDir takes the rows that do not fit in memory. By default it is the system's temporary folder, or
	// /var/tmp where that would be a /tmp kept in memory.
	SpillDir string
	// BatchRows and NoOptimize never change a result. They are there to show that.
	BatchRows  int
	NoOptimize bool
	// Profile gives the report of a run its Timings. It needs the native engine.
	Profile bool
	// BeforeLargePlan, if set, is called before a plan that is known to read many rows runs, so that a program can ready
	// its heap. Pipelines that run side by side may call it at once.
	BeforeLargePlan func()
	// OnEvent, if set, is told of warnings and progress. Within one call its calls come one at a time.
	OnEvent func(Event)
}

// Event is news from work in progress. One of its fields is set; ignore an event in which none that you know is.
type Event struct {
	Warning *diag.Diagnostic
	// Progress comes several times a second, from the start of a run or a preview to its end.
	Progress *Report
	Log      *LogEntry
	// Finished comes when a pipeline's run has ended, or is Skipped.
	Finished *Report
}

func (o Options) complete() Options {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	if o.Memory <= 0 {
		o.Memory = DefaultMemory()
	}
	return o
}

// DefaultMemory returns three quarters of the memory of the machine or, if that is less, of the container.
func DefaultMemory() int64 {
	const whenUnknown = 2 << 30
	if total := machineMemory(); total > 0 {
		return total / 4 * 3
	}
	return whenUnknown
}

// ParseDuration reads a length of time as pipeline files write one: "2 hours", "1 day 30 minutes" or "1h30m".
func ParseDuration(text string) (time.Duration, error) {
	length, err := config.ParseDuration(text)
	return length, invalid(err)
}
