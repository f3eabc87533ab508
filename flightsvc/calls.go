package flightsvc

import (
	"context"
	"log/slog"
	"path"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/store"
)

// gate is what every call passes through.
type gate struct {
	tokens     []Token
	memory     *budget.Budget
	maxStreams int
	stall      time.Duration
	log        *slog.Logger
	metrics    *metrics

	watches    context.Context // of the health service's streams, which never end by themselves
	endWatches context.CancelFunc

	mu    sync.Mutex
	calls map[*call]struct{}
}

// call is one call under way.
type call struct {
	token     *Token
	account   *budget.Budget
	transport transport

	waitingSince atomic.Pointer[time.Time] // set while it waits for its client
	evicted      atomic.Bool

	// For the log.
	dataset string
	access  access
	rows    int64
}

// transport is grpc-go's stream beneath a call. Its public face cannot tell a message's
// size before it has buffered all of it, nor end a call that is blocked on its client.
type transport interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	WriteStatus(*status.Status) error
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

func newGate(o Options, memory *budget.Budget) *gate {
	g := &gate{tokens: o.Tokens, memory: memory, maxStreams: o.MaxStreams, stall: limits.Stall, log: o.Logger, calls: map[*call]struct{}{}}
	if g.log == nil {
		g.log = slog.Default()
	}
	g.metrics = newMetrics(g)
	g.watches, g.endWatches = context.WithCancel(context.Background())
	return g
}

func isHealth(method string) bool { return strings.HasPrefix(method, "/grpc.health.v1.Health/") }

func (g *gate) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	if isHealth(info.FullMethod) {
		return handle(ctx, request)
	}
	err = g.run(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		reply, err = handle(ctx, request)
		return err
	})
	return reply, err
}

func (g *gate) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if isHealth(info.FullMethod) {
		ctx, cancel := context.WithCancel(stream.Context())
		defer cancel()
		defer context.AfterFunc(g.watches, cancel)()
		return handle(service, &callStream{stream, ctx, new(call)})
	}
	return g.run(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		return handle(service, &callStream{stream, ctx, callOf(ctx)})
	})
}

func (g *gate) run(ctx context.Context, method string, handle func(context.Context) error) (err error) {
	start, c := time.Now(), &call{account: g.memory.Account()}
	defer func() {
		if r := recover(); r != nil {
			err = fault.Internal.Errorf("the server hit a bug, which its log shows: %v\n%s", r, debug.Stack())
		}
		g.leave(c)
		if err != nil && c.evicted.Load() {
			err = errStalled
		}
		result := wire.Status(err)
		g.record(ctx, path.Base(method), c, result.Code(), err, time.Since(start))
		err = result.Err()
	}()
	if c.token, err = authenticate(ctx, g.tokens); err != nil {
		return err
	}
	c.transport = grpc.ServerTransportStreamFromContext(ctx).(transport)
	if err := g.enter(c); err != nil {
		return err
	}
	return handle(store.WithVisible(budget.With(context.WithValue(ctx, callKey{}, c), c.account), c.token.covers))
}

func (g *gate) enter(c *call) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.calls) >= g.maxStreams {
		stalled := g.stalled()
		if len(stalled) == 0 {
			return fault.Exhausted.Errorf("the server is at its limit of %d calls at once: try again later, or raise --max-streams", g.maxStreams)
		}
		g.evict(stalled[0])
	}
	g.calls[c] = struct{}{}
	return nil
}

func (g *gate) leave(c *call) {
	c.account.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.calls, c)
}

func (g *gate) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.calls)
}

func (g *gate) record(ctx context.Context, name string, c *call, code codes.Code, err error, took time.Duration) {
	g.metrics.countCall(name, code, took)
	level := slog.LevelWarn
	switch {
	case code == codes.Internal || code == codes.DataLoss || code == codes.Unavailable:
		level = slog.LevelError
	case c.access == writing && (code == codes.OK || code == codes.Canceled):
		level = slog.LevelInfo
	case code == codes.OK || code == codes.Canceled:
		level = slog.LevelDebug
	}
	if !g.log.Enabled(ctx, level) {
		return
	}
	attributes := []any{"code", code.String(), "took", took}
	if from, ok := peer.FromContext(ctx); ok {
		attributes = append(attributes, "peer", from.Addr.String())
	}
	if c.token != nil && c.token != anyone {
		attributes = append(attributes, "token", c.token.number)
	}
	if c.dataset != "" {
		attributes = append(attributes, "dataset", c.dataset, "rows", c.rows)
	}
	if code == codes.Internal {
		attributes = append(attributes, "error", err.Error())
	} else if err != nil {
		attributes = append(attributes, "error", wire.Status(err).Message())
	}
	g.log.Log(ctx, level, name, attributes...)
}

// callStream gives a stream its call's context, and notes when it waits for the client.
type callStream struct {
	grpc.ServerStream
	ctx  context.Context
	call *call
}

func (s *callStream) Context() context.Context { return s.ctx }

func (s *callStream) SendMsg(m any) error {
	defer s.call.waitForClient()()
	return s.ServerStream.SendMsg(m)
}

func (s *callStream) RecvMsg(m any) error {
	defer s.call.waitForClient()()
	return s.ServerStream.RecvMsg(m)
}
