package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/store"
)

// Put writes batches as one commit. If reading them fails, nothing is stored.
func (c *Client) Put(ctx context.Context, dataset string, o store.WriteOptions, batches array.RecordReader) (store.WriteResult, error) {
	p, err := c.startPut(ctx, wire.Write{Dataset: dataset, WriteOptions: o}, batches.Schema())
	if err != nil {
		return store.WriteResult{}, err
	}
	defer p.abort()
	for batches.Next() {
		if err := p.sendBatch(batches.RecordBatch()); err != nil {
			return store.WriteResult{}, err
		}
	}
	if err := batches.Err(); err != nil {
		return store.WriteResult{}, err
	}
	result, err := p.commit()
	return result.WriteResult, err
}

// put is a DoPut with an explicit commit.
type put struct {
	client  *Client
	stream  flight.FlightService_DoPutClient
	cancel  context.CancelFunc
	encoder arrowipc.Encoder

	ended  chan struct{} // closed once the fields below are set
	result wire.PutResult
	err    error
}

func (c *Client) startPut(ctx context.Context, w wire.Write, schema *arrow.Schema) (*put, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := c.flight.DoPut(ctx)
	if err != nil {
		cancel()
		return nil, c.explain(err)
	}
	p := &put{client: c, stream: stream, cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		defer cancel()
		p.err = p.receive(w.BadRows)
	}()
	w.Commit = wire.Explicit
	if err := p.sent(stream.Send(&flight.FlightData{
		FlightDescriptor: &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: wire.Marshal(w)},
		DataHeader:       arrowipc.SchemaHeader(arrowipc.EncodeSchema(schema)),
	})); err != nil {
		return nil, err
	}
	return p, nil
}

// receive reads the server's replies: any bad rows, then the result.
func (p *put) receive(badRows io.Writer) error {
	for {
		reply, err := p.stream.Recv()
		if errors.Is(err, io.EOF) {
			return fault.Unavailable.Errorf("%s ended the put without a result", p.client.uri)
		} else if err != nil {
			return p.client.explain(err)
		}
		var content struct {
			wire.PutResult
			wire.Rejected
		}
		if err := json.Unmarshal(reply.GetAppMetadata(), &content); err != nil || content.Lines == nil || badRows == nil {
			p.result = content.PutResult
			return err
		}
		for _, row := range content.Lines {
			if _, err := badRows.Write(append(row, '\n')); err != nil {
				return fmt.Errorf("saving the bad rows: %w", err)
			}
		}
	}
}

func (p *put) sendBatch(batch arrow.RecordBatch) error {
	_, err := wire.SendBatch(p.stream, &p.encoder, batch, nil)
	return p.sent(err)
}

func (p *put) sendMetadata(metadata []byte) error {
	return p.sent(p.stream.Send(&flight.FlightData{AppMetadata: metadata}))
}

// sent explains a failure to send, whose cause gRPC tells only the receiving side.
func (p *put) sent(err error) error {
	if errors.Is(err, io.EOF) {
		<-p.ended
		return cmp.Or(p.err, err)
	}
	if err != nil {
		p.abort()
	}
	return p.client.explain(err)
}

func (p *put) commit() (wire.PutResult, error) {
	if err := p.sendMetadata([]byte(wire.CommitMessage)); err != nil {
		return wire.PutResult{}, err
	}
	if err := p.sent(p.stream.CloseSend()); err != nil {
		return wire.PutResult{}, err
	}
	<-p.ended
	return p.result, p.err
}

// abort does nothing after commit.
func (p *put) abort() {
	p.cancel()
	<-p.ended
}
