package ingest

import (
	"bytes"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread"
)

// padding is the room kept after a block's text, so that parsers may load whole words.
const padding = 64

// foresightBytes is the least text from which the size of its columns is guessed.
const foresightBytes = 64 << 10

// buffers has only large ones, so that a small upload does not tie one up.
var buffers arena.Stock[[]byte]

// block is a job of text: whole rows, of one file or of several small ones.
type block struct {
	holding
	buf     []byte
	pieces  []piece
	origin  spread.Origin
	weight  float64 // what a byte of the text comes to in columns
	columns int     // at least as many as its files' headers name together
	tight   bool    // the budget refused it more
}

// textFile is what workers need to know of a file.
type textFile struct {
	name    string
	added   fileColumns
	lineEnd byte
	inArray bool    // JSON rows have commas between them
	layout  *layout // of delimited text
}

// piece is a run of whole rows of one file.
type piece struct {
	file       *textFile
	start, end int    // in the block's buffer, which may move while it is filled
	text       []byte // the same, once the job runs
	line       int    // of text[counted]
	counted    int
	last       bool // of its file
}

// lineAt returns the line of an offset in p.text. Offsets must come in order.
func (p *piece) lineAt(offset int) int {
	p.line += bytes.Count(p.text[p.counted:offset], []byte{p.file.lineEnd})
	p.counted = offset
	return p.line
}

func (p *piece) errorAt(offset int, format string, args ...any) error {
	return lineError(p.file.name, p.lineAt(offset), format, args...)
}

// reserve makes room for size bytes of text.
func (b *block) reserve(size int) {
	if size+padding <= cap(b.buf) {
		return
	}
	var grown []byte
	if size > readBytes {
		grown, _ = buffers.Take(func(buf []byte) bool { return size+padding <= cap(buf) })
	}
	if size+padding > cap(grown) {
		room := max(size+size/16, min(2*cap(b.buf), spread.FullWeight)) // the next block may be a little larger
		grown = make([]byte, 0, room+padding)
	}
	b.buf = append(grown[:0], b.buf...)
}

func (b *block) memory() int64 { return int64(float64(len(b.buf)) * (1 + 2*b.weight)) }

func (b *block) run(w *workspace, t *turn) error {
	read := w.readDelimited
	if b.origin.Format == spread.JSON {
		read = w.readJSON
	}
	w.origin, w.unforeseen = b.origin, len(b.buf)
	w.resetText()
	for i := range b.pieces {
		p := &b.pieces[i]
		p.text = b.buf[p.start:p.end]
		if err := read(p, t); err != nil {
			return err
		}
	}
	b.release() // the reader can fill it again while the spread is encoded
	w.sealText(t)
	return nil
}

func (w *workspace) resetText() {
	if w.origin.Format == spread.JSON {
		w.shredder.Reset()
	} else {
		w.root.Reset()
	}
}

// sealText seals the rows so far. Delimited text with a header and no rows is sealed too.
func (w *workspace) sealText(t *turn) {
	if root := w.shredder.Root(); w.origin.Format == spread.JSON && root.Len > 0 {
		t.sealed = append(t.sealed, w.encoder.Seal(root, w.origin))
	} else if w.origin.Format == spread.Text && len(w.root.Children) > 0 {
		sealed := w.encoder.Seal(&w.root, w.origin)
		t.sealed = append(t.sealed, sealed)
		t.findings.addCells(&w.root, sealed.Summary)
	}
}

// foresee sizes the columns for the whole block, once enough of it has been read to go by.
func (w *workspace) foresee(root *spread.Node, read int) {
	if w.unforeseen > 0 && read >= max(w.unforeseen/32, foresightBytes) {
		root.Reserve(min(w.unforeseen/read, 2*spread.FullWeight/(root.Weight()+1)))
		w.unforeseen = 0
	}
}

// spill ends a spread in the middle of a block whose rows have outgrown their
// text, as missing cells and file columns let them do without bound.
func (w *workspace) spill(t *turn) error {
	w.sealText(t)
	w.resetText()
	return t.pipeline.err()
}

func (b *block) release() {
	b.unhold()
	if readBytes < cap(b.buf) && cap(b.buf) <= 2*spread.FullWeight { // not one that grew for a giant row
		buffers.Put(b.buf)
	}
	b.buf, b.pieces = nil, nil
}
