package ingest

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/flightd/flightd/internal/limits"
)

var errFalseCount = errors.New("a page has a false count")

// deltaRuns tells how many runs of delta-packed integers start the values of a page.
func deltaRuns(e parquet.Encoding) int {
	switch e {
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		return 1
	case parquet.Encodings.DeltaByteArray: // the lengths of prefixes, then of suffixes
		return 2
	}
	return 0
}

// deltaMemory returns the most that arrow-go's delta decoders take for one page of a column. They
// allocate by the page's own counts, past the allocator, and running out of memory ends the process.
// A page that is cut short makes it panic, for guard to meet.
func deltaMemory(group *file.RowGroupReader, column int) (most int64, err error) {
	pages, err := group.GetColumnPageReader(column)
	if err != nil {
		return 0, err
	}
	defer pages.Close()
	for pages.Next() {
		page := pages.Page()
		if runs := deltaRuns(parquet.Encoding(page.Encoding())); runs > 0 {
			size := deltaRun(pageValues(page, group.MetaData().Schema.Column(column))).memory(runs)
			if size > limits.ParquetBuffer {
				return 0, errFalseCount
			}
			most = max(most, int64(size))
		}
	}
	return most, pages.Err()
}

// pageValues returns what follows the levels of a page.
func pageValues(page file.Page, column *schema.Column) []byte {
	data := page.Data()
	switch page := page.(type) {
	case *file.DataPageV2:
		return data[page.RepetitionLevelByteLen()+page.DefinitionLevelByteLen():]
	case *file.DataPageV1:
		skip := func(e parquet.Encoding, highest int16) {
			if e == parquet.Encodings.RLE && highest > 0 {
				data = data[4:][binary.LittleEndian.Uint32(data):]
			} else {
				data = data[(int(page.NumValues())*bits.Len16(uint16(highest))+7)/8:]
			}
		}
		skip(page.RepetitionLevelEncoding(), column.MaxRepetitionLevel())
		skip(page.DefinitionLevelEncoding(), column.MaxDefinitionLevel())
	}
	return data
}

// deltaRun is the unread part of a page in the encoding DELTA_BINARY_PACKED.
type deltaRun []byte

// memory returns the bytes that decoding this many runs takes, or else more than the limit.
func (r deltaRun) memory(runs int) (size uint64) {
	for ; runs > 0 && len(r) > 0 && size <= limits.ParquetBuffer; runs-- {
		block, minis, count, first := r.unsigned(), r.unsigned(), r.unsigned(), r.signed()
		if minis == 0 || minis > block {
			panic(errFalseCount)
		}
		size += 8 * (min(block, limits.ParquetBuffer) + min(count, limits.ParquetBuffer))
		if runs > 1 && size <= limits.ParquetBuffer {
			size += r.sum(int(block/minis), minis, int(count), first)
		}
	}
	return size
}

// sum passes the blocks of a run of lengths, and adds them up.
func (r *deltaRun) sum(perMini int, minis uint64, count int, length int32) uint64 {
	total := uint64(uint32(length))
	for count--; count > 0; {
		least := r.signed()
		for _, width := range r.take(minis) {
			if count <= 0 {
				break
			}
			packed := r.take(uint64(perMini) * uint64(width) / 8)
			for i := range min(perMini, count) {
				var window [8]byte
				at := i * int(width)
				copy(window[:], packed[at/8:])
				length += least + int32(binary.LittleEndian.Uint64(window[:])>>(at%8)&(1<<width-1))
				total += uint64(uint32(length))
			}
			count -= perMini
		}
	}
	return total
}

func (r *deltaRun) take(n uint64) (taken []byte) {
	taken, *r = (*r)[:n], (*r)[n:]
	return taken
}

func (r *deltaRun) unsigned() uint64 {
	v, n := binary.Uvarint(*r)
	if n <= 0 {
		panic(errFalseCount)
	}
	*r = (*r)[n:]
	return v
}

func (r *deltaRun) signed() int32 {
	v := r.unsigned()
	return int32(v>>1) ^ -int32(v&1)
}
