package process

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/weft/weft/abi"
)

const (
	// maxLogs is more than a run shows.
	maxLogs      = 1024
	maxLineBytes = 64 << 10
	tailBytes    = 3000
	// maxReads is enough to empty a pipe once.
	maxReads = 32
)

// prints collects what a child writes to its standard output and error.
type prints struct {
	file *os.File
	pipe syscall.RawConn

	mutex      sync.Mutex
	buffer     [64 << 10]byte
	line, tail []byte
	logs       []abi.Log
}

// collectPrints returns the end of a pipe to give to a child.
func collectPrints() (*prints, *os.File, error) {
	file, given, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	p := &prints{file: file}
	if p.pipe, err = file.SyscallConn(); err != nil {
		return nil, nil, err
	}
	go func() {
		for size := -1; size != 0; {
			if p.pipe.Read(func(descriptor uintptr) bool { size = p.read(descriptor); return size >= 0 }) != nil {
				return
			}
		}
	}()
	return p, given, nil
}

func (p *prints) read(descriptor uintptr) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	size := readReady(descriptor, p.buffer[:])
	text := p.buffer[:max(size, 0)]
	if p.tail = append(p.tail, text...); len(p.tail) > tailBytes {
		p.tail = append(p.tail[:0], p.tail[len(p.tail)-tailBytes:]...)
	}
	for piece := range bytes.Lines(text) {
		p.line = append(p.line, piece[:min(len(piece), maxLineBytes-len(p.line))]...)
		if piece[len(piece)-1] == '\n' {
			p.endLine()
		}
	}
	return size
}

func (p *prints) endLine() {
	if len(p.logs) < maxLogs && len(bytes.TrimSpace(p.line)) > 0 {
		p.logs = append(p.logs, abi.Log{Level: abi.LevelInfo, Text: readable(p.line)})
	}
	p.line = p.line[:0]
}

// catchUp reads what the child has already written, so that nothing printed before an answer or a death is missed.
func (p *prints) catchUp() {
	_ = p.pipe.Control(func(descriptor uintptr) {
		for i := 0; i < maxReads && p.read(descriptor) > 0; i++ {
		}
	})
}

// take returns the lines printed since it was last called.
func (p *prints) take() (logs []abi.Log) {
	p.catchUp()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.endLine()
	logs, p.logs = p.logs, nil
	return logs
}

// last returns the last lines printed.
func (p *prints) last() string {
	p.catchUp()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if _, whole, _ := bytes.Cut(p.tail, []byte("\n")); len(p.tail) == tailBytes && len(whole) > 0 {
		return readable(whole)
	}
	return readable(p.tail)
}

func readable(text []byte) string {
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}
