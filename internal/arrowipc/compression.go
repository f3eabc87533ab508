package arrowipc

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// Compression is how the buffers of a message are compressed.
type Compression uint8

// The compressions of the Arrow format.
const (
	Uncompressed Compression = iota
	LZ4
	Zstd
)

// CompressionNamed returns the compression called "lz4" or "zstd", and otherwise none.
func CompressionNamed(name string) Compression {
	return map[string]Compression{"lz4": LZ4, "zstd": Zstd}[name]
}

// A compressed buffer starts with its plain size in 8 bytes, or with this if it is stored as it is.
const storedPlain = 1<<64 - 1

// Creating these fails only for bad options.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
		return d
	})
	lz4Writers = sync.Pool{New: func() any {
		w := lz4.NewWriter(nil)
		_ = w.Apply(lz4.BlockSizeOption(lz4.Block256Kb), lz4.ChecksumOption(false))
		return w
	}}
)

// appendCompressed appends a buffer in compressed form, which is at most 8 bytes longer.
func (c Compression) appendCompressed(dst, plain []byte) []byte {
	const worthwhile = 128
	if len(plain) >= worthwhile {
		packed := le.AppendUint64(dst, uint64(len(plain)))
		if c == Zstd {
			packed = zstdEncoder().EncodeAll(plain, packed)
		} else {
			packed = appendLZ4(packed, plain)
		}
		if len(packed)-len(dst) < len(plain) {
			return packed
		}
	}
	return append(le.AppendUint64(dst, storedPlain), plain...)
}

func appendLZ4(dst, plain []byte) []byte {
	w, out := lz4Writers.Get().(*lz4.Writer), bytes.NewBuffer(dst)
	defer lz4Writers.Put(w)
	w.Reset(out)
	_, _ = w.Write(plain) // writing to memory cannot fail
	_ = w.Close()
	return out.Bytes()
}

// inflater decompresses buffers without believing the sizes that they claim.
type inflater struct{ lz4 *lz4.Reader }

// inflateAll replaces each buffer by its plain form, and returns the bytes allocated.
// A buffer that is listed several times is decompressed once.
func (z *inflater) inflateAll(buffers [][]byte, c Compression, reserve func(int64) error) (total int64, err error) {
	plain := map[*byte][]byte{}
	for _, b := range buffers {
		if len(b) == 0 {
			continue
		}
		if len(b) < 8 {
			return 0, malformed("a compressed buffer lacks its size")
		}
		if _, seen := plain[&b[0]]; !seen && le.Uint64(b) != storedPlain {
			plain[&b[0]] = nil
			if le.Uint64(b) > uint64(limits.ArrowMessageBytes-total) {
				return 0, fault.Exhausted.Errorf("an Arrow batch claims over %d bytes once decompressed: send smaller batches", limits.ArrowMessageBytes)
			}
			total += int64(le.Uint64(b))
		}
	}
	if reserve != nil {
		if err := reserve(total); err != nil {
			return 0, err
		}
	}
	for i, b := range buffers {
		switch {
		case len(b) == 0:
		case le.Uint64(b) == storedPlain:
			buffers[i] = b[8:]
		default:
			if plain[&b[0]] == nil {
				if plain[&b[0]], err = z.inflate(c, b[8:], int(le.Uint64(b))); err != nil {
					return 0, malformed("a compressed buffer that claims %d bytes: %w", le.Uint64(b), err)
				}
			}
			buffers[i] = plain[&b[0]]
		}
	}
	return total, nil
}

var errOtherSize = errors.New("it holds another number")

func (z *inflater) inflate(c Compression, packed []byte, size int) ([]byte, error) {
	if size == 0 {
		return []byte{}, nil
	}
	// A size out of all proportion is proved before it is allocated.
	if size > 1<<20+32*len(packed) {
		if err := z.prove(c, packed, size); err != nil {
			return nil, err
		}
	}
	plain := aligned(size)
	if c == LZ4 {
		_, err := io.ReadFull(z.lz4Reader(packed), plain)
		return plain, err
	}
	plain, err := zstdDecoder().DecodeAll(packed, plain[:0])
	if err == nil && len(plain) != size {
		err = errOtherSize
	}
	return plain, err
}

func (z *inflater) prove(c Compression, packed []byte, size int) error {
	var plain io.Reader
	if c == LZ4 {
		plain = z.lz4Reader(packed)
	} else {
		stream, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(limits.ZstdWindow))
		if err != nil {
			return err
		}
		defer stream.Close()
		plain = stream
	}
	_, err := io.CopyN(io.Discard, plain, int64(size))
	if errors.Is(err, io.EOF) {
		return errOtherSize
	}
	return err
}

func (z *inflater) lz4Reader(packed []byte) io.Reader {
	if z.lz4 == nil {
		z.lz4 = lz4.NewReader(nil)
	}
	z.lz4.Reset(bytes.NewReader(packed))
	return z.lz4
}
