package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// input is an open file.
type input struct {
	File
	*bufio.Reader             // its content, unpacked
	whole         io.ReaderAt // the same for random access, where the source has it
	added         fileColumns
	source        *meter
}

// meter counts the bytes that a load has read, and remembers a failure to read.
type meter struct {
	io.Reader
	loader *Loader
	err    error

	mu   sync.Mutex // as Parquet columns are read at once
	left int64      // of a file's size, what is not yet counted
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.Reader.Read(p)
	m.left -= int64(n)
	m.loader.bytes.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

// readFile unpacks a file and passes it to the reader of its format.
func (l *Loader) readFile(file File, r io.Reader) error {
	in := &input{File: file, source: &meter{Reader: r, loader: l, left: file.Size}}
	in.Reader = bufio.NewReader(in.source)
	if l.settings.FileColumns {
		in.added = file.columns()
	}
	switch {
	case in.startsWith("\x1f\x8b"):
		unpacked, err := gzip.NewReader(in.Reader)
		if err != nil {
			return in.failure(err)
		}
		in.Reader = bufio.NewReader(unpacked)
	case in.startsWith("\x28\xb5\x2f\xfd"), in.startsWith("\x50\x2a\x4d\x18"):
		unpacked, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.ZstdWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return in.failure(err)
		}
		defer unpacked.Close()
		in.Reader = bufio.NewReader(unpacked)
	case file.Size > 0:
		in.whole, _ = r.(io.ReaderAt)
	}
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return in.failure(err)
	} else if err != nil {
		l.note(in, "it is empty")
	}

	format := cmp.Or(l.settings.format, formatOf(file.Path))
	switch {
	case format == parquetFormat, format == unknownFormat && in.startsWith("PAR1"):
		return l.readParquet(in)
	case format == arrowFormat, format == unknownFormat && (in.startsWith(arrowMagic) || in.startsWith("\xff\xff\xff\xff")):
		return l.readIPC(in)
	}
	l.decodeText(in)
	switch {
	case format == jsonFormat, format == unknownFormat && in.looksLikeJSON():
		return l.readJSON(in)
	case format != unknownFormat || l.settings.syntax.delimiter != 0:
		return l.readDelimited(in, format.delimiter())
	}
	return fault.Invalid.Errorf("cannot tell the format of %s: give --format (%s)", in.name(), formatNames)
}

func (in *input) startsWith(prefix string) bool {
	head, _ := in.Peek(len(prefix)) // a failure comes back at the next read
	return string(head) == prefix
}

func (in *input) looksLikeJSON() bool {
	head, _ := in.Peek(512)
	head = bytes.TrimSpace(head)
	return len(head) == 0 || head[0] == '{' || head[0] == '['
}

// failure explains an error in reading: the source's own if it failed, or else one in the content.
func (in *input) failure(err error) error {
	if in.source.err != nil {
		return openError(in.source.err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Invalid.Errorf("%s is cut short: %w", in.name(), err)
	}
	return cmp.Or(fault.KindOf(err), fault.Invalid).Errorf("%s: %w", in.name(), err)
}

// readerAt returns in.whole, with its reads counted as progress.
func (in *input) readerAt() io.ReaderAt { return meteredAt{in} }

type meteredAt struct{ in *input }

func (m meteredAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.in.whole.ReadAt(p, offset)
	source := m.in.source
	source.mu.Lock()
	defer source.mu.Unlock()
	fresh := max(min(int64(n), source.left), 0) // some bytes are read twice
	source.left -= fresh
	source.loader.bytes.Add(fresh)
	return n, err
}
