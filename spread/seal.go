package spread

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread/column"
)

const (
	inlineBytes = 12       // a column this small stays in the header
	smallColumn = 2 << 10  // a column this small is compressed together with its neighbours
	packBytes   = 12 << 10 // of small columns in one block
)

// Sealed is an encoded spread.
type Sealed struct {
	Bytes   []byte
	Entry   Entry
	Summary *Summary
	Bounds  Bounds

	file *ioplan.File // that it was read from, if any
}

// Encoder seals spreads, one at a time, in memory that it keeps. The zero value is ready.
type Encoder struct {
	columns column.Encoder
	header  *Header
	rows    int
	weight  int
	blocks  [][]byte // the content of each block of header
	pack    int      // the block that takes small columns, or 0
	stored  map[uint64]Column
	lenders lenders
	memory  arena.Arena
}

// Seal encodes the rows of a tree, which it leaves as they are.
func (e *Encoder) Seal(root *Node, origin Origin) *Sealed {
	defer func() {
		e.memory.Release()
		e.header, e.blocks, e.pack, e.stored, e.lenders = nil, nil, 0, nil, nil
	}()
	root.bindOrigin(origin)
	h := &Header{Origin: origin, blocks: make([]block, 2)}
	h.blocks[summaryBlock].packed = true
	e.header, e.rows, e.stored, e.lenders = h, root.Len, map[uint64]Column{}, lenders{}
	e.blocks, e.weight = make([][]byte, len(h.blocks)), root.Weight()
	h.Root = e.only(root, place{})
	summary := summarize(root, origin)
	h.inline, e.blocks[summaryBlock] = e.blocks[inlineBlock], summary.appendTree(nil)
	summary.declare(origin)

	e.columns.Thorough = e.thorough(0)
	blockBytes := e.packBlocks()
	header := e.encodeHeader()
	data := append(make([]byte, 0, len(header)+blockBytes), header...)
	for _, content := range e.blocks[summaryBlock:] {
		data = appendChecksum(append(data, content...), len(data))
	}
	entry := Entry{Size: int64(len(data)), HeaderSize: int64(len(header)), Rows: int64(root.Len), Weight: h.Weight}
	return &Sealed{Bytes: data, Entry: entry, Summary: summary, Bounds: h.bounds()}
}

// packBlocks compresses the blocks that are packs, and returns the stored size of all.
func (e *Encoder) packBlocks() (total int) {
	out := &e.columns
	for i := summaryBlock; i < len(e.blocks); i++ {
		b := &e.header.blocks[i]
		if b.plainSize = len(e.blocks[i]); b.packed {
			out.Out = out.Out[:0]
			compress(out, e.blocks[i])
			e.blocks[i] = append(e.blocks[i][:0], out.Out...)
		}
		b.size = int64(len(e.blocks[i]) + sumSize)
		total += int(b.size)
	}
	return total
}

func (e *Encoder) encodeHeader() []byte {
	out, body := &e.columns, e.header.appendBody(nil)
	out.Out = column.AppendInt(append(append(out.Out[:0], spreadMagic...), Version, 0, 0, 0, 0), len(body))
	compress(out, body)
	binary.LittleEndian.PutUint32(out.Out[leadSize-4:], uint32(len(out.Out)+sumSize))
	return appendChecksum(out.Out, 0)
}

// column stores what encode writes, which is expected to be about size bytes before compression.
func (e *Encoder) column(size int, encode func(*column.Encoder)) Column {
	out := &e.columns
	out.Out, out.Used, out.Uncompressed, out.Thorough = out.Out[:0], 0, size <= smallColumn, e.thorough(size)
	encode(out)
	data := out.Out
	hash := xxh3.Hash(data)
	col, repeat := e.stored[hash]
	if !repeat || !bytes.Equal(data, e.blocks[col.block][col.offset:][:col.size]) {
		col = e.store(data, out.Uncompressed || len(data) < smallColumn/8)
		if len(data) > 8*inlineBytes { // a smaller repeat costs less than the read of another block
			e.stored[hash] = col
		}
	}
	col.Encodings = out.Used
	return col
}

// thorough reports whether so many bytes are worth the slower compressor: they add little to
// the time that JSON takes to parse, and the spread is large enough to pay for its tables.
func (e *Encoder) thorough(size int) bool {
	return e.header.Origin.Format == JSON && 4*size < e.weight && e.weight >= FullWeight/4
}

// store copies a column into a block.
func (e *Encoder) store(data []byte, small bool) Column {
	var target int
	switch {
	case len(data) <= inlineBytes:
		target = inlineBlock
	case !small:
		target = e.addBlock(len(data), false)
	case e.pack == 0 || len(e.blocks[e.pack])+len(data) > packBytes:
		e.pack = e.addBlock(packBytes, true)
		fallthrough
	default:
		target = e.pack
	}
	col := Column{block: target, offset: len(e.blocks[target]), size: len(data)}
	e.blocks[target] = append(e.blocks[target], data...)
	return col
}

func (e *Encoder) addBlock(capacity int, packed bool) int {
	e.header.blocks = append(e.header.blocks, block{packed: packed})
	e.blocks = append(e.blocks, arena.Make[byte](&e.memory, capacity)[:0])
	return len(e.blocks) - 1
}
