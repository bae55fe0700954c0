//go:build unix

package process

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weft/weft/abi/guest"
	"github.com/weft/weft/abi/process/wire"
)

const (
	lifelineDescriptor  = 3
	handshakeDescriptor = 4
	windowBytes         = 16 << 20
)

// Serve offers a plugin to the weft that started this program, and does not return. The plugin's functions are called
// one at a time, as in the sandbox.
func Serve(plugin *guest.Plugin) {
	s := &server{plugin: plugin, token: os.Getenv(wire.EnvToken)}
	if version := os.Getenv(wire.EnvProtocol); version == "" || s.token == "" {
		exit(1, "This program is an extension, which only weft can run. Register it with: weft plugin add", os.Args[0])
	} else if version != strconv.Itoa(wire.Version) {
		exit(1, "This extension speaks version", wire.Version, "of the process protocol, and weft asked for version", version)
	}
	_ = os.Unsetenv(wire.EnvToken)
	syscall.CloseOnExec(lifelineDescriptor)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineDescriptor, "lifeline"))
		_ = syscall.Kill(0, syscall.SIGKILL)
	}()
	listener, err := net.Listen("tcp4", "127.0.0.1:"+os.Getenv(wire.EnvPort))
	if err != nil {
		exit(wire.StatusNoPort, err)
	}
	service := grpc.NewServer(grpc.ForceServerCodec(wire.Codec{}), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.InitialWindowSize(windowBytes), grpc.InitialConnWindowSize(windowBytes))
	service.RegisterService(&grpc.ServiceDesc{ServiceName: wire.Service, Streams: []grpc.StreamDesc{
		{StreamName: wire.Method, Handler: s.serve, ServerStreams: true, ClientStreams: true},
	}}, nil)
	handshake := os.NewFile(handshakeDescriptor, "handshake")
	fmt.Fprintf(handshake, "1|%d|tcp|%s|grpc\n", wire.Version, listener.Addr())
	handshake.Close()
	exit(1, service.Serve(listener))
}

func exit(status int, why ...any) {
	fmt.Fprintln(os.Stderr, why...)
	os.Exit(status)
}

type server struct {
	plugin *guest.Plugin
	token  string
	// turn keeps the plugin's package variables as safe as they are in the sandbox.
	turn sync.Mutex
}

func (s *server) serve(_ any, stream grpc.ServerStream) error {
	tokens := metadata.ValueFromIncomingContext(stream.Context(), wire.TokenKey)
	if len(tokens) != 1 || subtle.ConstantTimeCompare([]byte(tokens[0]), []byte(s.token)) != 1 {
		return status.Error(codes.Unauthenticated, "the token is missing or wrong")
	}
	in := newInstance(s.plugin, func(message []byte) error { return stream.SendMsg(message) })
	for {
		var request []byte
		if err := stream.RecvMsg(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.turn.Lock()
		err := in.answer(request)
		s.turn.Unlock()
		if err != nil {
			return err
		}
	}
}
