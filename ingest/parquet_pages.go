package ingest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// pageMemory returns the bytes that a reader of a row group's column holds for its pages.
// It reads only their headers, unless there are pages of deltas, whose counts lie within.
func (p *parquetFile) pageMemory(group *file.RowGroupReader, column int) (int64, error) {
	chunk, err := group.MetaData().ColumnChunk(column)
	if err != nil {
		return 0, err
	}
	at, size := chunk.DataPageOffset(), chunk.TotalCompressedSize()
	if first := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && first > 0 {
		at = min(at, first)
	}
	if p.reader.ParquetReader().WriterVersion().LessThan(metadata.Parquet816FixedVersion) {
		size += 100 // arrow-go reads this far past the chunks of such writers
	}
	var dictionary, largest int64
	var deltas bool
	buffered := bufio.NewReaderSize(nil, 512)
	for end, values := at+size, int64(0); at < end && values < chunk.NumValues(); {
		rest := io.NewSectionReader(p.content, at, end-at)
		buffered.Reset(rest)
		h, err := readPageHeader(buffered)
		if err != nil {
			return 0, err
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		at += read - int64(buffered.Buffered()) + int64(h.packed)
		values, deltas = values+int64(h.values), deltas || h.deltas
		if held := int64(h.packed) + int64(h.size); h.kind == int32(file.PageTypeDictionaryPage) {
			dictionary = max(dictionary, held)
		} else {
			largest = max(largest, held)
		}
	}
	if !deltas {
		return dictionary + largest, nil
	}
	scratch, err := deltaMemory(group, column)
	return dictionary + largest + scratch, err
}

// pageHeader is what pageMemory needs of Parquet's, whose decoder arrow-go keeps to itself.
type pageHeader struct {
	kind, size, packed int32
	values             int32 // as arrow-go counts them towards the end of the chunk
	deltas             bool
}

func readPageHeader(in *bufio.Reader) (h pageHeader, err error) {
	r := thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: in}, nil)
	var v1, v2 struct{ values, encoding int32 }
	nested := func(fields thriftFields) thriftField {
		return thriftField{thrift.STRUCT, func() error { return readStruct(r, fields) }}
	}
	err = readStruct(r, thriftFields{
		1: integerField(r, &h.kind), 2: integerField(r, &h.size), 3: integerField(r, &h.packed),
		5: nested(thriftFields{1: integerField(r, &v1.values), 2: integerField(r, &v1.encoding)}),
		8: nested(thriftFields{3: integerField(r, &v2.values), 4: integerField(r, &v2.encoding)}),
	})
	switch file.PageType(h.kind) {
	case file.PageTypeDataPage:
		h.values, h.deltas = v1.values, deltaRuns(parquet.Encoding(v1.encoding)) > 0
	case file.PageTypeDataPageV2:
		h.values, h.deltas = v2.values, deltaRuns(parquet.Encoding(v2.encoding)) > 0
	case file.PageTypeDictionaryPage:
	default:
		err = cmp.Or(err, fmt.Errorf("it has the unknown type %d", h.kind))
	}
	if min(h.size, h.packed, h.values) < 0 {
		err = cmp.Or(err, errFalseCount)
	}
	if err != nil {
		return h, fmt.Errorf("in a page's header: %w", err)
	}
	return h, nil
}
