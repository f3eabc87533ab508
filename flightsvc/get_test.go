package flightsvc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/query"
)

const twoRows = `{"id":1,"name":"a"}` + "\n" + `{"id":2,"name":"b"}` + "\n"

// bulkyRows returns rows of about a kilobyte.
func bulkyRows(n int) string {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, `{"id":%d,"text":"%s"}`+"\n", i, strings.Repeat(string(rune('a'+i%26)), 1000))
	}
	return rows.String()
}

func TestListingAndDescribing(t *testing.T) {
	f := start(t, Options{})
	f.load("events", twoRows)
	listed := must(drain(f.stock.ListFlights(t.Context(), &flight.Criteria{})))[0]
	wantEqual(t, fmt.Sprint(listed.FlightDescriptor.Path), "[events]")
	for _, info := range []*flight.FlightInfo{
		listed,
		must(f.stock.GetFlightInfo(t.Context(), pathTo("events"))),
		must(f.stock.GetFlightInfo(t.Context(), command("\n"+`{"dataset": "events", "compression": "lz4"}`))),
		must(f.stock.PollFlightInfo(t.Context(), pathTo("events"))).Info,
	} {
		wantEqual(t, query.FormatSchema(must(flight.DeserializeSchema(info.Schema, memory.DefaultAllocator))), "id: int64, name: string")
		wantEqual(t, fmt.Sprint(info.TotalRecords, info.TotalBytes > 0, len(info.Endpoint)), "2 true 1")
		wantEqual(t, string(info.AppMetadata), `{"version":1}`)
		wantEqual(t, must(get(t.Context(), f.stock, info.Endpoint[0].Ticket.Ticket)), twoRows)
	}
	wantEqual(t, string(must(f.stock.GetSchema(t.Context(), pathTo("events"))).Schema), string(listed.Schema))
}

func TestATicketOutlivesChangesAndItsServer(t *testing.T) {
	first := start(t, Options{})
	first.load("events", twoRows)
	ticket := must(first.stock.GetFlightInfo(t.Context(), pathTo("events"))).Endpoint[0].Ticket.Ticket
	first.load("events", `{"id":"now a string","more":true}`)
	must(first.client.Drop(t.Context(), "events"))
	first.stop()

	second := startOn(t, first.folder, Options{})
	second.load("events", `{"other":1}`)
	for range 2 {
		wantEqual(t, must(get(t.Context(), second.stock, ticket)), twoRows)
	}
	must(second.store.GC(t.Context(), 0))
	wantStatus(t, errorOf(get(t.Context(), second.stock, ticket)), codes.NotFound, "version")
}

func TestEndpointsCoverAllRowsInOrder(t *testing.T) {
	f := start(t, Options{})
	for i := range 4 {
		f.load("events", fmt.Sprintf(`{"id":%d}`, i))
	}
	for request, endpoints := range map[string]int{`"partitions": 2`: 2, `"infer": "spread"`: 4} {
		request = `{"dataset": "events", ` + request + `}`
		info := must(f.stock.GetFlightInfo(t.Context(), command(request)))
		var rows string
		for _, endpoint := range info.Endpoint {
			rows += must(get(t.Context(), f.stock, endpoint.Ticket.Ticket))
		}
		wantEqual(t, len(info.Endpoint), endpoints)
		wantEqual(t, rows, f.lines("events"))
		wantStatus(t, errorOf(get(t.Context(), f.stock, []byte(request))), codes.InvalidArgument, "GetFlightInfo")
	}
}

func TestBatchMetadata(t *testing.T) {
	f := start(t, Options{})
	f.load("events", `{"n":1} {"n":"many"}`)
	for request, want := range map[string]string{
		``:             `{"version":1}`,
		`, "since": 1`: `{"version":1}`,
		`, "schema": "n: int8", "on_mismatch": "null"`:   `{"version":1,"nulled":{"n":1}}`,
		`, "schema": "n: string", "on_mismatch": "null"`: `{"version":1,"nulled":{}}`,
	} {
		messages := must(drain(f.stock.DoGet(t.Context(), &flight.Ticket{Ticket: []byte(`{"dataset": "events"` + request + `}`)})))
		wantEqual(t, string(messages[1].AppMetadata), want)
	}
}

func TestALargeReadFitsAStockClientAndExplainsItself(t *testing.T) {
	f := start(t, Options{})
	rows := bulkyRows(5000)
	f.load("events", rows)
	for _, options := range []string{``, `, "dictionaries": true`, `, "compression": "zstd"`} {
		wantEqual(t, must(get(t.Context(), f.stock, []byte(`{"dataset": "events"`+options+`}`))), rows)
	}
	r := must(f.client.Read(t.Context(), query.Request{Dataset: "events", Lines: true}))
	wantEqual(t, must(joinLines(r)), rows)
	if stats := r.Stats(); stats.Rows != 5000 || stats.BytesRead == 0 || r.Version() != 1 {
		t.Errorf("version %d was explained as %+v", r.Version(), stats)
	}
}

