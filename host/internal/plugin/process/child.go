package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/weft/weft/abi/process/wire"
	"github.com/weft/weft/host/internal/plugin"
)

const (
	// leastStartTime lets an interpreter load its libraries, however short the limit on a call is.
	leastStartTime = 30 * time.Second
	// deathTime is how long after its connection or handshake breaks a child may take to exit.
	deathTime   = time.Second
	windowBytes = 16 << 20
	// messageSlack is the room in a message for what is not a batch's values.
	messageSlack = 32 << 20
)

// program is how to run an extension.
type program struct {
	path, dir string
	args, env []string
}

// child is a running process of an extension.
type child struct {
	*groupRunner
	client *goplugin.Client
	conn   *grpc.ClientConn
	token  string
	limits plugin.Limits

	// turn is held during an operation, and guards scratch and common, the stream of those that need no open class.
	turn    chan struct{}
	common  *stream
	scratch []byte
	// leases belongs to the module's mutex.
	leases int

	stopped sync.Once
	cause   error
}

// launch starts a child that listens on a port. If it cannot bind the port, the error is a portError.
func launch(ctx context.Context, p program, family string, port int, limits plugin.Limits) (*child, error) {
	c := &child{token: rand.Text(), limits: limits, turn: make(chan struct{}, 1)}
	command := exec.Command(p.path, p.args...)
	command.Dir, command.Env = p.dir, slices.Concat(p.env, []string{family, wire.EnvPort + "=" + strconv.Itoa(port), wire.EnvToken + "=" + c.token})
	c.groupRunner = &groupRunner{command: command, family: family, address: loopback(port), exited: make(chan struct{})}
	started := &cancellableRunner{groupRunner: c.groupRunner, ctx: ctx}
	c.client = goplugin.NewClient(c.config(started))
	_, err := c.client.Start()
	if c.kill == nil {
		return nil, fmt.Errorf("it cannot be started: %w", err)
	}
	if started.forget(); err == nil {
		err = c.connect()
	}
	if err == nil {
		return c, nil
	}
	defer c.close()
	c.kill()
	<-c.exited
	switch status := command.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status == wire.StatusNoPort:
		return nil, portError("the extension could not bind it: " + c.prints.last())
	case status >= 0 || !started.killed:
		return nil, fmt.Errorf("while starting, %w", c.death())
	}
	return nil, fmt.Errorf("it did not start as an extension does: %w\n%s", err, c.prints.last())
}

// cancellableRunner ends go-plugin's wait for the handshake, which takes no context, when a context ends.
type cancellableRunner struct {
	*groupRunner
	ctx    context.Context
	forget func() bool
	killed bool
}

func (r *cancellableRunner) Start(ctx context.Context) error {
	err := r.groupRunner.Start(ctx)
	if err == nil {
		r.forget = context.AfterFunc(r.ctx, r.kill)
	}
	return err
}

// Kill lets a child that has closed its handshake finish saying why.
func (r *cancellableRunner) Kill(ctx context.Context) error {
	r.killed = !r.exitsSoon()
	return r.groupRunner.Kill(ctx)
}

func (r *groupRunner) exitsSoon() bool {
	select {
	case <-r.exited:
		return true
	case <-time.After(deathTime):
		return false
	}
}

func (c *child) config(r runner.Runner) *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion: wire.Version, MagicCookieKey: wire.EnvProtocol, MagicCookieValue: strconv.Itoa(wire.Version),
		},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, _ string) (runner.Runner, error) {
			c.command.Env = append(c.command.Env, spec.Env[0])
			return r, nil
		},
		Plugins: goplugin.PluginSet{}, AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		SkipHostEnv: true, Logger: hclog.NewNullLogger(), StartTimeout: max(c.limits.Time, leastStartTime),
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: c.command.Dir},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithNoProxy(), grpc.WithIdleTimeout(0), grpc.WithDisableRetry(),
			grpc.WithInitialWindowSize(windowBytes), grpc.WithInitialConnWindowSize(windowBytes),
		},
	}
}

func (c *child) connect() error {
	protocol, err := c.client.Client()
	if err != nil {
		return err
	}
	client, ok := protocol.(*goplugin.GRPCClient)
	if !ok {
		return errors.New("it does not speak gRPC")
	}
	c.conn = client.Conn
	return nil
}

// stream is an instance within a child.
type stream struct {
	grpc.ClientStream
	close context.CancelFunc
}

func (c *child) newStream() (*stream, error) {
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(context.Background(), wire.TokenKey, c.token))
	opened, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+wire.Service+"/"+wire.Method,
		grpc.ForceCodec(wire.Codec{}), grpc.MaxCallRecvMsgSize(int(min(c.limits.Output+messageSlack, math.MaxInt32))))
	if err != nil {
		cancel()
		return nil, err
	}
	return &stream{opened, cancel}, nil
}

// stop kills the child. It returns the first cause given, so that all who share the child tell the same story.
func (c *child) stop(cause error) error {
	c.stopped.Do(func() {
		c.cause = cause
		c.kill()
		if c.conn != nil {
			c.conn.Close()
		}
		<-c.exited
	})
	return c.cause
}

func (c *child) isAlive() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

func (c *child) close() {
	// With the connection closed first, go-plugin does not wait for the child to agree to a shutdown.
	_ = c.stop(errors.New("its process was stopped"))
	c.client.Kill()
	c.closeFiles()
}
