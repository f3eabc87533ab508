package flightsvc

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

// putSQL answers a DoPut of Flight SQL. arrow-go's flightsql would read it with a reader that trusts its input.
func (s *service) putSQL(stream flight.FlightService_DoPutServer, in *upload, packed []byte) error {
	var envelope anypb.Any
	if err := proto.Unmarshal(packed, &envelope); err != nil {
		return fault.Invalid.Errorf("malformed Flight SQL command: %w", err)
	}
	command, err := envelope.UnmarshalNew()
	if err != nil {
		return fault.Invalid.Errorf("malformed Flight SQL command: %w", err)
	}
	var result proto.Message
	switch command := command.(type) {
	case *pb.CommandStatementIngest:
		result, err = s.ingest(in, command)
	case *pb.CommandPreparedStatementQuery:
		result, err = bindValues(in, command.GetPreparedStatementHandle())
	default:
		err = fault.Unsupported.Errorf("flightd runs no SQL updates: write with bulk ingest (adbc_ingest), and delete with flightd delete")
	}
	if err != nil {
		return err
	}
	encoded, err := proto.Marshal(result)
	if err != nil {
		return err
	}
	return stream.Send(&flight.PutResult{AppMetadata: encoded})
}

func (s *service) ingest(in *upload, command *pb.CommandStatementIngest) (proto.Message, error) {
	if command.GetTemporary() || len(command.GetTransactionId()) > 0 || command.GetCatalog() != "" || command.GetSchema() != "" {
		return nil, fault.Unsupported.Errorf("flightd has no temporary tables, transactions, catalogs or schemas: name only the table")
	}
	w := wire.Write{Dataset: command.GetTable()}
	if err := authorize(in.ctx, writing, w.Dataset); err != nil {
		return nil, err
	}
	options := command.GetTableDefinitionOptions()
	switch _, err := s.store.Query(in.ctx, query.Request{Dataset: w.Dataset}); {
	case errors.Is(err, fault.NotFound):
		if options.GetIfNotExist() == flightsql.TableDefinitionOptionsTableNotExistOptionFail {
			return nil, err
		}
	case err != nil:
		return nil, err
	case options.GetIfExists() == flightsql.TableDefinitionOptionsTableExistsOptionFail:
		return nil, status.Errorf(codes.AlreadyExists, "the dataset %q exists: ingest with the mode append, create_append or replace", w.Dataset)
	}
	if options.GetIfExists() == flightsql.TableDefinitionOptionsTableExistsOptionReplace {
		w.Mode, w.AllowEmpty = store.Replace, true
	}
	result, err := s.put(in, w)
	return &pb.DoPutUpdateResult{RecordCount: result.Rows}, err
}

// bindValues returns a new handle, which holds the values uploaded.
func bindValues(in *upload, handle []byte) (proto.Message, error) {
	st, err := statementOf(handle)
	if err != nil {
		return nil, err
	}
	st.Values = nil
	var rows, size int64
	if err := in.each(func(m message) error {
		if m.batch == nil || m.batch.NumRows() == 0 {
			return nil
		}
		if rows += m.batch.NumRows(); rows > 1 {
			return fault.Unsupported.Errorf("a query takes one row of parameters: execute it once for each, or use IN")
		}
		for _, column := range m.batch.Columns() {
			value, err := literalOf(column, 0)
			if err != nil {
				return err
			}
			if size += int64(len(value.Text)); size > limits.RequestBytes {
				return fault.Exhausted.Errorf("a statement's parameters may have %d bytes", limits.RequestBytes)
			}
			st.Values = append(st.Values, value)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return &pb.DoPutPreparedStatementResult{PreparedStatementHandle: wire.Marshal(st)}, nil
}
