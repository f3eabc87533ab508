package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
)

// Query is a request pinned to a version.
type Query struct {
	Version     int64
	Schema      *arrow.Schema
	Rows, Bytes int64    // Rows is -1 if only reading can tell; Bytes are as stored
	Tickets     [][]byte // for [Client.ReadTicket], in row order
}

// Query plans a request without reading rows.
func (c *Client) Query(ctx context.Context, request query.Request) (*Query, error) {
	info, err := c.flight.GetFlightInfo(ctx, &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: wire.Marshal(request)})
	if err != nil {
		return nil, c.explain(err)
	}
	q := &Query{Rows: info.GetTotalRecords(), Bytes: info.GetTotalBytes()}
	for _, endpoint := range info.GetEndpoint() {
		q.Tickets = append(q.Tickets, endpoint.GetTicket().GetTicket())
	}
	if q.Schema, err = arrowipc.DecodeSchema(info.GetSchema()); err != nil {
		return nil, err
	}
	return q, json.Unmarshal(info.GetAppMetadata(), &wire.ReadMetadata{Version: &q.Version})
}

// Read starts reading a request in one round trip. It takes neither partitions nor infer: spread.
func (c *Client) Read(ctx context.Context, request query.Request) (*Reader, error) {
	return c.ReadTicket(ctx, wire.Marshal(request))
}

// ReadTicket starts reading one endpoint of a [Query].
func (c *Client) ReadTicket(ctx context.Context, ticket []byte) (r *Reader, err error) {
	r = &Reader{client: c}
	r.references.Store(1)
	ctx, r.cancel = context.WithCancel(ctx)
	if r.stream, r.err = c.flight.DoGet(ctx, &flight.Ticket{Ticket: ticket}); r.err == nil {
		r.receive()
	}
	if r.decoder.Schema() == nil {
		r.cancel()
		return nil, cmp.Or(r.Err(), fault.Invalid.Errorf("%s sent no schema", c.uri))
	}
	return r, nil
}

// Reader is an array.RecordReader of a server's rows. Its batches stay valid for as long as they are retained.
type Reader struct {
	client     *Client
	stream     flight.FlightService_DoGetClient
	cancel     context.CancelFunc
	references atomic.Int64
	decoder    arrowipc.Decoder
	batch      arrow.RecordBatch
	version    int64
	nulled     map[string]int64
	stats      scan.Stats
	err        error
}

// Next waits for the next batch that has rows.
func (r *Reader) Next() bool {
	for r.err == nil {
		if r.receive(); r.batch != nil && r.batch.NumRows() > 0 {
			return true
		}
	}
	return false
}

func (r *Reader) receive() {
	r.batch = nil
	data, err := r.stream.Recv()
	if r.err = err; err != nil {
		for _, figures := range r.stream.Trailer().Get(wire.ExplainTrailer) {
			_ = json.Unmarshal([]byte(figures), &r.stats) // the rows are good without them
		}
		return
	}
	metadata := wire.ReadMetadata{Version: &r.version}
	if len(data.AppMetadata) > 0 {
		r.err = json.Unmarshal(data.AppMetadata, &metadata)
	}
	if r.nulled = metadata.Nulled; r.err == nil {
		r.batch, r.err = r.decoder.Decode(data.DataHeader, data.DataBody)
	}
}

// Schema returns the schema of all batches.
func (r *Reader) Schema() *arrow.Schema { return r.decoder.Schema() }

// RecordBatch returns the current batch.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }

// Record is the older name of [Reader.RecordBatch], which array.RecordReader requires.
func (r *Reader) Record() arrow.RecordBatch { return r.batch }

// Nulled counts, by column, the values of the current batch that did not fit their type.
func (r *Reader) Nulled() map[string]int64 { return r.nulled }

// Version returns the version being read, once Next has been called.
func (r *Reader) Version() int64 { return r.version }

// Stats returns the scan's figures, once Next has returned false.
func (r *Reader) Stats() scan.Stats { return r.stats }

// Err returns what ended the rows early, if anything.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.client.explain(r.err)
}

// Retain adds a reference.
func (r *Reader) Retain() { r.references.Add(1) }

// Release drops a reference. The last stops the read.
func (r *Reader) Release() {
	if r.references.Add(-1) == 0 {
		r.cancel()
	}
}
