package flightsvc

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/query"
)

// sqlServer answers Flight SQL's commands. A statement that reads rows becomes an ordinary
// request, and its flight has ordinary tickets. Puts do not come here: see [service.putSQL].
type sqlServer struct {
	flightsql.BaseServer
	service *service
	facts   map[flightsql.SqlInfo]any
}

func newSQLServer(s *service, version string) *sqlServer {
	server := &sqlServer{service: s}
	server.registerFacts(version)
	return server
}

// isSQL tells a Flight SQL command, which is a protobuf Any, from JSON.
func isSQL(command []byte) bool {
	return len(command) > 2 && command[0] == 0x0a && bytes.HasPrefix(command[2:], []byte("type.googleapis.com/"))
}

// statement is SQL and its parameters' values. As JSON it is also a prepared statement's
// handle, which grants nothing: each use is parsed and authorized anew.
type statement struct {
	SQL    string          `json:"sql"`
	Values []query.Literal `json:"values,omitempty"`
}

func statementOf(handle []byte) (s statement, err error) {
	if json.Unmarshal(handle, &s) != nil {
		return s, fault.Invalid.Errorf("this is no handle of a prepared statement: prepare it again")
	}
	return s, nil
}

// bind parses a statement, and binds whatever values it has.
func (s *sqlServer) bind(ctx context.Context, st statement) (*query.Statement, query.Query, error) {
	parsed, err := query.ParseSQL(st.SQL)
	if err != nil {
		return nil, query.Query{}, err
	}
	var schema *arrow.Schema
	if parsed.Dataset != "" {
		whole, err := s.service.query(ctx, query.Request{Dataset: parsed.Dataset})
		if err != nil {
			return nil, query.Query{}, err
		}
		schema = whole.Schema
	}
	bound, err := parsed.Bind(schema, st.Values)
	return parsed, bound, err
}

func (s *sqlServer) resultSchema(ctx context.Context, bound query.Query) (*arrow.Schema, error) {
	if bound.Constants != nil {
		return constantRow{Columns: bound.Constants}.schema(), nil
	}
	q, err := s.service.query(ctx, bound.Request)
	switch {
	case err != nil:
		return nil, err
	case bound.Count != "":
		return countRow(bound, 0).schema(), nil
	}
	return q.Schema, nil
}

func (s *sqlServer) schemaResult(ctx context.Context, st statement) (*flight.SchemaResult, error) {
	_, bound, err := s.bind(ctx, st)
	if err != nil {
		return nil, err
	}
	schema, err := s.resultSchema(ctx, bound)
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: encodedSchema(schema)}, nil
}

func (s *sqlServer) execute(ctx context.Context, st statement, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	parsed, bound, err := s.bind(ctx, st)
	switch {
	case err != nil:
		return nil, err
	case len(parsed.Parameters) != len(st.Values):
		return nil, fault.Invalid.Errorf("the statement has %d parameters: prepare it, and bind their values", len(parsed.Parameters))
	case bound.Constants != nil:
		return constantRow{Columns: bound.Constants, Absent: bound.NoRows}.flight(descriptor)
	case bound.Count != "":
		n, err := s.count(ctx, bound.Request)
		if err != nil {
			return nil, err
		}
		return countRow(bound, n).flight(descriptor)
	}
	q, err := s.service.query(ctx, bound.Request)
	if err != nil {
		return nil, err
	}
	return flightInfo(descriptor, q), nil
}

func countRow(bound query.Query, n int64) constantRow {
	value := query.Literal{Kind: query.Number, Text: strconv.FormatInt(n, 10)}
	return constantRow{Columns: []query.Constant{{Name: bound.Count, Value: value}}, Absent: bound.NoRows}
}

// count returns how many rows a request gives, reading only the columns of its predicate.
func (s *sqlServer) count(ctx context.Context, request query.Request) (n int64, err error) {
	q, err := s.service.query(ctx, request)
	if err != nil {
		return 0, err
	}
	if q.Rows >= 0 {
		return q.Rows, nil
	}
	request.SchemaIPC = base64.StdEncoding.EncodeToString(encodedSchema(noColumns))
	if q, err = s.service.query(ctx, request); err != nil {
		return 0, err
	}
	rows := q.Read(ctx)
	defer rows.Release()
	for rows.Next() {
		n += rows.RecordBatch().NumRows()
	}
	s.service.metrics.countScan(rows.Stats())
	return n, rows.Err()
}

func (s *sqlServer) GetFlightInfoStatement(ctx context.Context, c flightsql.StatementQuery, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return s.execute(ctx, statement{SQL: c.GetQuery()}, d)
}

func (s *sqlServer) GetSchemaStatement(ctx context.Context, c flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	return s.schemaResult(ctx, statement{SQL: c.GetQuery()})
}

func (s *sqlServer) GetFlightInfoPreparedStatement(ctx context.Context, c flightsql.PreparedStatementQuery, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	st, err := statementOf(c.GetPreparedStatementHandle())
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, st, d)
}

func (s *sqlServer) GetSchemaPreparedStatement(ctx context.Context, c flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	st, err := statementOf(c.GetPreparedStatementHandle())
	if err != nil {
		return nil, err
	}
	return s.schemaResult(ctx, st)
}

func (s *sqlServer) CreatePreparedStatement(ctx context.Context, request flightsql.ActionCreatePreparedStatementRequest) (result flightsql.ActionCreatePreparedStatementResult, err error) {
	st := statement{SQL: request.GetQuery()}
	parsed, bound, err := s.bind(ctx, st)
	if err != nil {
		return result, err
	}
	result.Handle, result.IsUpdate, result.ParameterSchema = wire.Marshal(st), new(false), s.parameterSchema(ctx, parsed)
	result.DatasetSchema, err = s.resultSchema(ctx, bound)
	return result, err
}

func (s *sqlServer) ClosePreparedStatement(context.Context, flightsql.ActionClosePreparedStatementRequest) error {
	return nil
}

func (s *sqlServer) CloseSession(context.Context, *flight.CloseSessionRequest) (*flight.CloseSessionResult, error) {
	return &flight.CloseSessionResult{Status: flight.CloseSessionResultClosed}, nil
}
