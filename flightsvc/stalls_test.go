package flightsvc

import (
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func stallAfter(d time.Duration) func(*Server) { return func(s *Server) { s.gate.stall = d } }

func (g *gate) stalledCount() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.stalled())
}

func TestStalledReadersCannotStarveOthers(t *testing.T) {
	f := start(t, Options{Memory: 16 << 20}, stallAfter(300*time.Millisecond))
	f.load("events", bulkyRows(12_000))
	var readers []flight.FlightService_DoGetClient
	for i := range 8 {
		readers = append(readers, must(f.dialStock(grpc.WithStaticStreamWindowSize(64<<10)).DoGet(t.Context(), &flight.Ticket{Ticket: []byte(`{"dataset": "events"}`)})))
		must(readers[i].Recv())
	}
	await(t, "all readers stand", func() bool { return f.gate.stalledCount() == f.gate.count() })
	must(put(t.Context(), f.stock, pathTo("other"), bulkyBatch(11)))
	var ended int
	for _, reader := range readers {
		if _, err := drain(reader, nil); status.Code(err) != codes.OK {
			wantStatus(t, err, codes.ResourceExhausted, "stood still")
			ended++
		}
	}
	if ended == 0 {
		t.Error("no reader held memory that the put needed")
	}
}

func TestAStalledUploaderIsLeftAloneUntilOthersWait(t *testing.T) {
	f := start(t, Options{Memory: 16 << 20}, stallAfter(300*time.Millisecond))
	stalled := openPut(t.Context(), f, bulkyBatch(10))
	await(t, "the put stands", func() bool { return f.gate.stalledCount() == 1 && f.gate.memory.Used() >= 10<<20 })
	must(f.client.List(t.Context()))
	wantEqual(t, f.gate.stalledCount(), 1)

	must(put(t.Context(), f.stock, pathTo("other"), bulkyBatch(10)))
	wantStatus(t, errorOf(stalled.Recv()), codes.ResourceExhausted, "stood still")
	wantEqual(t, f.lines("open"), "absent")
}

func TestTheLimitOnStreams(t *testing.T) {
	busy := start(t, Options{MaxStreams: 1}, stallAfter(time.Hour))
	openPut(t.Context(), busy, nil)
	await(t, "the put has begun", func() bool { return busy.gate.count() == 1 })
	wantStatus(t, errorOf(act(t.Context(), busy.stock, "ls", "")), codes.ResourceExhausted, "--max-streams")

	idle := start(t, Options{MaxStreams: 1}, stallAfter(10*time.Millisecond))
	stalled := openPut(t.Context(), idle, nil)
	await(t, "the put stands", func() bool { return idle.gate.stalledCount() == 1 })
	must(act(t.Context(), idle.stock, "ls", ""))
	wantStatus(t, errorOf(stalled.Recv()), codes.ResourceExhausted, "stood still")
}
