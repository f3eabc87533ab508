package ingest

import (
	"bytes"
	"errors"
	"io"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

const (
	readBytes = 1 << 20 // read, and taken from the budget, at a time
	firstRead = 8 << 10 // of a file of unknown size, which may be tiny
	maxPieces = 1 << 16 // in a block
	minShare  = 32      // a job is worth a core from this fraction of a full spread
)

// errRowSize is for the format's reader to explain.
var errRowSize = errors.New("row too large")

// feed reads a file of text straight into the loader's block, and hands it on in pieces.
type feed struct {
	*Loader
	in     *input
	file   *textFile
	origin spread.Origin
	weight float64 // see block
	start  int     // in the block, of the text that is neither taken nor skipped
	line   int     // of start
	eof    bool
}

func (l *Loader) newFeed(in *input, format spread.Format) (*feed, error) {
	f := &feed{
		Loader: l, in: in, origin: spread.Origin{Format: format}, weight: 1, line: 1,
		file: &textFile{name: in.name(), added: in.added, lineEnd: '\n'},
	}
	if l.block == nil || l.block.origin.Format != format {
		if err := l.flush(); err != nil {
			return nil, err
		}
		l.block = &block{origin: f.origin, weight: f.weight}
	}
	f.start = len(l.block.buf)
	if size, _ := f.blockSize(); f.start >= size || l.block.tight {
		return f, f.nextBlock()
	}
	return f, l.pipeline.err()
}

// text returns what has been read and not yet taken or skipped.
func (f *feed) text() []byte { return f.block.buf[f.start:] }

// skip passes over the first n bytes of the text.
func (f *feed) skip(n int) {
	f.line += bytes.Count(f.text()[:n], []byte{f.file.lineEnd})
	f.start += n
}

// take makes a piece of the first n bytes of the text.
func (f *feed) take(n int) {
	f.block.pieces = append(f.block.pieces, piece{
		file: f.file, start: f.start, end: f.start + n, line: f.line, last: f.eof && n == len(f.text()),
	})
	f.skip(n)
}

// cutter returns the length of the whole rows that start text, and whether they are the last.
// With an error, it also returns the rows before it.
type cutter func(text []byte, eof bool) (n int, last bool, err error)

// rows takes rows until cut finds the last.
func (f *feed) rows(cut cutter) error {
	if len(f.block.pieces) >= maxPieces {
		if err := f.nextBlock(); err != nil {
			return err
		}
	}
	for err := f.fill(0); ; err = f.more() {
		if err != nil {
			return err
		}
		n, last, err := cut(f.text(), f.eof)
		if n > 0 {
			f.take(n)
		}
		if last || err != nil {
			return err
		}
	}
}

// more lengthens the text, in a new block if this one has rows. The text at least doubles,
// so that searching it again from its start takes linear time in all.
func (f *feed) more() error {
	size := len(f.text())
	if size > limits.RowBytes {
		return errRowSize
	}
	if err := f.nextBlock(); err != nil {
		return err
	}
	return f.fill(min(2*size+1, limits.RowBytes+firstRead))
}

// nextBlock starts the job of the pieces so far, and moves the text to a new block.
func (f *feed) nextBlock() error {
	full, text := f.block, f.text()
	f.start = 0
	if len(full.pieces) == 0 {
		full.unhold()
		*full = block{buf: full.buf[:copy(full.buf, text)], origin: f.origin, weight: f.weight}
		return nil
	}
	f.block = &block{origin: f.origin, weight: f.weight}
	f.block.reserve(len(text))
	f.block.buf = append(f.block.buf, text...)
	return f.pipeline.submit(full)
}

// fill reads until the block is full and the text has at least so many bytes, or the file ends.
func (f *feed) fill(least int) error {
	for b := f.block; !f.eof; {
		size, known := f.blockSize()
		needed := f.start + least
		if len(b.buf) >= needed && (len(b.buf) >= size || b.tight) {
			break
		}
		size = max(size, needed)
		switch room := cap(b.buf) - padding; {
		case known:
		case len(b.buf) < room:
			size = min(size, room)
		default: // memory grows with what has come, not with what might
			size = min(size, max(4*int(f.textBytes), firstRead))
		}
		b.reserve(size)
		if err := f.read(min(size-len(b.buf), readBytes)); err != nil {
			return err
		}
	}
	return nil
}

// head reads until the text has so many bytes or the file ends, and no further.
func (f *feed) head(size int) error {
	if f.eof || len(f.text()) >= size {
		return nil
	}
	f.block.reserve(f.start + size)
	return f.read(size - len(f.text()))
}

// read adds up to n bytes to the block, which has room for them.
func (f *feed) read(n int) error {
	b := f.block
	before := len(b.buf)
	for end := before + n; len(b.buf) < end && !f.eof; {
		got, err := f.in.Read(b.buf[len(b.buf):end])
		b.buf = b.buf[:len(b.buf)+got]
		if f.eof = err == io.EOF; err != nil && !f.eof { //nolint:errorlint // a wrapped EOF is a failure
			return f.in.failure(err)
		}
	}
	f.textBytes += int64(len(b.buf) - before)
	b.tight = !b.hold(f.pipeline.ctx, len(b.buf)-before) && len(b.buf) >= readBytes
	return f.pipeline.err()
}

// blockSize returns the size at which the block is full. Where it is known how much
// is left to read, that is shared out so that all workers end together.
func (f *feed) blockSize() (size int, known bool) {
	full := int(float64(f.Loader.weight) / f.block.weight)
	read, total := f.bytes.Load(), f.total.Load()
	if !f.endInSight || f.in.File.Size == 0 || read > total {
		// Blocks start small, so that a short stream too is shared among the workers.
		return min(full, max(full/8, int(f.textBytes-int64(len(f.block.buf)))/2)), false
	}
	left := float64(total-read) + float64(f.in.Buffered())
	if f.in.whole == nil && read > 0 {
		left *= max(1, float64(f.textBytes)/float64(read))
	}
	left += float64(len(f.block.buf))
	jobs := f.pipeline.share(left, float64(full))
	if jobs == 1 {
		return int(left) + firstRead, true // enough to meet the end
	}
	return int(left)/jobs + 1, true
}

// share returns the number of jobs to make of the load's last so many bytes.
func (p *pipeline) share(left, full float64) int {
	jobs := int(left/full/1.05) + 1
	for (p.jobs+jobs)%p.workers() != 0 && left/float64(jobs+1) >= full/minShare {
		jobs++
	}
	return jobs
}

func (f *feed) errorf(format string, args ...any) error {
	return lineError(f.file.name, f.line, format, args...)
}
