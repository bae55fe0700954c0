package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/host/database"
	"github.com/weft/weft/host/vec"
)

const (
	beginSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
	alignTries    = 10
)

type snapshot struct {
	all  []*session
	idle chan *session
}

// Snapshot has several readers only if their transactions are known to see the same commits, since neither server can
// hand a snapshot from one connection to another.
func (d *server) Snapshot(ctx context.Context, readers int) (database.Snapshot, error) {
	first, err := d.connect(ctx, readOnly)
	if err != nil {
		return nil, err
	}
	s := &snapshot{all: []*session{first}}
	if readers > 1 && (d.mayLock || logsEveryCommit(ctx, first)) {
		for len(s.all) < readers {
			next, err := d.connect(ctx, readOnly)
			if err != nil {
				break // the server has no more connections to give
			}
			s.all = append(s.all, next)
		}
	}
	switch {
	case len(s.all) == 1:
		err = s.begin(ctx)
	case d.mayLock:
		err = s.beginLocked(ctx, d)
	default:
		err = s.beginAligned(ctx)
	}
	if err != nil {
		s.keep(0)
		return nil, err
	}
	s.idle = make(chan *session, len(s.all))
	for _, reader := range s.all {
		s.idle <- reader
	}
	return s, nil
}

// logsEveryCommit reports whether MariaDB's position in its binary log stands for the state of its data.
func logsEveryCommit(ctx context.Context, s *session) bool {
	if !s.isMariaDB() {
		return false
	}
	whole, err := s.texts(ctx, "SELECT 1 FROM DUAL WHERE @@log_bin AND NOT @@wsrep_on AND (@@log_slave_updates OR @@gtid_slave_pos = '')", 1)
	if err != nil || len(whole) == 0 {
		return false
	}
	status, err := s.texts(ctx, "SHOW MASTER STATUS", 4) // a file, a position, and two filters
	return err == nil && len(status) == 1 && status[0][2]+status[0][3] == ""
}

func (s *snapshot) begin(ctx context.Context) error {
	for _, reader := range s.all {
		if _, err := reader.exec(ctx, beginSnapshot); err != nil {
			return err
		}
	}
	return nil
}

// beginLocked holds all commits back while the transactions begin.
func (s *snapshot) beginLocked(ctx context.Context, d *server) error {
	holder, err := d.connect(ctx, "SET lock_wait_timeout = 5")
	if err != nil {
		return err
	}
	defer holder.close()
	if _, err := holder.exec(ctx, "FLUSH TABLES WITH READ LOCK"); err != nil {
		return fmt.Errorf("taking the lock for snapshot=lock: %w", err)
	}
	if err := s.begin(ctx); err != nil {
		return err
	}
	_, err = holder.exec(ctx, "UNLOCK TABLES") // it fails if the lock was lost
	return err
}

// beginAligned begins again until no commit falls between the first transaction and the last, or else keeps one.
func (s *snapshot) beginAligned(ctx context.Context) error {
	for range alignTries {
		if err := s.begin(ctx); err != nil {
			return err
		}
		var positions []string
		for _, reader := range s.all {
			position, err := reader.texts(ctx, "SHOW STATUS LIKE 'binlog_snapshot_%'", 2)
			if err != nil {
				return err
			} else if len(position) == 0 {
				s.keep(1)
				return nil
			}
			positions = append(positions, fmt.Sprint(reader.instance, position))
		}
		if len(slices.Compact(positions)) == 1 {
			return nil
		}
	}
	s.keep(1)
	return nil
}

func (s *snapshot) keep(readers int) {
	for _, reader := range s.all[readers:] {
		reader.close()
	}
	s.all = s.all[:readers]
}

func (s *snapshot) Readers() int { return cap(s.idle) }

func (s *snapshot) Read(ctx context.Context, query database.Query, emit func(vec.Batch) error) error {
	select {
	case reader := <-s.idle:
		defer func() { s.idle <- reader }()
		return reader.Read(ctx, query, emit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *snapshot) Close() error {
	s.keep(0)
	return nil
}
