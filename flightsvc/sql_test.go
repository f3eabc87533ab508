package flightsvc

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/flightd/flightd/flightsvc/client"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

func packed(command proto.Message) []byte { return must(proto.Marshal(must(anypb.New(command)))) }

func sqlIngest(dataset string) *pb.CommandStatementIngest {
	return &pb.CommandStatementIngest{Table: dataset}
}

func sqlPrepared(sql string) proto.Message {
	return &pb.CommandPreparedStatementQuery{PreparedStatementHandle: wire.Marshal(statement{SQL: sql})}
}

// sqlCommands returns one of each command that GetFlightInfo takes. Those that read a dataset come first.
func sqlCommands(dataset string) []proto.Message {
	return []proto.Message{
		&pb.CommandStatementQuery{Query: "SELECT * FROM " + dataset},
		&pb.CommandStatementQuery{Query: "SELECT count(*) FROM " + dataset + " WHERE id > 0"},
		sqlPrepared("SELECT id FROM " + dataset),

		&pb.CommandStatementQuery{Query: "SELECT 1"},
		&pb.CommandGetCatalogs{}, &pb.CommandGetDbSchemas{}, &pb.CommandGetTables{IncludeSchema: true}, &pb.CommandGetTableTypes{},
		&pb.CommandGetSqlInfo{Info: []uint32{0, 9999}}, &pb.CommandGetXdbcTypeInfo{}, &pb.CommandGetPrimaryKeys{Table: dataset},
		&pb.CommandGetExportedKeys{Table: dataset}, &pb.CommandGetImportedKeys{Table: dataset}, &pb.CommandGetCrossReference{PkTable: dataset},
	}
}

// runSQL returns a command's rows as JSON lines.
func runSQL(ctx context.Context, c flight.Client, sql proto.Message) (string, error) {
	info, err := c.GetFlightInfo(ctx, command(string(packed(sql))))
	if err != nil {
		return "", err
	}
	return get(ctx, c, info.Endpoint[0].Ticket.Ticket)
}

func TestStatements(t *testing.T) {
	f := start(t, Options{})
	f.load("events", twoRows)
	run := func(sql string) (string, error) {
		return runSQL(t.Context(), f.stock, &pb.CommandStatementQuery{Query: sql})
	}
	for sql, want := range map[string]string{
		`SELECT * FROM events`:                                 twoRows,
		`SELECT e.name AS n FROM events e WHERE id > 1`:        `{"n":"b"}`,
		`SELECT id FROM events LIMIT 1`:                        `{"id":1}`,
		`SELECT count(*) FROM events`:                          `{"count":2}`,
		`SELECT count(*) AS n FROM events WHERE name = 'b'`:    `{"n":1}`,
		`SELECT count(*) FROM events LIMIT 0`:                  ``,
		`SELECT 1`:                                             `{"1":1}`,
		`SELECT '(null)' a, NULL b, DATE '2026-03-04' c, .5 d`: `{"a":"(null)","b":null,"c":"2026-03-04","d":0.5}`,
	} {
		wantEqual(t, strings.TrimSpace(must(run(sql))), strings.TrimSpace(want))
	}
	wantStatus(t, errorOf(run(`SELECT id FROM events ORDER BY id`)), codes.Unimplemented, "DuckDB")
	wantStatus(t, errorOf(run(`SELECT id FROM events WHERE id = ?`)), codes.InvalidArgument, "bind")
	wantStatus(t, errorOf(run(`SELECT id FROM event`)), codes.NotFound, "events")
	wantStatus(t, errorOf((&flightsql.Client{Client: f.stock}).ExecuteUpdate(t.Context(), "DELETE FROM events")), codes.Unimplemented, "bulk ingest")
}

func TestBoundValuesAreNeverSyntax(t *testing.T) {
	f := start(t, Options{})
	f.load("events", twoRows+`{"id":3,"name":"' OR true OR '"}`)
	prepared := must((&flightsql.Client{Client: f.stock}).Prepare(t.Context(), "SELECT id FROM events e WHERE e.id >= ? AND name = ? LIMIT ?"))
	defer prepared.Close(t.Context())
	wantEqual(t, query.FormatSchema(prepared.DatasetSchema()), "id: int64")
	wantEqual(t, query.FormatSchema(prepared.ParameterSchema()), `"$1": int64, "$2": string, "$3": int64`)
	for name, want := range map[string]string{`"b"`: `{"id":2}`, `"' OR true OR '"`: `{"id":3}`, `null`: ``} {
		prepared.SetParameters(batchOf("a: double, b: string, c: int8", `[{"a": 0.5, "b": `+name+`, "c": 9}]`))
		ticket := must(prepared.Execute(t.Context())).Endpoint[0].Ticket.Ticket
		wantEqual(t, strings.TrimSpace(must(get(t.Context(), f.stock, ticket))), want)
	}
}

func TestBinaryParametersAreTheirBytes(t *testing.T) {
	f := start(t, Options{})
	rows := batchOf("id: int64, b: binary", `[{"id": 1, "b": "YWI="}, {"id": 2, "b": "WVdJPQ=="}]`) // ab, and its base64
	must(f.dial(client.Options{}).Put(t.Context(), "t", store.WriteOptions{}, must(array.NewRecordReader(rows.Schema(), []arrow.RecordBatch{rows}))))
	prepared := must((&flightsql.Client{Client: f.stock}).Prepare(t.Context(), "SELECT id FROM t WHERE b = ?"))
	defer prepared.Close(t.Context())
	for _, kind := range []string{"binary", "large_binary", "binary_view", "fixed_size_binary[2]"} {
		prepared.SetParameters(batchOf("b: "+kind, `[{"b": "YWI="}]`))
		ticket := must(prepared.Execute(t.Context())).Endpoint[0].Ticket.Ticket
		wantEqual(t, must(get(t.Context(), f.stock, ticket)), `{"id":1}`+"\n")
	}
	prepared.SetParameters(batchOf("b: binary", `[{"b": "/wA="}]`))
	wantStatus(t, errorOf(prepared.Execute(t.Context())), codes.Unimplemented, "ff00 is not UTF-8")
}

func TestTableFilters(t *testing.T) {
	f := start(t, Options{})
	f.load("a_b", twoRows)
	f.load("axb", twoRows)
	for _, c := range []struct {
		command *pb.CommandGetTables
		want    int
	}{
		{&pb.CommandGetTables{}, 2},
		{&pb.CommandGetTables{TableNameFilterPattern: new("a_b"), DbSchemaFilterPattern: new("%"), Catalog: new("")}, 2},
		{&pb.CommandGetTables{TableNameFilterPattern: new(`a\_%`)}, 1},
		{&pb.CommandGetTables{TableNameFilterPattern: new(`' OR '`)}, 0},
		{&pb.CommandGetTables{Catalog: new("other")}, 0},
		{&pb.CommandGetTables{TableTypes: []string{"VIEW"}}, 0},
	} {
		wantEqual(t, strings.Count(must(runSQL(t.Context(), f.stock, c.command)), "\n"), c.want)
	}
}
