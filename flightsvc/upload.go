package flightsvc

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/mem"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/arrowipc"
)

const (
	// freeInput is the size up to which a message needs no loan. gRPC buffers as much for
	// any stream, and an upload that needs only this to go on must never have to wait.
	freeInput = 4 << 20

	// readStep is how much of a message is awaited at once. A client that takes too long over it has stalled.
	readStep = 256 << 10
	// Messages of these sizes go to reused memory. Fresh memory would take a fifth of an upload's time.
	minReused, maxReused = 128 << 10, 64 << 20
)

// upload reads the messages of a DoPut. It takes them from the transport itself, so that each
// is charged to the budget before it arrives, and is then copied once, to where it stays.
type upload struct {
	ctx     context.Context
	call    *call
	decoder arrowipc.Decoder
	data    flight.FlightData
	pending bool // data is read but not yet decoded

	body  *arena.Loan       // of the latest message, unless that is the collector's
	batch arrow.RecordBatch // of the latest message
	// confirmed says that the latest message was the word to commit.
	confirmed bool

	received       int64
	size, previous int64 // memory of the latest message and of the one before, which a job may still use
	held           int64
	release        func()
}

// openUpload reads a put's first message, for its descriptor.
func openUpload(ctx context.Context) (*upload, *flight.FlightDescriptor, error) {
	u := &upload{ctx: ctx, call: callOf(ctx), release: func() {}, pending: true}
	u.decoder.Reserve = func(bytes int64) error {
		u.size += bytes
		return u.hold()
	}
	err := u.receive()
	if errors.Is(err, io.EOF) || err == nil && u.data.FlightDescriptor == nil {
		err = fault.Invalid.Errorf("a put must start with a descriptor")
	}
	return u, u.data.FlightDescriptor, err
}

// message is what one FlightData held. Any of it may be absent.
type message struct {
	schema   *arrow.Schema
	batch    arrow.RecordBatch
	metadata []byte
}

// next returns the next message, or [io.EOF] once the client has ended the stream.
// Its batch is valid until the next call, unless it is retained.
func (u *upload) next() (m message, err error) {
	if !u.pending {
		if err := u.receive(); err != nil {
			return m, err
		}
	}
	u.pending, m.metadata = false, u.data.AppMetadata
	u.confirmed = string(m.metadata) == wire.CommitMessage
	if len(u.data.DataHeader)+len(u.data.DataBody) == 0 {
		return m, nil
	}
	before := u.decoder.Schema()
	m.batch, err = u.decoder.DecodeLent(u.data.DataHeader, u.data.DataBody, u.body)
	if u.batch = m.batch; u.decoder.Schema() != before {
		m.schema = u.decoder.Schema()
	}
	return m, err
}

// each calls take with every remaining message.
func (u *upload) each(take func(message) error) error {
	for {
		m, err := u.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(m)
		}
		if err != nil {
			return err
		}
	}
}

// drop lets go of the latest message.
func (u *upload) drop() {
	if u.batch != nil {
		u.batch.Release()
	}
	u.body.Release()
	u.batch, u.body, u.data.DataBody = nil, nil, nil
}

func (u *upload) receive() error {
	u.drop()
	var prefix [5]byte // of gRPC: whether it is compressed, and its size
	done := u.call.waitForClient()
	err := u.call.transport.ReadMessageHeader(prefix[:])
	if done(); errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Invalid.Errorf("the stream is cut short")
	} else if err != nil {
		return err
	}
	if prefix[0] != 0 {
		return fault.Unsupported.Errorf("gRPC compression is not supported: use Arrow's lz4 or zstd")
	}
	size := int(binary.BigEndian.Uint32(prefix[1:]))
	u.previous, u.size, u.received = u.size, int64(size), u.received+int64(size)
	if err := u.hold(); err != nil {
		return err
	}
	if minReused <= size && size <= maxReused {
		u.body = arena.NewLoan(nil)
		u.data.DataBody = arena.Make[byte](&u.body.Arena, size)
	}
	r := &messageReader{call: u.call, unread: size}
	defer r.step.Close()
	return wire.ReadData(&u.data, r, size)
}

// hold fits the upload's loan to what it has in memory. It never waits while holding one.
func (u *upload) hold() error {
	need := max(u.size, u.previous) + u.decoder.DictionaryBytes()
	if need <= u.held && need >= u.held/2 {
		return nil
	}
	u.release()
	if u.held = 0; need <= freeInput {
		return nil
	}
	if !u.call.token.write { // it can only be binding parameters, and must not take the memory of writers
		return u.call.allow(writing)
	}
	release, err := u.call.account.AcquireInput(u.ctx, need)
	if err == nil {
		u.held, u.release = need, release
	}
	return err
}

// messageReader reads one message from the transport.
type messageReader struct {
	call   *call
	unread int
	step   mem.Reader
}

func (r *messageReader) Read(p []byte) (int, error) {
	if r.step.Remaining() == 0 {
		done := r.call.waitForClient()
		frames, err := r.call.transport.Read(min(r.unread, readStep))
		if done(); err != nil {
			return 0, err
		}
		r.unread -= frames.Len()
		r.step.Reset(frames)
		frames.Free()
	}
	return r.step.Read(p)
}
