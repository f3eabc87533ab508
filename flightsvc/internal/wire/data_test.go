package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/flightd/flightd/internal/arrowipc"
)

// queue is a stream that has not written its messages yet.
type queue []mem.BufferSlice

func (q *queue) SendMsg(m any) error {
	buffers, err := NewCodec().Marshal(m)
	*q = append(*q, buffers)
	return err
}

func TestABatchIsLentUntilWrittenAndArrivesAligned(t *testing.T) {
	for _, rows := range []int{0, 1, 2000, 100_000} {
		allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
		b := array.NewRecordBuilder(allocator, arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil))
		b.Field(0).AppendEmptyValues(rows)
		batch, note := b.NewRecordBatch(), strings.Repeat("x", rows%7)
		var q queue
		if _, err := SendBatch(&q, new(arrowipc.Encoder), batch, []byte(note)); err != nil {
			t.Fatal(err)
		}
		b.Release()
		batch.Release()
		if allocator.CurrentAlloc() < 8*rows {
			t.Fatal("the batch was freed before it was written")
		}
		var data flight.FlightData
		message := q[0].Materialize()
		if err := proto.Unmarshal(message, &data); err != nil || string(data.AppMetadata) != note || len(data.DataBody) < 8*rows {
			t.Fatalf("%d rows arrived as %d bytes with %q: %v", rows, len(data.DataBody), data.AppMetadata, err)
		}
		if at := len(message) - len(data.DataBody); at%bodyAlignment != 0 || len(message) < frameBytes {
			t.Errorf("the body of %d rows starts at %d in a message of %d bytes", rows, at, len(message))
		}
		q[0].Free()
		allocator.AssertSize(t, 0)
	}
}

func FuzzReadData(f *testing.F) {
	seed, _ := proto.Marshal(&flight.FlightData{
		FlightDescriptor: &flight.FlightDescriptor{Path: []string{"events"}},
		DataHeader:       []byte("header"), AppMetadata: []byte("note"), DataBody: []byte("body"),
	})
	for size := range len(seed) + 1 {
		f.Add(seed[:size])
	}
	f.Add(append([]byte("\x20\x01\x2d1234\x32\x01x"), seed...)) // fields of a later version
	f.Fuzz(func(t *testing.T, message []byte) {
		var got, want flight.FlightData
		err := ReadData(&got, bytes.NewReader(message), len(message))
		if errors.Is(err, io.EOF) {
			t.Fatal("a broken message passed for the end of the stream")
		}
		if err == nil && proto.Unmarshal(message, &want) == nil &&
			(!bytes.Equal(got.DataHeader, want.DataHeader) || !bytes.Equal(got.AppMetadata, want.AppMetadata) || !bytes.Equal(got.DataBody, want.DataBody)) {
			t.Fatalf("got %v, want %v", &got, &want)
		}
	})
}
