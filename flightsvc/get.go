package flightsvc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/metadata"

	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

func (s *service) DoGet(request *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	if isSQL(request.GetTicket()) {
		return s.sql.DoGet(request, stream)
	}
	ctx := stream.Context()
	ticket, err := store.ParseTicket(request.GetTicket())
	if err != nil {
		return err
	}
	if err := authorize(ctx, reading, ticket.Request.Dataset); err != nil {
		return err
	}
	q, err := s.store.Redeem(ctx, ticket)
	if err != nil {
		return err
	}
	return s.send(stream, q, ticket.Request)
}

func (s *service) send(stream flight.FlightService_DoGetServer, q *store.Query, request query.Request) error {
	ctx := stream.Context()
	rows := q.Read(ctx)
	defer func() {
		stats := rows.Stats()
		rows.Release()
		s.metrics.countScan(stats)
		stream.SetTrailer(metadata.Pairs(wire.ExplainTrailer, string(wire.Marshal(stats))))
	}()
	// The client parses the schema while the scan finds its first rows.
	if err := stream.Send(&flight.FlightData{DataHeader: arrowipc.SchemaHeader(encodedSchema(q.Schema))}); err != nil {
		return err
	}
	c, encoder := callOf(ctx), arrowipc.Encoder{Compression: arrowipc.CompressionNamed(request.Compression)}
	version := &q.Version // until it has been sent
	sendBatch := func(batch arrow.RecordBatch, nulled map[string]int64) error {
		if request.OnMismatch != "null" {
			nulled = nil
		} else if nulled == nil {
			nulled = map[string]int64{}
		}
		var appMetadata []byte
		if version != nil || nulled != nil {
			appMetadata, version = wire.Marshal(wire.ReadMetadata{Version: version, Nulled: nulled}), nil
		}
		sent, err := wire.SendBatch(stream, &encoder, batch, appMetadata)
		c.rows += batch.NumRows()
		s.metrics.sentRows.Add(float64(batch.NumRows()))
		s.metrics.sentBytes.Add(float64(sent))
		return err
	}
	for rows.Next() {
		if err := sendBatch(rows.RecordBatch(), rows.Nulled()); err != nil {
			return err
		}
	}
	if rows.Err() == nil && version != nil {
		return sendBatch(arrowipc.EmptyBatch(q.Schema), nil)
	}
	return rows.Err()
}
