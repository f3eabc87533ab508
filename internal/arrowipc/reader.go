package arrowipc

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// Reader reads the batches of an IPC file, or of any number of IPC streams in a row.
type Reader struct {
	next    func() (header, body []byte, err error)
	decoder Decoder
	unseen  *arrow.Schema // the latest schema, until a batch has shown it
}

// NewReader reads streams, or a file from front to back, as a pipe allows. Prefer
// [NewFileReader] for a file at hand: some must be held in memory to be read this way.
func NewReader(in io.Reader) *Reader {
	r, s := new(Reader), &stream{in: bufio.NewReader(in)}
	r.next = func() (header, body []byte, err error) {
		r.next = s.next
		if start, _ := s.in.Peek(8); bytes.HasPrefix(start, []byte(fileMagic)) {
			_, _ = s.in.Discard(len(start))
			r.next = (&pipedFile{stream: s, decoder: &r.decoder}).next
		}
		return r.next()
	}
	return r
}

// Read returns the next validated batch, or [io.EOF]. Each stream has its own schema;
// one without batches gives a batch of no rows, so that its schema is seen.
// A batch owns its memory, which is the collector's: releasing it is optional.
func (r *Reader) Read() (arrow.RecordBatch, error) {
	for {
		header, body, err := r.next()
		if errors.Is(err, io.EOF) && r.decoder.Schema() == nil {
			return nil, malformed("there is no schema: the input is empty, or no Arrow stream or file")
		}
		if errors.Is(err, io.EOF) && r.unseen != nil {
			return r.showUnseen(nil), nil
		}
		if err != nil {
			return nil, err
		}
		before := r.decoder.Schema()
		batch, err := r.decoder.Decode(header, body)
		if batch != nil || err != nil {
			r.unseen = nil
			return batch, err
		}
		if schema := r.decoder.Schema(); schema != before {
			if r.unseen != nil {
				return r.showUnseen(schema), nil
			}
			r.unseen = schema
		}
	}
}

func (r *Reader) showUnseen(next *arrow.Schema) arrow.RecordBatch {
	batch := EmptyBatch(r.unseen)
	r.unseen = next
	return batch
}

// stream cuts consecutive messages out of a byte stream.
type stream struct {
	in     *bufio.Reader
	proven int // the size of the largest piece that has really arrived
}

func (s *stream) next() (header, body []byte, err error) {
	for header == nil && err == nil {
		if _, err = s.in.Peek(1); err == nil {
			header, body, err = s.message()
		}
	}
	return header, body, err
}

// message reads one framed message. The mark that ends a stream gives no header.
func (s *stream) message() (header, body []byte, err error) {
	prefix, err := s.read(4)
	if err == nil && le.Uint32(prefix) == continuation {
		prefix, err = s.read(4)
	}
	if err != nil || le.Uint32(prefix) == 0 {
		return nil, nil, err
	}
	if le.Uint32(prefix) > limits.ArrowHeaderBytes {
		return nil, nil, malformed("this is no Arrow stream or file: a message header would have %d bytes", le.Uint32(prefix))
	}
	if header, err = s.read(int(le.Uint32(prefix))); err != nil {
		return nil, nil, err
	}
	message := rootOf(header)
	size := message.int(messageBodyLength, 8, 0)
	if message.err != nil {
		return nil, nil, message.err
	}
	if size < 0 || size > limits.ArrowMessageBytes {
		return nil, nil, fault.Exhausted.Errorf("an Arrow batch of %d bytes is over the limit of %d: write smaller batches", uint64(size), limits.ArrowMessageBytes)
	}
	body, err = s.read(int(size))
	return header, body, err
}

// read returns the next size bytes. Memory grows with what arrives, not with what is claimed.
func (s *stream) read(size int) ([]byte, error) {
	var b []byte
	for len(b) < size {
		grown := aligned(min(size, max(4<<20, 8*s.proven)))
		if _, err := io.ReadFull(s.in, grown[copy(grown, b):]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCutShort
		} else if err != nil {
			return nil, err
		}
		b, s.proven = grown, max(s.proven, len(grown))
	}
	return b, nil
}

var errCutShort = malformed("it is cut short")
