// Package flightsvc serves a store over Arrow Flight and Flight SQL, on one port.
//
// It holds no state but the calls under way: tickets and prepared statements carry all
// that they need, so any server of a store can answer any call. Every call passes through
// one gate (calls.go), which authenticates it, opens its memory account, recovers its
// panics, and turns its error into a status. docs/protocol.md describes the calls.
package flightsvc

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"runtime"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/store"
)

// The defaults of [Options].
const (
	DefaultListen      = "grpc://127.0.0.1:8815"
	DefaultMemory      = 2 << 30
	DefaultMaxStreams  = 1024
	DefaultStopTimeout = 30 * time.Second
)

// Options configure a server. The zero value serves anyone on loopback.
type Options struct {
	// Listen is grpc://host:port, grpc+tls://host:port or grpc+unix:///path. Port 0 picks a free one.
	Listen string

	// TLSCert and TLSKey name PEM files, and turn TLS on. With ClientCA, clients
	// must show a certificate that one of the authorities in that file has signed.
	TLSCert, TLSKey, ClientCA string
	// Tokens, if there are any, are required of every call but the health check.
	Tokens []Token
	// Insecure allows addresses beyond loopback without TLS and tokens.
	Insecure bool

	// Memory is the bytes that all scans and uploads may hold together.
	Memory int64
	// MaxStreams is the most calls under way at once.
	MaxStreams int
	// StopTimeout is how long calls may go on once the server is told to stop.
	StopTimeout time.Duration

	// Metrics and Pprof are each a host:port to serve HTTP on, or empty. They may be the same.
	Metrics, Pprof string
	// Version is told to SQL clients.
	Version string
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
}

// Server is a listening Flight server.
type Server struct {
	address     wire.Address
	listener    net.Listener
	grpc        *grpc.Server
	health      *health.Server
	gate        *gate
	monitors    monitors
	stopTimeout time.Duration
}

// Listen opens the server's sockets. [Server.Serve] answers on them, and closes them.
func Listen(st *store.Store, o Options) (*Server, error) {
	o.Memory, o.MaxStreams = cmp.Or(o.Memory, DefaultMemory), cmp.Or(o.MaxStreams, DefaultMaxStreams)
	if o.Memory < 16<<20 || o.MaxStreams < 1 {
		return nil, fault.Invalid.Errorf("--memory must be at least 16 MiB, and --max-streams at least 1")
	}
	address, credentials, err := o.security()
	if err != nil {
		return nil, err
	}
	memory := budget.New(o.Memory, limits.MemoryWait)
	s := &Server{address: address, health: health.NewServer(), stopTimeout: cmp.Or(o.StopTimeout, DefaultStopTimeout)}
	s.gate = newGate(o, memory)
	if s.listener, err = listen(address); err != nil {
		return nil, err
	}
	if address.Network == "tcp" {
		host, _, _ := net.SplitHostPort(address.Target)
		actual, port, _ := net.SplitHostPort(s.listener.Addr().String())
		s.address.Target = net.JoinHostPort(cmp.Or(host, actual), port)
	}
	if s.monitors, err = listenMonitors(o, s.gate.metrics); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	s.grpc = grpc.NewServer(
		grpc.Creds(credentials),
		grpc.UnaryInterceptor(s.gate.unary),
		grpc.StreamInterceptor(s.gate.stream),
		grpc.ForceServerCodecV2(wire.NewCodec()),
		// This bounds what is read before a call is authenticated. Uploads read their own messages.
		grpc.MaxRecvMsgSize(limits.RequestBytes+64<<10),
		grpc.MaxHeaderListSize(64<<10),
		// Twice the limit, so that a client is refused with a reason before HTTP/2 makes it wait.
		grpc.MaxConcurrentStreams(uint32(2*o.MaxStreams)),
		grpc.WriteBufferSize(512<<10),
		grpc.ReadBufferSize(256<<10),
		// Growing windows start at 64 KiB, which slows every short upload.
		grpc.StaticStreamWindowSize(8<<20),
		grpc.StaticConnWindowSize(32<<20),
		grpc.NumStreamWorkers(uint32(2*runtime.GOMAXPROCS(0))),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * time.Minute, Timeout: 5 * time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
	flight.RegisterFlightServiceServer(s.grpc, newService(st, o.Version, s.gate.metrics))
	grpc_health_v1.RegisterHealthServer(s.grpc, s.health)
	s.health.SetServingStatus("arrow.flight.protocol.FlightService", grpc_health_v1.HealthCheckResponse_SERVING)
	return s, nil
}

// URI returns the address that clients connect to.
func (s *Server) URI() string { return s.address.String() }

// MetricsURL returns where the metrics are served, or "" if they are not.
func (s *Server) MetricsURL() string { return s.monitors.metricsURL }

// Serve answers calls until ctx ends. It then takes no new ones, gives those
// under way the stop timeout to finish, and returns when all have ended.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := s.grpc.Serve(s.listener); !errors.Is(err, grpc.ErrServerStopped) {
			return err
		}
		return nil
	})
	serving, stopped := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return s.monitors.serve(serving) })
	group.Go(func() error { s.gate.watchStalls(serving); return nil })

	<-ctx.Done()
	s.gate.log.Info("stopping", "calls", s.gate.count(), "timeout", s.stopTimeout)
	s.health.Shutdown()
	s.gate.endWatches()
	impatience := time.AfterFunc(s.stopTimeout, s.grpc.Stop)
	s.grpc.GracefulStop()
	impatience.Stop()
	stopped()
	return group.Wait()
}
