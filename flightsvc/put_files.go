package flightsvc

import (
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/ingest"
)

// loadFiles loads an upload whose one column holds consecutive pieces of files.
func loadFiles(in *upload, loader *ingest.Loader, explicit bool) error {
	r := &pieces{in: in, explicit: explicit}
	// The first file needs no announcement.
	if err := r.fill(); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if r.announced == nil {
		r.announced = new(ingest.File)
	}
	for r.announced != nil {
		file := *r.announced
		r.announced = nil
		file.Size = max(file.Size, 0)
		if err := loader.Read(file, r); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, r); err != nil { // what the format had no use for
			return err
		}
	}
	return nil
}

// pieces reads the bytes of the current file.
type pieces struct {
	in        *upload
	explicit  bool
	piece     []byte
	column    arrow.Array // holds further pieces, from row on
	row       int
	announced *ingest.File // the next file, once the current one has ended
	err       error
}

func (r *pieces) Read(p []byte) (int, error) {
	if err := r.fill(); err != nil {
		return 0, err
	}
	n := copy(p, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}

// fill finds a piece that is not empty, or returns [io.EOF] at the end of the file.
func (r *pieces) fill() error {
	for {
		switch {
		case r.announced != nil:
			return io.EOF
		case len(r.piece) > 0 || r.err != nil:
			return r.err
		case r.column != nil && r.row < r.column.Len():
			r.piece = pieceAt(r.column, r.row)
			r.row++
		default:
			r.err = r.receive()
		}
	}
}

func (r *pieces) receive() error {
	r.column, r.row = nil, 0
	m, err := r.in.next()
	if errors.Is(err, io.EOF) && r.explicit && !r.in.confirmed {
		return errUnconfirmed // and not a complaint about a row that was cut short
	} else if err != nil {
		return err
	}
	if s := m.schema; s != nil && (s.NumFields() != 1 || !holdsBytes(s.Field(0).Type.ID())) {
		return fault.Invalid.Errorf("a put of files takes one binary column of their consecutive pieces; for Arrow batches, leave format and files out")
	}
	if m.batch != nil {
		if r.column = m.batch.Column(0); r.column.NullN() > 0 {
			return fault.Invalid.Errorf("a piece of a file is null")
		}
	}
	if bytes.HasPrefix(m.metadata, []byte("{")) {
		start, err := wire.Parse[wire.FileStart]("the app metadata that starts a file", m.metadata)
		r.announced = start.File
		return err
	}
	return nil
}

func holdsBytes(id arrow.Type) bool {
	return arrow.IsBaseBinary(id) || id == arrow.BINARY_VIEW || id == arrow.STRING_VIEW
}

func pieceAt(column arrow.Array, row int) []byte {
	if piece, ok := binaryAt(column, row); ok {
		return piece
	}
	return []byte(column.(array.StringLike).Value(row))
}
