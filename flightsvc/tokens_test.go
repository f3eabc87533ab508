package flightsvc

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/flightsvc/internal/wire"
)

const testTokens = `
# who may do what
admin-secret write
reader-secret read; other-secret write other log-*   # a second on one line
`

// need is what a call needs of its token.
type need int

const (
	anyToken need = iota
	readsEvents
	writesEvents
	writesAny
)

type guardedCall struct {
	name string // starts with the method's
	need need
	do   func(context.Context) error
}

func everyCall(f *fixture) []guardedCall {
	c := f.stock
	ticket := must(c.GetFlightInfo(bearing(f.t.Context(), "admin-secret"), pathTo("events"))).Endpoint[0].Ticket.Ticket
	putting := func(descriptor *flight.FlightDescriptor) func(context.Context) error {
		return func(ctx context.Context) error { return errorOf(put(ctx, c, descriptor, oneRow())) }
	}
	acting := func(need need, name, body string) guardedCall {
		return guardedCall{"DoAction " + name, need, func(ctx context.Context) error {
			return errorOf(drain(c.DoAction(ctx, &flight.Action{Type: name, Body: []byte(body)})))
		}}
	}
	const events = `{"dataset": "events"}`
	calls := []guardedCall{
		{"Handshake", anyToken, func(ctx context.Context) error { return errorOf(drain(c.Handshake(ctx))) }},
		{"ListFlights", anyToken, func(ctx context.Context) error { return errorOf(drain(c.ListFlights(ctx, &flight.Criteria{}))) }},
		{"ListActions", anyToken, func(ctx context.Context) error { return errorOf(drain(c.ListActions(ctx, &flight.Empty{}))) }},
		{"DoExchange", anyToken, func(ctx context.Context) error {
			if err := errorOf(drain(c.DoExchange(ctx))); status.Code(err) != codes.Unimplemented {
				return err
			}
			return nil
		}},
		{"GetFlightInfo", readsEvents, func(ctx context.Context) error { return errorOf(c.GetFlightInfo(ctx, pathTo("events"))) }},
		{"PollFlightInfo", readsEvents, func(ctx context.Context) error { return errorOf(c.PollFlightInfo(ctx, command(events))) }},
		{"GetSchema", readsEvents, func(ctx context.Context) error { return errorOf(c.GetSchema(ctx, command(events))) }},
		{"DoGet of a request", readsEvents, func(ctx context.Context) error { return errorOf(get(ctx, c, []byte(events))) }},
		{"DoGet of another's ticket", readsEvents, func(ctx context.Context) error { return errorOf(get(ctx, c, ticket)) }},
		{"DoPut to a path", writesEvents, putting(pathTo("events"))},
		{"DoPut of a write", writesEvents, putting(command(events))},
		{"DoPut of an SQL ingest", writesEvents, putting(command(string(packed(sqlIngest("events")))))},
		{"DoPut of SQL parameters", anyToken, putting(command(string(packed(sqlPrepared("SELECT ?")))))},
		acting(anyToken, "ls", ""),
		acting(anyToken, "extensions", ""),
		acting(readsEvents, "schema", events),
		acting(readsEvents, "stats", events),
		acting(readsEvents, "history", events),
		acting(writesEvents, "delete", `{"dataset": "events", "where": "id = 2"}`),
		acting(writesEvents, "drop", events),
		acting(writesEvents, "restore", `{"dataset": "events", "version": 1}`),
		acting(writesEvents, "compact", events),
		acting(writesAny, "compact", ""),
		acting(readsEvents, "CreatePreparedStatement", string(packed(&pb.ActionCreatePreparedStatementRequest{Query: "SELECT * FROM events"}))),
		acting(anyToken, "ClosePreparedStatement", string(packed(&pb.ActionClosePreparedStatementRequest{}))),
		acting(anyToken, "CloseSession", ""),
	}
	for i, sql := range sqlCommands("events") {
		need := anyToken
		if i < 3 {
			need = readsEvents
		}
		calls = append(calls,
			guardedCall{fmt.Sprintf("GetFlightInfo of %T", sql), need, func(ctx context.Context) error { return errorOf(runSQL(ctx, c, sql)) }},
			guardedCall{fmt.Sprintf("GetSchema of %T", sql), need, func(ctx context.Context) error { return errorOf(c.GetSchema(ctx, command(string(packed(sql))))) }})
	}
	return calls
}

