package column

import (
	"bytes"
	"math"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

const (
	minCompressed = 48      // a shorter stream cannot pay for a table
	trialBytes    = 2 << 10 // of a long stream, tried with zstd before all of it is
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
	trial := data
	if len(data) > 2*trialBytes {
		trial = data[len(data)/2:][:trialBytes]
	}
	entropy := entropyBytes(trial)
	packed, encoding := e.deflate(trial), zstandard
	switch repeats := len(packed) < entropy; {
	case !repeats && entropy > len(trial)-len(trial)/32:
		return false
	case !repeats && len(data) <= huff0.BlockSizeMax:
		e.huffman.Reuse = huff0.ReusePolicyNone
		coded, _, err := huff0.Compress4X(data, &e.huffman)
		if err != nil {
			return false
		}
		packed, encoding = coded, huffman
	case len(trial) < len(data):
		packed = e.deflate(data)
	}
	if len(packed)+2 >= len(data) {
		return false
	}
	e.begin(encoding)
	e.Out = AppendBytes(e.Out, packed)
	return true
}

// deflate returns data as a zstd frame, valid until the next call.
func (e *Encoder) deflate(data []byte) []byte {
	if e.zstd == nil {
		e.zstd, _ = zstd.NewWriter(nil, // fixed, valid options
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<19), zstd.WithAllLitEntropyCompression(true))
	}
	e.packed = e.zstd.EncodeAll(data, e.packed[:0])
	return e.packed
}

// entropyBytes estimates the size of data under a Huffman code, with its table.
func entropyBytes(data []byte) int {
	var counts [256]int32
	for _, b := range data {
		counts[b]++
	}
	total, bits := float64(len(data)), 0.0
	for _, count := range counts {
		if count > 0 {
			bits += float64(count)*max(math.Log2(total/float64(count)), 1) + 3
		}
	}
	return int(bits/8) + 24
}

// Stream fills out from what [Encoder.Stream] wrote.
func (d *Decoder) Stream(c *Cursor, out []byte) {
	out = out[:len(out):len(out)]
	switch Encoding(c.Byte()) {
	case plain:
		copy(out, c.Take(len(out)))
	case constant:
		fill(out, c.Byte())
	case huffman:
		table, coded, err := huff0.ReadTable(c.Bytes(), d.huffman)
		if d.huffman = table; c.Require(err == nil) {
			got, err := table.Decoder().Decompress4X(out[:0], coded)
			c.Require(err == nil && len(got) == len(out))
		}
	case zstandard:
		got, err := zstdDecoder().DecodeAll(c.Bytes(), out[:0])
		c.Require(err == nil && len(got) == len(out))
	default:
		c.Require(false)
	}
}

func fill[T any](s []T, value T) {
	if len(s) <= 16 {
		for i := range s {
			s[i] = value
		}
		return
	}
	s[0] = value
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
