package ingest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/flightd/flightd/internal/limits"
)

// boundedAllocator refuses, by a panic that guard meets, sizes that only false counts explain.
// Its memory is the collector's, so nothing that it backs needs releasing.
type boundedAllocator struct{ left atomic.Int64 }

// renew allows what one batch may take, and extra bytes besides.
func (a *boundedAllocator) renew(extra int64) { a.left.Store(limits.ParquetBatch + extra) }

func (a *boundedAllocator) Allocate(size int) []byte {
	if size > limits.ParquetBuffer {
		panic(fmt.Sprintf("a column asks for %d MiB at once", size>>20))
	}
	if a.left.Add(-int64(size)) < 0 {
		panic(fmt.Sprintf("its columns ask for over %d MiB at once", limits.ParquetBatch>>20))
	}
	return memory.NewGoAllocator().Allocate(size)
}

func (a *boundedAllocator) Reallocate(size int, b []byte) []byte {
	if size <= cap(b) {
		return b[:size]
	}
	grown := a.Allocate(size)
	copy(grown, b)
	return grown
}

func (*boundedAllocator) Free([]byte) {}

// arrow-go's codecs unpack all that a page holds, up to 64 GiB, before anything compares that
// with the size in its header. Its registry is the only way to offer others, and is the whole
// process's. So ours stand there under numbers that Parquet does not use, and replace nothing.
const boundedOffset = 0x666c00

var boundedDecoders = map[compress.Compression]func(dst, src []byte) ([]byte, error){
	compress.Codecs.Snappy: decodeSnappy,
	compress.Codecs.Zstd:   decodeZstd,
	compress.Codecs.Gzip:   nil,
	compress.Codecs.Brotli: nil,
}

func init() {
	for kind, decode := range boundedDecoders {
		codec, _ := compress.GetCodec(kind)
		if decode == nil { // these keep within any dst but nil
			decode = codec.(compress.ErrorCodec).DecodeWithError
		}
		compress.RegisterCodec(kind+boundedOffset, boundedCodec{codec, codec.(compress.StreamingCodec), decode})
	}
}

// useBoundedCodecs renumbers the codecs in a file's footer, as it is held in memory.
func useBoundedCodecs(footer *metadata.FileMetaData) {
	for _, group := range footer.RowGroups {
		for _, chunk := range group.Columns {
			if chunk.MetaData == nil { // encrypted or damaged, which arrow-go reports
				continue
			}
			if _, ok := boundedDecoders[compress.Compression(chunk.MetaData.Codec)]; ok {
				chunk.MetaData.Codec += boundedOffset
			}
		}
	}
}

// boundedCodec unpacks no more than fits the buffer that it is given.
type boundedCodec struct {
	compress.Codec
	compress.StreamingCodec
	decode func(dst, src []byte) ([]byte, error)
}

func (c boundedCodec) DecodeWithError(dst, src []byte) ([]byte, error) {
	if dst == nil {
		dst = []byte{}
	}
	return c.decode(dst, src)
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if size, _ := snappy.DecodedLen(src); size > len(dst) {
		return nil, errors.New("it holds more than its header says")
	}
	return snappy.Decode(dst, src)
}

var pageZstd = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
	return decoder
})

func decodeZstd(dst, src []byte) ([]byte, error) { return pageZstd().DecodeAll(src, dst[:0]) }