func TestRefusedReads(t *testing.T) {
	f := start(t, Options{})
	f.load("events", twoRows)
	f.load("edited", twoRows)
	must(f.client.Delete(t.Context(), "edited", "id = 1"))
	for _, c := range []struct {
		request string
		code    codes.Code
		words   string
	}{
		{`{"dataset": "event"}`, codes.NotFound, "events"},
		{`{"dataset": "events", "version": 9}`, codes.NotFound, "version"},
		{`{"dataset": "events", "selct": []}`, codes.InvalidArgument, "select"},
		{`{"dataset": "events", "select": ["nme"]}`, codes.InvalidArgument, "name"},
		{`{"dataset": "events", "schema": "id: int65"}`, codes.InvalidArgument, "int64"},
		{`{"dataset": "events", "schema": "name: int64"}`, codes.InvalidArgument, "name"},
		{`{"dataset": "events", "schema_ipc": "/////wgAAAD//////////w=="}`, codes.InvalidArgument, "schema_ipc"},
		{`{"dataset": "events", "where": "` + strings.Repeat("(", 100_000) + `"}`, codes.InvalidArgument, "128"},
		{`{"dataset": "edited", "since": 1}`, codes.FailedPrecondition, "delete"},
		{`{"dataset": "../events"}`, codes.InvalidArgument, "name"},
		{`events`, codes.InvalidArgument, "JSON"},
		{strings.Repeat(" ", 2*limits.RequestBytes), codes.ResourceExhausted, "larger than max"},
	} {
		wantStatus(t, errorOf(get(t.Context(), f.stock, []byte(c.request))), c.code, c.words)
	}
	wantStatus(t, errorOf(f.stock.GetFlightInfo(t.Context(), pathTo("a", "b"))), codes.InvalidArgument, "one dataset")
}

// FuzzTicket sends anything as a ticket and as a command, with a token that must never see the secret dataset.
func FuzzTicket(f *testing.F) {
	server := start(f, Options{Tokens: must(ParseTokens("fuzzer-token read events")), Logger: quiet})
	server.load("events", twoRows)
	server.load("events", `{"id":[1,{"a":null}]}`)
	server.load("secret", `{"classified":"classified"}`)
	ctx := bearing(f.Context(), "fuzzer-token")
	for _, request := range []string{`"partitions": 2`, `"infer": "spread"`, `"where": "name = 'a'", "select": ["id"], "since": 0`} {
		for _, endpoint := range must(server.stock.GetFlightInfo(ctx, command(`{"dataset": "events", `+request+`}`))).Endpoint {
			ticket := endpoint.Ticket.Ticket
			f.Add(ticket)
			for _, forged := range []string{"secret", "../secret", "events/../secret"} {
				f.Add(bytes.ReplaceAll(ticket, []byte("events"), []byte(forged)))
			}
		}
	}
	for _, command := range sqlCommands("events") {
		f.Add(packed(command))
	}
	f.Fuzz(func(t *testing.T, ticket []byte) {
		info, infoErr := server.stock.GetFlightInfo(ctx, command(string(ticket)))
		messages, getErr := drain(server.stock.DoGet(ctx, &flight.Ticket{Ticket: ticket}))
		for _, err := range []error{infoErr, getErr} {
			if code := status.Code(err); code == codes.Internal || code == codes.Unavailable || code == codes.DataLoss {
				t.Fatal(err)
			}
		}
		seen := info.GetSchema()
		for _, m := range messages {
			seen = append(append(seen, m.DataHeader...), m.DataBody...)
		}
		if secret := []byte("classified"); bytes.Contains(seen, secret) && !bytes.Contains(ticket, secret) {
			t.Fatal("the secret dataset was read")
		}
	})
}

func BenchmarkWideLookup(b *testing.B) {
	f := start(b, Options{Logger: quiet})
	var rows bytes.Buffer
	for i := range 200 {
		row := map[string]any{"id": i}
		for column := range 800 {
			if (column+i)%8 == 0 {
				row[fmt.Sprint("column", column)] = fmt.Sprint("value", i)
			}
		}
		must(0, json.NewEncoder(&rows).Encode(row))
	}
	f.load("wide", rows.String())
	ticket := &flight.Ticket{Ticket: []byte(`{"dataset": "wide", "where": "id = 7"}`)}
	for b.Loop() {
		must(drain(f.stock.DoGet(b.Context(), ticket)))
	}
}
