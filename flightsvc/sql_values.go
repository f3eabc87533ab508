package flightsvc

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
)

// constantRow is the result of SELECT 1 or of count(*). Its ticket holds the row itself.
type constantRow struct {
	Columns []query.Constant `json:"columns"`
	Absent  bool             `json:"absent,omitempty"` // taken away by LIMIT 0
}

func (r constantRow) schema() *arrow.Schema {
	fields := make([]arrow.Field, len(r.Columns))
	for i, c := range r.Columns {
		fields[i] = arrow.Field{Name: c.Name, Type: literalType(c.Value), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func (r constantRow) flight(descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	ticket, err := flightsql.CreateStatementQueryTicket(wire.Marshal(r))
	return smallFlight(descriptor, ticket, encodedSchema(r.schema())), err
}

func (s *sqlServer) DoGetStatement(_ context.Context, ticket flightsql.StatementQueryTicket) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	var r constantRow
	if json.Unmarshal(ticket.GetStatementHandle(), &r) != nil {
		return nil, nil, fault.Invalid.Errorf("this is no ticket of a statement: execute it again")
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, r.schema())
	for i, c := range r.Columns {
		switch text, isText := b.Field(i).(*array.StringBuilder); {
		case r.Absent:
		case c.Value.Kind == query.Null:
			b.Field(i).AppendNull()
		case isText:
			text.Append(c.Value.Text)
		default:
			if err := b.Field(i).AppendValueFromString(c.Value.Text); err != nil {
				return nil, nil, fault.Invalid.Errorf("the value %.60q: %w", c.Value.Text, err)
			}
		}
	}
	return oneBatch(b.NewRecordBatch())
}

func literalType(l query.Literal) arrow.DataType {
	switch l.Kind {
	case query.Bool:
		return arrow.FixedWidthTypes.Boolean
	case query.Number:
		if _, err := strconv.ParseInt(l.Text, 10, 64); err == nil {
			return arrow.PrimitiveTypes.Int64
		}
		return arrow.PrimitiveTypes.Float64
	case query.Date:
		return arrow.FixedWidthTypes.Date32
	case query.Timestamp:
		if _, clock, _ := strings.Cut(l.Text, "T"); strings.ContainsAny(clock, "Z+-") {
			return arrow.FixedWidthTypes.Timestamp_us
		}
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	}
	return arrow.BinaryTypes.String
}

// parameterSchema gives each parameter the type of the path that it is tested against.
// JDBC converts values to these types; the server takes any.
func (s *sqlServer) parameterSchema(ctx context.Context, parsed *query.Statement) *arrow.Schema {
	fields := make([]arrow.Field, len(parsed.Parameters))
	byPath := map[string]arrow.DataType{}
	for i, p := range parsed.Parameters {
		fields[i] = arrow.Field{Name: "$" + strconv.Itoa(i+1), Type: arrow.BinaryTypes.String, Nullable: true}
		switch path := p.Path.String(); {
		case p.Kind == query.Number:
			fields[i].Type = arrow.PrimitiveTypes.Int64
		case p.Kind == query.Null && p.Path != nil:
			if byPath[path] == nil {
				byPath[path] = s.typeAt(ctx, parsed.Dataset, p.Path)
			}
			fields[i].Type = byPath[path]
		}
	}
	return arrow.NewSchema(fields, nil)
}

// typeAt returns the type of the values at a path, or string where no one type fits.
func (s *sqlServer) typeAt(ctx context.Context, dataset string, path query.Path) arrow.DataType {
	q, err := s.service.query(ctx, query.Request{Dataset: dataset, Select: []string{path.String()}})
	if err != nil && len(path) > 1 && path[1].Kind == query.Key { // the first key may be the dataset's alias
		q, err = s.service.query(ctx, query.Request{Dataset: dataset, Select: []string{path[1:].String()}})
	}
	if err != nil {
		return arrow.BinaryTypes.String
	}
	for dt := q.Schema.Field(0).Type; ; {
		switch t := dt.(type) {
		case arrow.ListLikeType:
			dt = t.Elem()
		case *arrow.DictionaryType:
			dt = t.ValueType
		case arrow.ExtensionType, arrow.NestedType, *arrow.NullType:
			return arrow.BinaryTypes.String
		default:
			return dt
		}
	}
}

// literalOf reads a bound value.
func literalOf(a arrow.Array, i int) (query.Literal, error) {
	switch a := a.(type) {
	case *array.Dictionary:
		if a.IsValid(i) {
			return literalOf(a.Dictionary(), a.GetValueIndex(i))
		}
	case *array.DenseUnion:
		return literalOf(a.Field(a.ChildID(i)), int(a.ValueOffset(i)))
	}
	id := a.DataType().ID()
	if a.IsNull(i) || id == arrow.NULL {
		return query.Literal{}, nil
	}
	if _, nested := a.DataType().(arrow.NestedType); nested && id != arrow.EXTENSION {
		return query.Literal{}, fault.Invalid.Errorf("a parameter is one value, not a %s", a.DataType().Name())
	}
	if value, ok := binaryAt(a, i); ok {
		if !utf8.Valid(value) { // a predicate is text
			return query.Literal{}, fault.Unsupported.Errorf("the binary parameter %.32x is not UTF-8, and only such bytes can be compared: filter in the client", value)
		}
		return query.Literal{Kind: query.String, Text: string(value)}, nil
	}
	printed := record.AppendJSON(nil, a, i, record.Options{})
	l := query.Literal{Kind: query.String}
	if json.Unmarshal(printed, &l.Text) != nil {
		l.Text = string(printed)
	}
	switch {
	case id == arrow.BOOL:
		l.Kind = query.Bool
	case arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id):
		l.Kind = query.Number
	case id == arrow.DATE32 || id == arrow.DATE64:
		l.Kind = query.Date
	case id == arrow.TIMESTAMP:
		l.Kind = query.Timestamp
	}
	return l, nil
}

// binaryAt returns a value's bytes, if it is of a binary type or an extension of one.
func binaryAt(a arrow.Array, i int) (value []byte, ok bool) {
	switch a := a.(type) {
	case array.ExtensionArray:
		return binaryAt(a.Storage(), i)
	case interface{ Value(int) []byte }:
		return a.Value(i), true
	}
	return nil, false
}
