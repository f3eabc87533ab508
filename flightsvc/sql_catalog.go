package flightsvc

import (
	"bytes"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/query"
)

// Datasets are tables with no catalog, in a schema with no name, and have no keys.

const tableType = "TABLE"

type (
	chunks = <-chan flight.StreamChunk
	row    = map[string]any
)

// smallFlight describes a result that one ticket gives whole.
func smallFlight(d *flight.FlightDescriptor, ticket, schema []byte) *flight.FlightInfo {
	return &flight.FlightInfo{
		Schema:           schema,
		FlightDescriptor: d,
		Endpoint:         []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}},
		TotalRecords:     -1,
		TotalBytes:       -1,
	}
}

func oneBatch(batch arrow.RecordBatch) (*arrow.Schema, chunks, error) {
	c := make(chan flight.StreamChunk, 1)
	c <- flight.StreamChunk{Data: batch}
	close(c)
	return batch.Schema(), c, nil
}

// table returns rows in batches small enough for any client. A column that a row lacks is null.
func table(schema *arrow.Schema, rows ...row) (*arrow.Schema, chunks, error) {
	c := make(chan flight.StreamChunk, len(rows)+1)
	defer close(c)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	var size int
	for _, r := range rows {
		text := wire.Marshal(r)
		if size += len(text); size > 1<<20 {
			c <- flight.StreamChunk{Data: b.NewRecordBatch()}
			size = len(text)
		}
		if err := b.UnmarshalJSON(text); err != nil {
			return nil, nil, err
		}
	}
	c <- flight.StreamChunk{Data: b.NewRecordBatch()}
	return schema, c, nil
}

// like returns a test for a filter pattern. An absent one passes everything.
func like(pattern *string) (func(name string) bool, error) {
	if pattern == nil {
		return func(string) bool { return true }, nil
	}
	literal := query.Literal{Kind: query.String, Text: *pattern}
	test, err := query.ParsePredicate("name LIKE " + literal.String() + ` ESCAPE '\'`)
	if err != nil {
		return nil, err
	}
	return func(name string) bool { return test.(query.Test).Match([]byte(name)) }, nil
}

// inScope reports whether a command's filters admit the one schema there is.
func inScope(c flightsql.GetDBSchemas) (bool, error) {
	matches, err := like(c.GetDBSchemaFilterPattern())
	return err == nil && matches("") && (c.GetCatalog() == nil || *c.GetCatalog() == ""), err
}

func (s *sqlServer) DoGetDBSchemas(_ context.Context, c flightsql.GetDBSchemas) (*arrow.Schema, chunks, error) {
	switch ok, err := inScope(c); {
	case err != nil:
		return nil, nil, err
	case !ok:
		return table(schema_ref.DBSchemas)
	}
	return table(schema_ref.DBSchemas, row{"db_schema_name": ""})
}

func tablesSchema(c flightsql.GetTables) *arrow.Schema {
	if c.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (s *sqlServer) DoGetTables(ctx context.Context, c flightsql.GetTables) (*arrow.Schema, chunks, error) {
	ok, err := inScope(c)
	if err != nil {
		return nil, nil, err
	}
	if !ok || len(c.GetTableTypes()) > 0 && !slices.Contains(c.GetTableTypes(), tableType) {
		return table(tablesSchema(c))
	}
	matches, err := like(c.GetTableNameFilterPattern())
	if err != nil {
		return nil, nil, err
	}
	datasets, err := s.service.store.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	var rows []row
	for _, dataset := range datasets {
		if !matches(dataset.Name) {
			continue
		}
		r := row{"db_schema_name": "", "table_name": dataset.Name, "table_type": tableType}
		if c.GetIncludeSchema() {
			r["table_schema"] = encodedSchema(listedSchema(dataset))
		}
		rows = append(rows, r)
	}
	return table(tablesSchema(c), rows...)
}

func (s *sqlServer) DoGetTableTypes(context.Context) (*arrow.Schema, chunks, error) {
	return table(schema_ref.TableTypes, row{"table_type": tableType})
}

func (s *sqlServer) DoGetCatalogs(context.Context) (*arrow.Schema, chunks, error) {
	return table(schema_ref.Catalogs)
}

func (s *sqlServer) DoGetPrimaryKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return table(schema_ref.PrimaryKeys)
}

func (s *sqlServer) DoGetExportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return table(schema_ref.ExportedKeys)
}

func (s *sqlServer) DoGetImportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return table(schema_ref.ImportedKeys)
}

func (s *sqlServer) DoGetCrossReference(context.Context, flightsql.CrossTableRef) (*arrow.Schema, chunks, error) {
	return table(schema_ref.CrossReference)
}

// catalogFlight answers GetFlightInfo for a catalog command, which is its own ticket.
func (s *service) catalogFlight(ctx context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	result, err := s.sql.GetSchema(ctx, d)
	if err != nil {
		return nil, err
	}
	return smallFlight(d, d.GetCmd(), result.GetSchema()), nil
}

// isCatalog reports whether a command is one of Flight SQL's CommandGet family.
func isCatalog(command []byte) bool {
	return isSQL(command) && bytes.HasPrefix(command[2:], []byte("type.googleapis.com/arrow.flight.protocol.sql.CommandGet"))
}
