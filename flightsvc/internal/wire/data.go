// Package wire is what flightd's server and client agree on: addresses, JSON bodies,
// status codes, and a gRPC codec that moves Arrow buffers without needless copies.
package wire

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/limits"
)

// The fields of FlightData.
const (
	descriptorField = 1
	headerField     = 2
	metadataField   = 3
	bodyField       = 1000
)

// Codec is gRPC's protobuf codec, with its own way for FlightData.
type Codec struct{ encoding.CodecV2 }

// NewCodec returns the codec.
func NewCodec() Codec { return Codec{encoding.GetCodecV2(grpcproto.Name)} }

// Marshal hands the buffers of a batch to gRPC as they are.
func (c Codec) Marshal(v any) (mem.BufferSlice, error) {
	if out, ok := v.(*outgoing); ok {
		return out.buffers(), nil
	}
	return c.CodecV2.Marshal(v)
}

// Unmarshal copies a FlightData's body once, from gRPC's frames to where it will stay.
func (c Codec) Unmarshal(data mem.BufferSlice, v any) error {
	if in, ok := v.(*flight.FlightData); ok {
		r := data.Reader()
		defer r.Close()
		return ReadData(in, r, data.Len())
	}
	return c.CodecV2.Unmarshal(data, v)
}

// Sender is a gRPC stream of FlightData that uses [Codec].
type Sender interface{ SendMsg(m any) error }

// SendBatch sends a batch, after any dictionaries that it needs, and returns the bytes of their bodies.
// gRPC writes them after SendBatch has returned, so the batch is retained until then.
func SendBatch(s Sender, e *arrowipc.Encoder, batch arrow.RecordBatch, metadata []byte) (sent int, err error) {
	messages := e.Encode(batch)
	for i, m := range messages {
		out := &outgoing{message: m, batch: batch}
		if i == len(messages)-1 {
			out.metadata = metadata
		}
		sent += m.BodyBytes
		if err := s.SendMsg(out); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// outgoing is a FlightData whose body is lent.
type outgoing struct {
	message  *arrowipc.Message
	batch    arrow.RecordBatch
	metadata []byte
}

const (
	// Readers use the body where it lies in the received message, so it must start
	// at an aligned offset. Zeros after the header, which are ignored, see to that.
	bodyAlignment = 64

	// A message that fits one HTTP/2 frame is not moved by Arrow's C++ client, and
	// so lies wherever the socket's read put it. A longer one gets aligned memory.
	frameBytes = 16 << 10
)

var zeros [frameBytes + 2*bodyAlignment]byte

func (o *outgoing) buffers() mem.BufferSlice {
	m := o.message
	var beforeBody []byte
	if len(o.metadata) > 0 {
		beforeBody = append(appendField(nil, metadataField, len(o.metadata)), o.metadata...)
	}
	beforeBody = appendField(beforeBody, bodyField, m.BodyBytes)
	bodyAt := func(padding int) int { return 1 + protowire.SizeBytes(len(m.Header)+padding) + len(beforeBody) }
	padding := max(0, frameBytes-bodyAt(0)-m.BodyBytes)
	for bodyAt(padding)%bodyAlignment != 0 {
		padding++
	}
	buffers := make(mem.BufferSlice, 0, len(m.Body)+5)
	for _, piece := range append([][]byte{appendField(nil, headerField, len(m.Header)+padding), m.Header, zeros[:padding], beforeBody}, m.Body...) {
		buffers = append(buffers, mem.SliceBuffer(piece))
	}
	// gRPC frees buffers in order, so an empty one at the end tells when it is done with all.
	// It reports only buffers of some capacity.
	o.batch.Retain()
	return append(buffers, mem.NewBuffer(new(zeros[:0]), o))
}

// Get and Put make o the pool of its last buffer.
func (o *outgoing) Get(length int) *[]byte { return new(make([]byte, length)) }

func (o *outgoing) Put(*[]byte) {
	o.message.Release()
	o.batch.Release()
}

func appendField(dst []byte, field protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.BytesType), uint64(size))
}

// ReadData reads a FlightData of size bytes into data, reusing the memory of its body.
func ReadData(data *flight.FlightData, r io.Reader, size int) error {
	data.FlightDescriptor, data.DataHeader, data.AppMetadata, data.DataBody = nil, nil, nil, data.DataBody[:0]
	in := &fieldReader{io.LimitedReader{R: r, N: int64(size)}}
	for in.N > 0 {
		field, length, err := in.next()
		if err != nil {
			return err
		}
		var descriptor []byte
		switch field {
		case descriptorField:
			if err = in.read(&descriptor, length, limits.RequestBytes+1024, "descriptor"); err == nil {
				data.FlightDescriptor = new(flight.FlightDescriptor)
				if proto.Unmarshal(descriptor, data.FlightDescriptor) != nil {
					err = errMalformed
				}
			}
		case headerField:
			err = in.read(&data.DataHeader, length, limits.ArrowHeaderBytes, "header")
		case metadataField:
			err = in.read(&data.AppMetadata, length, limits.RequestBytes, "app metadata")
		case bodyField:
			err = in.read(&data.DataBody, length, limits.ArrowMessageBytes, "body")
		default:
			_, err = io.CopyN(io.Discard, in, int64(length))
		}
		if err != nil {
			return unexpected(err)
		}
	}
	return nil
}

var errMalformed = fault.Invalid.Errorf("a message of the stream is no FlightData, or is cut short")

// unexpected keeps the end of input within a message from passing for the end of the stream.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errMalformed
	}
	return err
}

// fieldReader reads the fields of one protobuf message.
type fieldReader struct{ io.LimitedReader }

// next returns a field's number and the bytes that remain of it. Only strings and bytes keep their number.
func (r *fieldReader) next() (field protowire.Number, length int, err error) {
	tag, err := r.varint()
	if err != nil {
		return 0, 0, err
	}
	var size uint64
	switch number, kind := protowire.DecodeTag(tag); kind {
	case protowire.BytesType:
		field = number
		size, err = r.varint()
	case protowire.VarintType:
		_, err = r.varint()
	case protowire.Fixed32Type:
		size = 4
	case protowire.Fixed64Type:
		size = 8
	default:
		err = errMalformed
	}
	if err == nil && size > uint64(r.N) {
		err = errMalformed
	}
	return field, int(size), err
}

func (r *fieldReader) varint() (uint64, error) {
	var b [binary.MaxVarintLen64]byte
	for i := range b {
		if _, err := io.ReadFull(r, b[i:i+1]); err != nil {
			return 0, unexpected(err)
		}
		if v, n := binary.Uvarint(b[:i+1]); n > 0 {
			return v, nil
		}
	}
	return 0, errMalformed
}

func (r *fieldReader) read(into *[]byte, length, limit int, what string) error {
	if length > limit {
		return fault.Exhausted.Errorf("a message's %s has %d bytes, over the limit of %d", what, length, limit)
	}
	if cap(*into) < length {
		*into = make([]byte, length)
	}
	*into = (*into)[:length]
	_, err := io.ReadFull(r, *into)
	return err
}
