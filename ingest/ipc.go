package ingest

import (
	"io"

	"github.com/flightd/flightd/internal/arrowipc"
)

const arrowMagic = "ARROW1"

// readIPC loads an Arrow file, or any number of streams in a row.
func (l *Loader) readIPC(in *input) (err error) {
	r := arrowipc.NewReader(in)
	if in.whole != nil && in.startsWith(arrowMagic) {
		if r, err = arrowipc.NewFileReader(in.readerAt(), in.File.Size); err != nil {
			return in.failure(err)
		}
	}
	for l.pipeline.err() == nil {
		batch, err := r.Read()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			break
		} else if err != nil {
			return in.failure(err)
		}
		if err := l.addFileBatch(in, batch.Schema(), batch); err != nil {
			return err
		}
	}
	return nil
}
