package spread

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/spread/column"
)

// Version is the version of the format that this package reads and writes.
const Version = 1

const (
	spreadMagic = "SPRD"
	leadSize    = len(spreadMagic) + 1 + 4 // magic, version and the header's size
	sumSize     = 4

	// Block 0 lies inside the header, and holds columns too small to be worth a read.
	inlineBlock  = 0
	summaryBlock = 1

	maxExpansion = 1 << 12 // of a compressed header, summary or pack; more is left uncompressed
)

var errChecksum = errors.New("checksum mismatch")

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// appendChecksum appends the checksum of dst[from:].
func appendChecksum(dst []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(dst, checksum(dst[from:]))
}

// checked returns data without the checksum that ends it.
func checked(data []byte) ([]byte, error) {
	end := len(data) - sumSize
	if end < 0 || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errChecksum
	}
	return data[:end], nil
}

// damaged is the one error for stored bytes that are not as they were written.
func damaged(file, part string, offset int64, cause error) error {
	return fault.Corrupt.Errorf("%s is damaged: %s at offset %d: %w", file, part, offset, cause)
}

func checkVersion(version byte) error {
	if version != Version {
		return fault.Unsupported.Errorf("it has format version %d, and this flightd reads version %d: upgrade flightd", version, Version)
	}
	return nil
}

// Header describes a spread. It does not change, so scans can share it.
type Header struct {
	Origin Origin
	Root   *Outline
	// Weight is about how many bytes the spread takes when decoded.
	Weight int64

	blocks []block
	inline []byte
	values int64 // in all nodes
	size   int   // when parsed, roughly
}

// block is a unit of reading. Its stored bytes end with their checksum.
type block struct {
	offset, size int64 // from the end of the header
	plainSize    int
	packed       bool // whether its bytes are a stream, to be expanded
}

// Zone returns the rows of zone i of count.
func (h *Header) Zone(i, count int) Span { return zone(h.Root.Len, i, count) }

func zone(rows, i, count int) Span { return Span{Lo: rows * i / count, Hi: rows * (i + 1) / count} }

// StoredSize returns a column's share of the stored bytes.
func (h *Header) StoredSize(c Column) int64 {
	switch b := h.blocks[c.block]; {
	case c.shared:
		return 0
	case c.block == inlineBlock:
		return int64(c.size)
	default:
		return b.size * int64(c.size) / int64(max(b.plainSize, 1))
	}
}

// appendBody appends the header before it is compressed.
func (h *Header) appendBody(dst []byte) []byte {
	dst = append(column.AppendInt(dst, h.Weight), byte(h.Origin.Format))
	switch h.Origin.Format {
	case Text:
		dst = column.AppendBytes(column.AppendBytes(dst, h.Origin.Dialect.Decimal), h.Origin.Dialect.DateOrder)
	case Arrow:
		dst = column.AppendBytes(dst, arrowipc.EncodeSchema(h.Origin.Schema))
	}
	dst = column.AppendInt(column.AppendBytes(dst, h.inline), len(h.blocks)-1)
	for _, b := range h.blocks[1:] {
		dst = column.AppendInt(dst, b.size)
		if b.packed {
			dst = column.AppendInt(dst, b.plainSize)
		} else {
			dst = append(dst, 0)
		}
	}
	return h.Root.appendTo(dst, make([]int, len(h.blocks)))
}

// parseHeader parses the header of a spread whose blocks take so many bytes.
func parseHeader(data []byte, blockBytes int64) (*Header, error) {
	data, err := checked(data)
	if err != nil {
		return nil, err
	}
	c := column.Cursor{Rest: data}
	if !c.Require(string(c.Take(len(spreadMagic))) == spreadMagic) {
		return nil, c.Err
	}
	if err := checkVersion(c.Byte()); err != nil {
		return nil, err
	}
	c.Take(4)
	c = column.Cursor{Rest: expand(&c), Err: c.End()}
	h := &Header{size: 12 * len(c.Rest), Weight: int64(c.Int(1 << 40))}
	if err := h.readOrigin(&c); err != nil {
		return nil, err
	}
	h.inline = c.Bytes()
	h.blocks = make([]block, 1+c.Count())
	h.blocks[inlineBlock].plainSize = len(h.inline)
	var end int64
	for i := range h.blocks[1:] {
		size := c.Int(int(blockBytes - end))
		b := block{offset: end, size: int64(size), plainSize: c.Int(size * maxExpansion)}
		if b.packed = b.plainSize > 0; !b.packed {
			b.plainSize = size - sumSize
		}
		h.blocks[1+i], end = b, end+b.size
	}
	c.Require(end == blockBytes && len(h.blocks) > summaryBlock)
	h.Root = h.readOutline(&c, make([]int, len(h.blocks)), 0)
	c.Require(h.Root.Len == int(h.Root.Counts[Object]))
	return h, c.End()
}

func (h *Header) readOrigin(c *column.Cursor) (err error) {
	h.Origin.Format = Format(c.Int(int(Arrow)))
	switch h.Origin.Format {
	case Text:
		h.Origin.Dialect.Decimal, h.Origin.Dialect.DateOrder = string(c.Bytes()), string(c.Bytes())
	case Arrow:
		h.Origin.Schema, err = arrowipc.DecodeSchema(c.Bytes())
	}
	return err
}

// compress appends data to e.Out as a stream that will be accepted by a reader.
func compress(e *column.Encoder, data []byte) {
	start := len(e.Out)
	e.Uncompressed = len(data) < 256 // small puts should not wait for a compressor
	if e.Stream(data); (len(e.Out)-start)*maxExpansion < len(data) {
		e.Out = column.AppendPlainStream(e.Out[:start], data)
	}
}

// expand reads a size and a stream of that size.
func expand(c *column.Cursor) []byte {
	data := make([]byte, c.Int(len(c.Rest)*maxExpansion))
	new(column.Decoder).Stream(c, data)
	return data
}
