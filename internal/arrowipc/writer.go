package arrowipc

import (
	"bufio"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// Writer writes an IPC stream.
type Writer struct {
	out     *bufio.Writer // keeps its first error
	encoder Encoder
}

// NewWriter starts a stream of batches of the given schema.
func NewWriter(w io.Writer, schema *arrow.Schema, c Compression) *Writer {
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.Write(EncodeSchema(schema))
	return &Writer{out: out, encoder: Encoder{Compression: c}}
}

// Write adds a batch, and is done with it on return.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	for _, m := range w.encoder.Encode(batch) {
		_, _ = w.out.Write(appendFramed(w.out.AvailableBuffer(), m.Header))
		for _, piece := range m.Body {
			_, _ = w.out.Write(piece)
		}
		m.Release()
	}
	return w.out.Flush()
}

// Close ends the stream. It does not close the underlying writer.
func (w *Writer) Close() error {
	_, _ = w.out.Write(appendFramed(nil, nil))
	return w.out.Flush()
}
