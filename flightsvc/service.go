package flightsvc

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"weak"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/metadata"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

// service answers Flight's calls, and passes on those that hold a Flight SQL command.
type service struct {
	flight.BaseFlightServer
	store   *store.Store
	sql     flight.FlightServer
	metrics *metrics
}

func newService(st *store.Store, version string, m *metrics) *service {
	s := &service{store: st, metrics: m}
	s.sql = flightsql.NewFlightServer(newSQLServer(s, version))
	return s
}

// Handshake trades basic authentication, which the gate has checked, for a bearer token.
// That is the password itself, so it needs no session and works on every server.
func (s *service) Handshake(stream flight.FlightService_HandshakeServer) error {
	secret := "none"
	if callOf(stream.Context()).token != anyone {
		secret = presentedSecret(stream.Context())
	}
	return stream.SendHeader(metadata.Pairs("authorization", "Bearer "+secret))
}

func (s *service) ListFlights(_ *flight.Criteria, stream flight.FlightService_ListFlightsServer) error {
	datasets, err := s.store.List(stream.Context())
	if err != nil {
		return err
	}
	for _, dataset := range datasets {
		ticket := wire.Marshal(query.Request{Dataset: dataset.Name, Version: &dataset.Version})
		if err := stream.Send(&flight.FlightInfo{
			Schema:           encodedSchema(listedSchema(dataset)),
			FlightDescriptor: &flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: []string{dataset.Name}},
			Endpoint:         []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}},
			TotalRecords:     dataset.Rows,
			TotalBytes:       dataset.Bytes,
			AppMetadata:      wire.Marshal(wire.ReadMetadata{Version: &dataset.Version}),
		}); err != nil {
			return err
		}
	}
	return nil
}

var noColumns = arrow.NewSchema(nil, nil)

// listedSchema gives a damaged dataset no columns, so that it does not hide the others. Reading it tells what is wrong.
func listedSchema(dataset store.Info) *arrow.Schema {
	schema, _ := dataset.Schema()
	return cmp.Or(schema, noColumns)
}

func (s *service) GetFlightInfo(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	switch {
	case isCatalog(descriptor.GetCmd()):
		return s.catalogFlight(ctx, descriptor)
	case isSQL(descriptor.GetCmd()):
		return s.sql.GetFlightInfo(ctx, descriptor)
	}
	q, err := s.describe(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	return flightInfo(descriptor, q), nil
}

// PollFlightInfo is complete at once: planning reads no rows.
func (s *service) PollFlightInfo(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.PollInfo, error) {
	info, err := s.GetFlightInfo(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	return &flight.PollInfo{Info: info, Progress: new(1.0)}, nil
}

func (s *service) GetSchema(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	if isSQL(descriptor.GetCmd()) {
		return s.sql.GetSchema(ctx, descriptor)
	}
	q, err := s.describe(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: encodedSchema(q.Schema)}, nil
}

func (s *service) describe(ctx context.Context, descriptor *flight.FlightDescriptor) (q *store.Query, err error) {
	var request query.Request
	if descriptor.GetType() == flight.DescriptorCMD {
		request, err = query.ParseRequest(descriptor.GetCmd())
	} else {
		request.Dataset, err = datasetAt(descriptor)
	}
	if err != nil {
		return nil, err
	}
	return s.query(ctx, request)
}

func (s *service) query(ctx context.Context, request query.Request) (*store.Query, error) {
	if err := authorize(ctx, reading, request.Dataset); err != nil {
		return nil, err
	}
	return s.store.Query(ctx, request)
}

func datasetAt(descriptor *flight.FlightDescriptor) (string, error) {
	if len(descriptor.GetPath()) != 1 {
		return "", fault.Invalid.Errorf(`a descriptor is a path of one dataset's name, or a command such as {"dataset": "events"}`)
	}
	return descriptor.GetPath()[0], nil
}

func flightInfo(descriptor *flight.FlightDescriptor, q *store.Query) *flight.FlightInfo {
	info := &flight.FlightInfo{
		Schema:           encodedSchema(q.Schema),
		FlightDescriptor: descriptor,
		TotalRecords:     q.Rows,
		TotalBytes:       q.Bytes,
		Ordered:          true,
		AppMetadata:      wire.Marshal(wire.ReadMetadata{Version: &q.Version}),
	}
	for _, ticket := range q.Tickets() {
		info.Endpoint = append(info.Endpoint, &flight.FlightEndpoint{Ticket: &flight.Ticket{Ticket: ticket.Bytes()}})
	}
	return info
}

// encodedSchemas maps a weak pointer to a schema to its serialized form. For a wide schema
// that costs more than finding a row, and the store hands out the same schema while it keeps its plan.
var encodedSchemas sync.Map

func encodedSchema(schema *arrow.Schema) []byte {
	key := weak.Make(schema)
	if encoded, ok := encodedSchemas.Load(key); ok {
		return encoded.([]byte)
	}
	encoded := arrowipc.EncodeSchema(schema)
	encodedSchemas.Store(key, encoded)
	runtime.AddCleanup(schema, encodedSchemas.Delete, any(key))
	return encoded
}