func TestEveryCallAgainstEveryToken(t *testing.T) {
	f := start(t, Options{Tokens: must(ParseTokens(testTokens))})
	f.load("events", twoRows)
	const ok, unknown, denied = codes.OK, codes.Unauthenticated, codes.PermissionDenied
	var covered string
	for _, call := range everyCall(f) {
		covered += call.name + "\n"
		for secret, byNeed := range map[string][4]codes.Code{
			"":              {unknown, unknown, unknown, unknown},
			"wrong-secret":  {unknown, unknown, unknown, unknown},
			"reader-secret": {ok, ok, denied, denied},
			"other-secret":  {ok, denied, denied, ok},
			"admin-secret":  {ok, ok, ok, ok},
		} {
			ctx := t.Context()
			if secret != "" {
				ctx = bearing(ctx, secret)
			}
			before := f.lines("events")
			if err := call.do(ctx); status.Code(err) != byNeed[call.need] {
				t.Errorf("%s with the token %q: got %v, want %v", call.name, secret, err, byNeed[call.need])
			}
			if secret != "admin-secret" && f.lines("events") != before {
				t.Errorf("%s with the token %q changed the dataset", call.name, secret)
			}
		}
	}
	for _, method := range f.grpc.GetServiceInfo()["arrow.flight.protocol.FlightService"].Methods {
		if !strings.Contains(covered, path.Base(method.Name)) {
			t.Errorf("%s is not in the table", method.Name)
		}
	}
	for _, a := range actions {
		if !strings.Contains(covered, "DoAction "+a.name+"\n") {
			t.Errorf("the action %s is not in the table", a.name)
		}
	}
	if log := f.log.String(); strings.Contains(log, "-secret") || !strings.Contains(log, "token=2") {
		t.Errorf("the log should name tokens by number alone:\n%s", log)
	}
}

func TestHealthNeedsNoToken(t *testing.T) {
	f := start(t, Options{Tokens: must(ParseTokens(testTokens))})
	reply := must(f.dialHealth().Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}))
	wantEqual(t, reply.Status, grpc_health_v1.HealthCheckResponse_SERVING)
}

func TestATokenSeesOnlyItsDatasets(t *testing.T) {
	f := start(t, Options{Tokens: must(ParseTokens(testTokens))})
	for _, dataset := range []string{"others", "other", "log-1"} {
		f.load(dataset, twoRows)
		f.load(dataset, twoRows)
	}
	ctx := bearing(t.Context(), "other-secret")
	for _, shown := range []string{
		string(wire.Marshal(must(drain(f.stock.ListFlights(ctx, &flight.Criteria{}))))),
		must(act(ctx, f.stock, "ls", "")),
		must(act(ctx, f.stock, "compact", "")),
		must(runSQL(ctx, f.stock, &pb.CommandGetTables{})),
		errorOf(get(ctx, f.stock, []byte(`{"dataset": "log-2"}`))).Error(),
	} {
		if strings.Contains(shown, "others") || !strings.Contains(shown, "log-1") {
			t.Errorf("the token was shown %s", shown)
		}
	}
	for _, dataset := range []string{"others", "missing"} {
		wantStatus(t, errorOf(f.stock.GetSchema(ctx, pathTo(dataset))), codes.PermissionDenied, "does not cover")
	}
	wantStatus(t, errorOf(f.stock.GetSchema(ctx, pathTo("log-1/../others"))), codes.InvalidArgument, "name")
}

func TestAReaderCannotTakeUploadMemory(t *testing.T) {
	f := start(t, Options{Tokens: must(ParseTokens(testTokens))})
	parameters := command(string(packed(sqlPrepared("SELECT ?"))))
	wantStatus(t, errorOf(put(bearing(t.Context(), "reader-secret"), f.stock, parameters, bulkyBatch(5))), codes.PermissionDenied, "read-only")
}

func TestBasicAuthentication(t *testing.T) {
	f := start(t, Options{Tokens: must(ParseTokens(testTokens))})
	f.load("events", twoRows)
	ctx := must(f.stock.AuthenticateBasicToken(t.Context(), "anyone", "reader-secret"))
	wantEqual(t, must(get(ctx, f.stock, []byte(`{"dataset": "events"}`))), twoRows)
	wantStatus(t, errorOf(f.stock.AuthenticateBasicToken(t.Context(), "reader-secret", "guess")), codes.Unauthenticated, "token")
}

func TestMalformedTokens(t *testing.T) {
	for _, text := range []string{"hush read", "hush-hush", "hush-hush admin", "hush-hush read a,hush", "hush-hush read\nhush-hush write", "# hush"} {
		if _, err := ParseTokens(text); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gave %v, want an error that does not quote it", text, err)
		}
	}
}

func FuzzParseTokens(f *testing.F) {
	f.Add(testTokens)
	f.Fuzz(func(t *testing.T, text string) {
		if tokens, err := ParseTokens(text); err == nil && len(tokens) == 0 && text != "" {
			t.Fatal("a list of no tokens would leave the server open")
		}
	})
}
