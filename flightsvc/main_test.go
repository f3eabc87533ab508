package flightsvc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/flightsvc/client"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

func TestMain(m *testing.M) {
	// The fuzzing engine leaves its signal handler running.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a running server with a stock arrow-go client and our own, neither with a token.
type fixture struct {
	*Server
	t      testing.TB
	folder string
	store  *store.Store
	stock  flight.Client
	client *client.Client
	log    *lockedBuffer
	stop   func()
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

func start(t testing.TB, o Options, adjust ...func(*Server)) *fixture {
	return startOn(t, t.TempDir(), o, adjust...)
}

func startOn(t testing.TB, folder string, o Options, adjust ...func(*Server)) *fixture {
	f := &fixture{t: t, folder: folder, log: new(lockedBuffer), store: must(store.Open(context.Background(), folder, store.Options{}))}
	if o.Listen == "" {
		o.Listen = "grpc://127.0.0.1:0"
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.NewTextHandler(f.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	f.Server = must(Listen(f.store, o))
	for _, change := range adjust {
		change(f.Server)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- f.Serve(ctx) }()
	f.stop = sync.OnceFunc(func() {
		cancel()
		if err := errors.Join(<-served, f.store.Close()); err != nil {
			t.Error(err)
		}
		if used := f.gate.memory.Used(); used != 0 {
			t.Errorf("%d bytes of the budget were never given back", used)
		}
	})
	t.Cleanup(f.stop)
	f.stock, f.client = f.dialStock(), f.dial(client.Options{})
	return f
}

func (f *fixture) dial(o client.Options) *client.Client {
	c := must(client.Dial(f.URI(), o))
	f.t.Cleanup(func() { c.Close() })
	return c
}

func (f *fixture) dialStock(options ...grpc.DialOption) flight.Client {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))
	c := must(flight.NewClientWithMiddleware(f.address.Target, nil, nil, options...))
	f.t.Cleanup(func() { c.Close() })
	return c
}

// load stores JSON lines without going through the server.
func (f *fixture) load(dataset, lines string) {
	write := must(f.store.Begin(context.Background(), dataset, store.WriteOptions{}))
	defer write.Abort()
	loader := must(ingest.NewLoader(context.Background(), write, ingest.Options{Format: "json"}))
	defer loader.Close()
	must(0, loader.Read(ingest.File{}, strings.NewReader(lines)))
	must(loader.Finish())
	must(write.Commit())
}

// lines returns a dataset as JSON lines, or "absent".
func (f *fixture) lines(dataset string) string {
	q, err := f.store.Query(context.Background(), query.Request{Dataset: dataset, Lines: true})
	if err != nil {
		return "absent"
	}
	return must(joinLines(q.Read(context.Background())))
}

func joinLines(r array.RecordReader) (string, error) {
	defer r.Release()
	var all strings.Builder
	for r.Next() {
		column := r.RecordBatch().Column(0).(*array.String)
		for i := range column.Len() {
			all.WriteString(column.Value(i))
		}
	}
	return all.String(), r.Err()
}

// get reads a ticket with arrow-go's reader, and returns its rows as JSON lines.
func get(ctx context.Context, c flight.Client, ticket []byte) (string, error) {
	stream, err := c.DoGet(ctx, &flight.Ticket{Ticket: ticket})
	if err != nil {
		return "", err
	}
	r, err := flight.NewRecordReader(stream)
	if err != nil {
		return "", err
	}
	defer r.Release()
	var rows strings.Builder
	for r.Next() {
		must(0, array.RecordToJSON(r.RecordBatch(), &rows))
	}
	return rows.String(), r.Err()
}

func command(text string) *flight.FlightDescriptor {
	return &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: []byte(text)}
}

func pathTo(names ...string) *flight.FlightDescriptor {
	return &flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: names}
}

func batchOf(schema, rows string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, must(query.ParseSchema(schema)), strings.NewReader(rows))
	return must(batch, err)
}

// messagesOf returns a stream's schema message and its batch.
func messagesOf(batch arrow.RecordBatch) []*flight.FlightData {
	messages := []*flight.FlightData{{DataHeader: arrowipc.SchemaHeader(arrowipc.EncodeSchema(batch.Schema()))}}
	for _, m := range new(arrowipc.Encoder).Encode(batch) {
		messages = append(messages, &flight.FlightData{DataHeader: m.Header, DataBody: bytes.Join(m.Body, nil)})
	}
	return messages
}

// piecesOf returns the messages of a put of files.
func piecesOf(pieces ...string) []*flight.FlightData {
	var rows []map[string][]byte
	for _, piece := range pieces {
		rows = append(rows, map[string][]byte{"piece": []byte(piece)})
	}
	return messagesOf(batchOf("piece: binary", string(wire.Marshal(rows))))
}

func note(text string) []*flight.FlightData {
	return []*flight.FlightData{{AppMetadata: []byte(text)}}
}

// put sends a descriptor and messages, ends the stream, and returns the last reply.
func put(ctx context.Context, c flight.Client, descriptor *flight.FlightDescriptor, messages ...[]*flight.FlightData) (reply string, err error) {
	stream, err := c.DoPut(ctx)
	if err != nil {
		return "", err
	}
	// Recv tells why a send failed.
	_ = stream.Send(&flight.FlightData{FlightDescriptor: descriptor})
	for _, run := range messages {
		for _, m := range run {
			_ = stream.Send(m)
		}
	}
	must(0, stream.CloseSend())
	results, err := drain(stream, nil)
	if len(results) > 0 {
		reply = string(results[len(results)-1].AppMetadata)
	}
	return reply, err
}

func drain[T any](stream interface{ Recv() (*T, error) }, err error) (all []*T, _ error) {
	for err == nil {
		var next *T
		if next, err = stream.Recv(); err == nil {
			all = append(all, next)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return all, err
}

func act(ctx context.Context, c flight.Client, name, body string) (string, error) {
	results, err := drain(c.DoAction(ctx, &flight.Action{Type: name, Body: []byte(body)}))
	if err != nil {
		return "", err
	}
	return string(results[0].Body), nil
}

func errorOf[T any](_ T, err error) error { return err }

func wantStatus(t testing.TB, err error, code codes.Code, words string) {
	t.Helper()
	if s := status.Convert(err); s.Code() != code || !strings.Contains(s.Message(), words) {
		t.Errorf("got %v; want %v with %q", err, code, words)
	}
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.500s\nwant %.500s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// await waits for something that the server does by itself.
func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

var quiet = slog.New(slog.DiscardHandler)

func bearing(ctx context.Context, secret string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+secret)
}
