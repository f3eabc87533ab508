package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"

	"github.com/flightd/flightd/internal/kernel"
)

const (
	minCompressed = 48      // a shorter stream cannot pay for a table
	sampleBytes   = 2 << 10 // of a stream, from which its entropy is estimated
	probeBits     = 13
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)) // fixed, valid options
	return d
})

// Stream appends bytes whose number the reader will know, compressed if that pays.
//
// Huffman coding alone is several times as fast as zstd, and smaller on bytes that are
// skewed but do not repeat: small numbers, hex, base64.
func (e *Encoder) Stream(data []byte) {
	switch {
	case len(data) > 1 && bytes.Equal(data[1:], data[:len(data)-1]):
		e.Out = append(e.Out, byte(constant), data[0])
		return
	case e.Uncompressed || len(data) < minCompressed:
	case e.compress(data):
		return
	}
	e.Out = AppendPlainStream(e.Out, data)
}

// AppendPlainStream appends data as a stream that is not compressed.
func AppendPlainStream(dst, data []byte) []byte { return append(append(dst, byte(plain)), data...) }

func (e *Encoder) compress(data []byte) bool {
	bits, table := entropy(data[len(data)-min(len(data), sampleBytes):])
	coded := int(bits*float64(len(data))/8) + table
	if len(data) <= sampleBytes || e.repeats(data, bits) {
		if packed := e.deflate(data); len(packed) < min(coded, len(data)-2) {
			e.begin(zstandard)
			e.Out = AppendBytes(e.Out, packed)
			return true
		}
	}
	if coded > len(data)-len(data)/64 {
		return false
	}
	start := len(e.Out)
	e.Out = append(e.Out, byte(huffman))
	for block := range slices.Chunk(data, huffmanBlock(len(data))) {
		e.huffman.Reuse = huff0.ReusePolicyNone
		packed, _, err := huff0.Compress4X(block, &e.huffman)
		if err != nil {
			e.Out = e.Out[:start]
			return false
		}
		e.Out = AppendBytes(e.Out, packed)
	}
	e.Used |= 1 << huffman
	return true
}

// huffmanBlock returns the size of the equal blocks in which so many bytes are coded.
func huffmanBlock(size int) int {
	blocks := size/huff0.BlockSizeMax + 1
	return size/blocks + 1
}

// repeats reports whether a good part of data repeats earlier bytes, in stretches too long
// to be chance at so many bits a byte. It notes every eighth stretch, and looks up a few others.
func (e *Encoder) repeats(data []byte, bits float64) bool {
	const stride, rounds, probes = 8, 16, 64
	words := min(int(4/bits)+1, 4)
	hash := func(at int) uint64 {
		var h uint64
		for w := range words {
			h = (h ^ binary.LittleEndian.Uint64(data[at+8*w:])) * 0x9e3779b97f4a7c15
			h ^= h >> 29
		}
		return h
	}
	data = data[len(data)-min(len(data), stride<<probeBits):]
	clear(e.seen[:])
	found, segment := 0, (len(data)-probes-8*words)/rounds&^(stride-1)
	for end := segment; end <= rounds*segment; end += segment {
		for at := end - segment; at < end; at += stride {
			h := hash(at)
			e.seen[h>>(64-probeBits)] = uint32(h) | 1
		}
		for at := end; at < end+probes; at++ {
			if h := hash(at); e.seen[h>>(64-probeBits)] == uint32(h)|1 {
				found++
			}
		}
	}
	return found*stride > rounds*probes/24
}

// deflate returns data as a zstd frame, valid until the next call.
func (e *Encoder) deflate(data []byte) []byte {
	level := zstd.SpeedFastest
	if e.Thorough {
		level = zstd.SpeedDefault
	}
	if e.zstd[level] == nil {
		e.zstd[level], _ = zstd.NewWriter(nil, // fixed, valid options
			zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(pageBytes), zstd.WithAllLitEntropyCompression(true))
	}
	e.packed = e.zstd[level].EncodeAll(data, Room(e.packed[:0], len(data)/2))
	return e.packed
}

// entropy estimates the bits a byte of a Huffman code for data, and the bytes of its table.
func entropy(data []byte) (bits float64, table int) {
	var counts [256]int32
	for _, b := range data {
		counts[b]++
	}
	total, symbols := float64(len(data)), 0
	for _, count := range counts {
		if count > 0 {
			bits += float64(count) * max(log2(total/float64(count)), 1)
			symbols++
		}
	}
	return bits / total, 24 + symbols*3/8
}

// log2 is right to a hundredth, which is enough for an estimate, and quick.
func log2(x float64) float64 {
	bits := math.Float64bits(x)
	fraction := float64(bits&(1<<52-1)) / (1 << 52)
	return float64(int(bits>>52)-1023) + fraction + 0.346*fraction*(1-fraction)
}

// Stream fills out from what [Encoder.Stream] wrote. It is quicker if it may overwrite
// [kernel.Slack] bytes past that, and does so if out has the capacity.
func (d *Decoder) Stream(c *Cursor, out []byte) {
	out = out[:len(out):min(cap(out), len(out)+kernel.Slack)]
	switch Encoding(c.Byte()) {
	case plain:
		copy(out, c.Take(len(out)))
	case constant:
		kernel.Fill(out, c.Byte())
	case huffman:
		for block := range slices.Chunk(out, huffmanBlock(len(out))) {
			table, coded, err := huff0.ReadTable(c.Bytes(), d.huffman)
			if d.huffman = table; c.Require(err == nil) {
				got, err := table.Decoder().Decompress4X(block[:0], coded)
				c.Require(err == nil && len(got) == len(block))
			}
		}
	case zstandard:
		got, err := zstdDecoder().DecodeAll(c.Bytes(), out[:0])
		c.Require(err == nil && len(got) == len(out))
	default:
		c.Require(false)
	}
}
