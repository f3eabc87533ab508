package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/store"
)

// Upload sends files for the server to load as one commit. It is used as [ingest.Loader] is.
type Upload struct {
	put          *put
	options      ingest.Options
	report       ingest.Report
	bytes, total atomic.Int64
	err          error // the first failure, after which nothing can be committed
}

var piecesSchema = arrow.NewSchema([]arrow.Field{{Name: "piece", Type: arrow.BinaryTypes.Binary}}, nil)

// Load starts an upload, which must be closed.
func (c *Client) Load(ctx context.Context, dataset string, w store.WriteOptions, o ingest.Options) (*Upload, error) {
	p, err := c.startPut(ctx, wire.Write{Dataset: dataset, WriteOptions: w, Options: o, Files: true, ReturnBadRows: o.BadRows != nil}, piecesSchema)
	if err != nil {
		return nil, err
	}
	return &Upload{put: p, options: o}, nil
}

// Paths sends files and folders, opening one file at a time. The path - is standard input.
func (u *Upload) Paths(paths ...string) error {
	files, notes, err := ingest.Find(paths, u.options)
	u.report.Notes, u.err = append(u.report.Notes, notes...), cmp.Or(u.err, err)
	for _, file := range files {
		u.total.Add(file.Size)
	}
	for i := 0; i < len(files) && u.err == nil; i++ {
		u.err = u.open(files[i])
	}
	return u.err
}

func (u *Upload) open(file ingest.File) error {
	if file.Path == "-" {
		return u.send(file, os.Stdin)
	}
	f, err := os.Open(file.Path)
	if err != nil {
		return fault.Invalid.Errorf("cannot read %s: %w", file.Path, errors.Unwrap(err))
	}
	defer f.Close()
	return u.send(file, f)
}

// Read sends a file of any format from r.
func (u *Upload) Read(file ingest.File, r io.Reader) error {
	if u.total.Add(file.Size); u.err == nil {
		u.err = u.send(file, r)
	}
	return u.err
}

func (u *Upload) send(file ingest.File, r io.Reader) error {
	u.report.Files++
	if err := u.put.sendMetadata(wire.Marshal(wire.FileStart{File: &file})); err != nil {
		return err
	}
	for {
		piece := pieces.Get().(*[pieceBytes]byte)
		n, readErr := fill(r, piece[:])
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return cmp.Or(fault.KindOf(readErr), fault.Invalid).Errorf("cannot read %s: %w", file.Path, readErr)
		}
		u.bytes.Add(int64(n))
		batch := pieceBatch(piece[:n])
		err := u.put.sendBatch(batch)
		if batch.Release(); err != nil || readErr != nil {
			return err
		}
	}
}

// fill is [io.ReadFull], except that it keeps the end of r apart from a reader that reports being cut short.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var read int
		read, err = r.Read(p[n:])
		n += read
	}
	return n, err
}

// Progress may be called from any goroutine. Only the server knows the rows so far.
func (u *Upload) Progress() ingest.Progress {
	p := ingest.Progress{Bytes: u.bytes.Load(), Total: u.total.Load()}
	if p.Bytes > p.Total {
		p.Total = 0
	}
	return p
}

// Commit returns once the rows are durable.
func (u *Upload) Commit() (store.WriteResult, ingest.Report, error) {
	if u.err != nil {
		return store.WriteResult{}, ingest.Report{}, u.err
	}
	result, err := u.put.commit()
	report := u.report
	report.Rows, report.BadRows, report.Bytes = result.Rows, result.BadRowCount, u.bytes.Load()
	report.Notes = append(report.Notes, result.Notes...)
	result.Bytes = result.StoredBytes
	return result.WriteResult, report, err
}

// Close abandons the upload, unless it was committed.
func (u *Upload) Close() { u.put.abort() }

const pieceBytes = 1 << 20

var pieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// recycler returns a piece to the pool once gRPC has written it.
type recycler struct{ memory.Allocator }

func (recycler) Free(piece []byte) { pieces.Put((*[pieceBytes]byte)(piece[:pieceBytes])) }

func pieceBatch(piece []byte) arrow.RecordBatch {
	values := memory.NewBufferWithAllocator(piece, recycler{})
	defer values.Release()
	offsets := memory.NewBufferBytes(arrow.GetBytes([]int32{0, int32(len(piece))}))
	data := array.NewData(arrow.BinaryTypes.Binary, 1, []*memory.Buffer{nil, offsets, values}, nil, 0, 0)
	defer data.Release()
	column := array.NewBinaryData(data)
	defer column.Release()
	return array.NewRecordBatch(piecesSchema, []arrow.Array{column}, 1)
}
