package store

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/flightd/flightd/fault"
)

// A frame ends every file of the log:
//
//	body | size of body: 4 | codec: 1 | format: 1 | magic: 4 | checksum of all that: 8
//
// It is found from the end, so the rows of a small commit can come first and be a file of spreads.
const (
	logFormat   = 1
	logMagic    = "SPRL"
	trailerSize = 4 + 1 + 1 + len(logMagic) + 8

	codecPlain, codecZstd = 0, 1

	minCompressed = 2 << 10 // a smaller body takes one disk block either way
	maxBodyBytes  = 1 << 30
)

var errChecksum = errors.New("its checksum does not match")

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e // the options are valid
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBodyBytes))
		return d
	})
)

func appendFrame(dst, body []byte) []byte {
	start, codec := len(dst), byte(codecPlain)
	if len(body) < minCompressed {
		dst = append(dst, body...)
	} else {
		dst, codec = compressor().EncodeAll(body, dst), codecZstd
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
	dst = append(append(dst, codec, logFormat), logMagic...)
	return binary.LittleEndian.AppendUint64(dst, xxh3.Hash(dst[start:]))
}

// openFrame returns the body of the frame that ends data, in memory of its own.
func openFrame(data []byte) ([]byte, error) {
	end := len(data) - trailerSize
	if end < 0 || string(data[end+6:end+10]) != logMagic {
		return nil, errors.New("its end is missing")
	}
	start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))
	if start < 0 || xxh3.Hash(data[start:end+10]) != binary.LittleEndian.Uint64(data[end+10:]) {
		return nil, errChecksum
	}
	codec, format := data[end+4], data[end+5]
	if format != logFormat || codec > codecZstd {
		return nil, fault.Unsupported.Errorf("it has log format %d.%d, and this flightd knows format %d: use a newer one", format, codec, logFormat)
	}
	if codec == codecZstd {
		return decompressor().DecodeAll(data[start:end], nil)
	}
	return append([]byte(nil), data[start:end]...), nil
}
