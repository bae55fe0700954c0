package failure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/internal/spark/step"
)

// ofCluster words any failure, such as one of the machines or the files.
func ofCluster(f *step.Failure) (message, hint string) {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.Class+" "+f.Message, word) })
	}
	switch path := f.Params["path"]; {
	case f.Raised != "":
		return f.Raised, ""
	case path != "" && says("FILE_NOT_EXIST", "PATH_NOT_FOUND"):
		return "Spark cannot find " + path, "a path must mean the same on the executors as here, and its files must stay while the run lasts"
	case path != "" && says("FAILED_READ_FILE") && !says("OutOfMemoryError", "Java heap space"):
		return "Spark cannot read " + path, ""
	case says("Not enough memory to build and broadcast", "Cannot broadcast the table"):
		return "an input is too large for Spark to broadcast", "leave out broadcast, or make the input smaller"
	case says("OutOfMemoryError", "Java heap space", "GC overhead limit", "UNABLE_TO_ACQUIRE_MEMORY", "OOMKilled", "exceeding physical memory",
		"exceeding memory limits", "exited with code 52"):
		return "Spark ran out of memory", "give the cluster's executors more memory"
	case says("No space left on device"):
		return "Spark ran out of disk space", ""
	case says("ExecutorLostFailure", "FetchFailedException", "Executor heartbeat timed out"):
		return "Spark lost executors more often than it tries a task again", "the cluster's logs say why they ended"
	case says("StackOverflowError", "FAILED_TO_PARSE_TOO_COMPLEX"):
		return "a query or a pattern is too deep for Spark", "run the pipeline with --engine native"
	}
	return "Spark failed: " + cmp.Or(gist(f.Message), f.Class, "it gave no reason"), ""
}

// gist returns the first line of Spark's message, without codes, the history of the task and advice about settings.
func gist(message string) string {
	const longest = 400
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	noise := regexp.MustCompile(`^Job aborted due to .*most recent failure: Lost task [^)]*\)[^)]*\): |\[[A-Z][A-Z\d_.]+\] +| ?SQLSTATE: .*`)
	sentences := strings.SplitAfter(noise.ReplaceAllString(line, ""), ". ")
	advice := slices.IndexFunc(sentences[1:], func(sentence string) bool { return strings.Contains(sentence, "spark.") })
	if advice >= 0 {
		sentences = sentences[:advice+1]
	}
	if line = strings.TrimRight(strings.Join(sentences, ""), ". "); len(line) > longest {
		return strings.ToValidUTF8(line[:longest], "") + "..."
	}
	return line
}
