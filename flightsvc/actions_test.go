package flightsvc

import (
	"errors"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/grpc/codes"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/store"
)

func TestTheClientMirrorsTheStore(t *testing.T) {
	f, ctx := start(t, Options{}), t.Context()
	wantEqual(t, must(act(ctx, f.stock, "ls", "")), "[]")
	batch := batchOf("id: int64, name: string", `[{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]`)
	batches := must(array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch.NewSlice(0, 1), batch.NewSlice(1, 2)}))
	wantEqual(t, must(f.client.Put(ctx, "events", store.WriteOptions{}, batches)).Rows, 2)

	wantEqual(t, fmt.Sprint(must(f.client.Delete(ctx, "events", "id = 1"))), "{2 1}")
	wantEqual(t, fmt.Sprint(must(f.client.Drop(ctx, "events"))), "{3 1}")
	wantEqual(t, fmt.Sprint(must(f.client.Restore(ctx, "events", 1))), "{4 2}")
	f.load("events", twoRows)
	wantEqual(t, must(f.client.Compact(ctx, ""))[0].FilesAfter, 1)
	wantEqual(t, f.lines("events"), twoRows+twoRows)

	same := func(remote, local any) { wantEqual(t, string(wire.Marshal(remote)), string(wire.Marshal(local))) }
	same(must(f.client.List(ctx)), must(f.store.List(ctx)))
	same(must(f.client.Stats(ctx, "events")), must(f.store.Stats(ctx, "events")))
	same(must(f.client.History(ctx, "events")), must(f.store.History(ctx, "events")))
	if remote, local := errorOf(f.client.Stats(ctx, "event")), errorOf(f.store.Stats(ctx, "event")); !errors.Is(remote, fault.NotFound) || remote.Error() != local.Error() {
		t.Errorf("got %v, want %v", remote, local)
	}
}

func TestActionBodies(t *testing.T) {
	f, ctx := start(t, Options{}), t.Context()
	f.load("events", twoRows)
	wantEqual(t, must(act(ctx, f.stock, "schema", `{"dataset": "events", "select": ["id"]}`)), `{"schema":"id: int64","version":1}`)
	wantStatus(t, errorOf(act(ctx, f.stock, "vacuum", "")), codes.Unimplemented, "compact")
	wantStatus(t, errorOf(act(ctx, f.stock, "drop", `{"dataset": "events", "where": "id = 1"}`)), codes.InvalidArgument, "unknown key")
	wantStatus(t, errorOf(act(ctx, f.stock, "delete", `{"dataset": "events"}`)), codes.InvalidArgument, "needs a where")
	wantStatus(t, errorOf(act(ctx, f.stock, "restore", `{"dataset": "events"}`)), codes.InvalidArgument, "needs a version")
	wantStatus(t, errorOf(act(ctx, f.stock, "stats", `events`)), codes.InvalidArgument, "JSON object")
	wantEqual(t, f.lines("events"), twoRows)
}
