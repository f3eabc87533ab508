package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/limits"
)

// Decode returns the rows of all batches in a message that holds an Arrow IPC
// stream: nil if there are none. The message need not be trusted. A broken one
// gives an error and no rows, so it is never taken for an empty one.
func Decode(message []byte, o Options) ([]Row, error) {
	e := NewExtractor(o)
	e.allowance = limits.MessageValues + 8*int64(len(message))
	return DecodeWith(message, func(batch arrow.RecordBatch) ([]Row, error) {
		rows := e.Rows(batch)
		if e.allowance < 0 {
			return nil, fault.Exhausted.Errorf("the message of %d bytes unfolds into more than %d values; send fewer rows in each", len(message), limits.MessageValues)
		}
		return rows, nil
	})
}

// DecodeWith is [Decode] for rows of the caller's own making. It hands extract
// whole, validated batches, so that work such as finding columns and decoding
// dictionaries is done once for each.
func DecodeWith[T any](message []byte, extract func(arrow.RecordBatch) ([]T, error)) ([]T, error) {
	var all []T
	stream := arrowipc.NewReader(bytes.NewReader(message))
	for started := false; ; started = true {
		batch, err := stream.Read()
		switch {
		case errors.Is(err, io.EOF) && started:
			return all, nil
		case errors.Is(err, io.EOF):
			return nil, fault.Invalid.Errorf("the message holds no Arrow stream: even one without rows has a schema")
		case err != nil:
			return nil, err
		}
		rows, err := extract(batch)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
}
