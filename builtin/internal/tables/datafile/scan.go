package datafile

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/weft/weft/host/format"
	"github.com/weft/weft/host/table"
	"github.com/weft/weft/host/vec"
)

const maxOpenAhead = 16

// scan opens a few files ahead of their turn, and closes each after its last split.
type scan struct {
	ctx     context.Context
	cancel  context.CancelFunc
	reader  *Reader
	request format.Request
	left    []table.File
	ahead   []chan opened
	current *fileScan

	mu    sync.Mutex
	users map[*fileScan]int
}

type opened struct {
	scan *fileScan
	err  error
}

func (s *scan) Next() (format.Split, error) {
	for {
		if s.current == nil {
			if s.openAhead(); len(s.ahead) == 0 {
				return nil, io.EOF
			}
			next := <-s.ahead[0]
			if s.ahead = s.ahead[1:]; next.err != nil {
				return nil, next.err
			}
			s.current = next.scan
			s.hold(s.current)
		}
		file := s.current
		split, err := file.Next()
		if err == nil {
			return s.finished(file, split), nil
		}
		if err != io.EOF { //nolint:errorlint // only the bare value is the end; a wrapped one is a cut file
			return nil, err
		}
		s.current = nil
		if err := s.release(file); err != nil {
			return nil, err
		}
	}
}

func (s *scan) openAhead() {
	for ; len(s.left) > 0 && len(s.ahead) < min(2*max(s.request.Workers, 1), maxOpenAhead); s.left = s.left[1:] {
		file := s.left[0]
		constants := s.reader.constants(file)
		if !s.reader.mayMatch(s.ctx, file, constants, s.request.Filters) {
			if s.request.Skipped != nil && file.Rows > 0 {
				s.request.Skipped(file.Rows)
			}
			continue
		}
		done := make(chan opened, 1)
		s.ahead = append(s.ahead, done)
		go func() {
			scan, err := s.reader.open(s.ctx, file, constants, s.request)
			done <- opened{scan, err}
		}()
	}
}

func (s *scan) finished(file *fileScan, split format.Split) format.Split {
	s.hold(file)
	return func(ctx context.Context, emit func(vec.Batch) error) error {
		err := split(ctx, func(batch vec.Batch) error {
			batch, err := file.finish(ctx, batch)
			if err != nil || batch.Rows == 0 {
				return err
			}
			return emit(batch)
		})
		if closeErr := s.release(file); err == nil {
			return closeErr
		}
		return err
	}
}

func (s *scan) hold(file *fileScan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[file]++
}

func (s *scan) release(file *fileScan) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users[file]--; s.users[file] > 0 {
		return nil
	}
	delete(s.users, file)
	return file.Close()
}

func (s *scan) Close() (err error) {
	for file := range s.users {
		err = errors.Join(err, file.Close())
	}
	s.cancel()
	for _, done := range s.ahead {
		if next := <-done; next.err == nil {
			_ = next.scan.Close() // nothing was read
		}
	}
	s.ahead = nil
	clear(s.users)
	return err
}
