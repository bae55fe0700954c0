// Package driver runs weft's PySpark driver, through spark-submit or Spark Connect, and gives it commands.
package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/weft/weft/host/internal/config"
	"github.com/weft/weft/host/internal/spark/step"
)

const (
	// stopGrace is how long Spark has to cancel its jobs and leave the cluster, before it is killed.
	stopGrace = 10 * time.Second
	// exitGrace is how long a driver that has hung up has to say why.
	exitGrace = 3 * time.Second
)

var errClosed = errors.New("the Spark session is closed")

// Options say which Spark to start.
type Options struct {
	Cluster config.Cluster
	// Session holds the settings that queries rely on. They override all others.
	Session map[string]string
	// Name is the application's, in Spark's lists.
	Name string
	// Hide takes the secrets out of a text.
	Hide func(string) string
	// LogFile, if set, receives Spark's own output.
	LogFile string
}

// Session is a running driver. Its calls wait until Spark has started. Once one is cancelled, all later ones fail.
type Session struct {
	options Options
	// folder is private, and holds the script, the socket and the files that are shipped.
	folder   string
	listener *listener
	process  *process
	log      *log

	// life ends, with the reason, when the session can no longer be used.
	life context.Context
	end  context.CancelCauseFunc
	// ready is closed when Spark has started, and over when the driver has gone.
	ready, over chan struct{}
	replies     chan reply
	tasks       taskCount
	shipped     sync.Map
	closing     sync.Once

	// calls is held for each call.
	calls sync.Mutex
	conn  net.Conn
}

var _ step.Driver = (*Session)(nil)

// Start returns at once, while Spark starts. The session ends with ctx, and must be closed.
func Start(ctx context.Context, options Options) (_ *Session, err error) {
	if options.Hide == nil {
		options.Hide = func(text string) string { return text }
	}
	if options.Cluster.StartTimeout <= 0 {
		options.Cluster.StartTimeout = config.DefaultStartTimeout
	}
	s := &Session{
		options: options,
		ready:   make(chan struct{}), over: make(chan struct{}), replies: make(chan reply, 1),
	}
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	program, err := findProgram(options.Cluster)
	if err != nil {
		return nil, err
	}
	if s.folder, err = os.MkdirTemp("", "weft-spark-"); err != nil {
		return nil, fmt.Errorf("making a folder for Spark's driver: %w", err)
	}
	if s.listener, err = listen(s.folder); err != nil {
		return nil, fmt.Errorf("listening for Spark's driver: %w", err)
	}
	if s.log, err = openLog(options.LogFile, options.Hide); err != nil {
		return nil, fmt.Errorf("opening Spark's log: %w", err)
	}
	if s.process, err = s.launch(program); err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	s.life, s.end = context.WithCancelCause(ctx)
	go s.supervise()
	return s, nil
}

// supervise lives as long as the driver.
func (s *Session) supervise() {
	defer close(s.over)
	timeout := s.options.Cluster.StartTimeout
	late := time.AfterFunc(timeout, func() {
		s.end(s.explain(fmt.Sprintf("Spark did not start within %s, the cluster's start_timeout", timeout), s.log.cause()))
	})
	defer late.Stop()
	accepted := make(chan net.Conn, 1)
	go func() { accepted <- s.listener.accept() }()
	select {
	case conn := <-accepted:
		if conn != nil {
			s.converse(conn, late)
		}
	case <-s.process.exited:
	case <-s.life.Done():
	}
	s.listener.close()
	if s.life.Err() == nil {
		s.process.wait(exitGrace)
		s.end(s.death())
	}
	select {
	case <-s.ready:
		s.process.wait(stopGrace)
	default:
	}
	s.process.stop()
}

// converse reads what the driver says until either side hangs up, which is also what tells the driver to stop.
func (s *Session) converse(conn net.Conn, late *time.Timer) {
	defer conn.Close()
	defer context.AfterFunc(s.life, func() { conn.Close() })()
	go func() {
		<-s.process.exited // Python may outlive the JVM
		conn.Close()
	}()
	s.forgetSettings()
	if json.NewEncoder(conn).Encode(s.opening()) != nil {
		return
	}
	for decoder, started := json.NewDecoder(conn), false; ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return
		}
		if r.Tasks == nil && !r.Lost {
			s.log.answered(r.Trace)
		}
		switch {
		case r.Tasks != nil:
			s.tasks.update(r.Tasks[0], r.Tasks[1])
		case r.Fatal != "":
			s.end(s.explain(r.Fatal, ""))
		case r.Lost:
			return
		case !started:
			late.Stop()
			s.conn, started = conn, true
			close(s.ready)
		default:
			s.replies <- r
		}
	}
}

// call gives the driver one command, and waits for its reply.
func (s *Session) call(ctx context.Context, c command) (reply, error) {
	s.calls.Lock()
	defer s.calls.Unlock()
	if ctx.Err() != nil {
		return reply{}, context.Cause(ctx)
	}
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	select {
	case <-s.ready:
	case <-s.life.Done():
	}
	if s.life.Err() != nil {
		return reply{}, context.Cause(s.life)
	}
	if err := json.NewEncoder(s.conn).Encode(c); err != nil {
		s.conn.Close() // supervise finds the reason
	}
	select {
	case r := <-s.replies:
		if r.Failure != nil {
			return r, r.Failure
		}
		return r, nil
	case <-s.life.Done():
		return reply{}, context.Cause(s.life)
	}
}

// Close cancels what still runs, and returns when the driver has gone.
func (s *Session) Close() error {
	s.closing.Do(func() {
		s.end(errClosed)
		<-s.over
		s.release()
	})
	return nil
}

func (s *Session) release() {
	s.calls.Lock()
	defer s.calls.Unlock()
	if s.listener != nil {
		s.listener.close()
	}
	if s.log != nil {
		s.log.close()
	}
	_ = os.RemoveAll(s.folder) // what stays is only litter
}
