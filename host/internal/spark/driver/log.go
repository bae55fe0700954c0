package driver

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxLineBytes  = 1 << 20
	maxCauseBytes = 400
)

// log takes Spark's output by whole lines, so that no secret is cut in two, and remembers the line that best explains a failure.
type log struct {
	mu      sync.Mutex
	file    *os.File
	hide    func(string) string
	partial []byte
	// complaint finds a line that reports an error, and its words.
	complaint  *regexp.Regexp
	last, best string
}

func openLog(path string, hide func(string) string) (l *log, err error) {
	l = &log{hide: hide, complaint: regexp.MustCompile(
		`^(?:Exception in thread "[^"]*" |Caused by: |: )?(?:[\w$]+\.)*(?:\w*(?:Exception|Error)): (.+)|^\S+ \S+ ERROR \S+ (.+)`)}
	if path == "" {
		return l, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return l, err
}

// Write never fails, since a full disk for the log is no reason to stop a job.
func (l *log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partial = append(l.partial, data...)
	end := bytes.LastIndexByte(l.partial, '\n') + 1
	if len(l.partial)-end > maxLineBytes {
		end = len(l.partial)
	}
	l.record(string(l.partial[:end]))
	l.partial = append(l.partial[:0], l.partial[end:]...)
	return len(data), nil
}

// answered records the trace that came with a reply. What was said until then explains no later death.
func (l *log) answered(trace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record(trace)
	l.best, l.last = "", ""
}

func (l *log) record(text string) {
	if text == "" {
		return
	}
	if text = l.hide(text); l.file != nil {
		_, _ = l.file.WriteString(text)
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line == "" || line[0] == '\t' || line[0] == ' ' {
			continue
		}
		if match := l.complaint.FindStringSubmatch(line); match != nil {
			l.best = match[1] + match[2]
		} else if !routine(line) {
			l.last = line
		}
	}
}

// routine reports whether Spark says such a line when all is well.
func routine(line string) bool {
	return slices.ContainsFunc([]string{" INFO ", "WARN", "log level", "logging level", "log4j profile"}, func(word string) bool {
		return strings.Contains(line, word)
	})
}

// cause returns the last error that Spark reported, or else the last thing out of the ordinary that it said.
func (l *log) cause() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	cause := cmp.Or(l.best, l.hide(string(l.partial)), l.last)
	if len(cause) > maxCauseBytes {
		cause = strings.ToValidUTF8(cause[:maxCauseBytes], "") + "..."
	}
	return cause
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.record(string(l.partial)); l.file != nil {
		l.file.Close()
	}
	l.file, l.partial = nil, nil
}
