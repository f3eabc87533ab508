package ingest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/query"
)

func TestDeltaPages(t *testing.T) {
	var rows []string
	for i := range 300 {
		rows = append(rows, fmt.Sprintf("{'l': ['%s%d', null]}", strings.Repeat("x", i%37), i*i))
	}
	batch := batchOf(t, "l: list<string>", "["+strings.Join(rows, ",")+"]")
	header := []byte{0x80, 0x01, 0x04, 0xac, 0x02} // blocks of 128 in 4 parts, and 300 values
	for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
		for _, encoding := range []parquet.Encoding{parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray} {
			content := parquetWith(t, parquet.NewWriterProperties(parquet.WithDictionaryDefault(false),
				parquet.WithEncoding(encoding), parquet.WithDataPageVersion(version)), batch)
			sealed, _, err := loadFolder(t, Options{}, 0, map[string]string{"x.parquet": string(content)})
			if err != nil {
				t.Fatal(err)
			}
			_, got := served(t, sealed, query.Request{})
			checkRows(t, encoding.String(), got, values(batch))

			for _, at := range []int{bytes.Index(content, header), bytes.LastIndex(content, header)} {
				damaged := slices.Clone(content)
				copy(damaged[at:], append(binary.AppendUvarint(nil, 1<<31), 1, 2, 0, 0, 0))
				if _, _, err := loadText(t, "x.parquet", string(damaged), Options{}, 0); !errors.Is(err, errFalseCount) {
					t.Errorf("%v, version %v, a block of 2^31 at %d: %v", encoding, version, at, err)
				}
			}
		}
	}
}

func TestDeltaPrefixesCount(t *testing.T) {
	// One block, whose deltas are all 0: 100 prefixes of 1,000 bytes.
	run := append(binary.AppendVarint([]byte{0x80, 0x01, 4, 100}, 1000), 0, 0, 0, 0, 0)
	if got, want := deltaRun(run).memory(2), uint64(8*(128+100)+100*1000); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestCodecsKeepWithinThePage(t *testing.T) {
	for kind := range boundedDecoders {
		stock, _ := compress.GetCodec(kind)
		packed := stock.Encode(nil, make([]byte, 1<<20))
		if got, err := compress.Decode(stock, nil, packed); err != nil || len(got) != 1<<20 {
			t.Errorf("%v no longer allocates for other users of arrow-go: got %d bytes, %v", kind, len(got), err)
		}

		content := parquetWith(t, parquet.NewWriterProperties(parquet.WithCompression(kind)), batchOf(t, "i: int64", "[{'i': 1}]"))
		p := &parquetFile{content: io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))}
		if err := p.open(); err != nil {
			t.Fatal(err)
		}
		chunk, _ := p.reader.ParquetReader().MetaData().RowGroup(0).ColumnChunk(0)
		codec, _ := compress.GetCodec(chunk.Compression())
		for _, dst := range [][]byte{nil, make([]byte, 100), make([]byte, 1<<20)} {
			if got, err := compress.Decode(codec, dst, packed); (err == nil) != (len(dst) == 1<<20) {
				t.Errorf("%v into %d bytes: got %d, %v", kind, len(dst), len(got), err)
			}
		}
		if _, _, err := loadFolder(t, Options{}, 0, map[string]string{"x.parquet": string(content)}); err != nil {
			t.Errorf("%v: %v", kind, err)
		}
	}
}

func TestColumnsShareOneAllowance(t *testing.T) {
	var a boundedAllocator
	a.left.Store(100)
	allocate := func() error { a.Allocate(60); return nil }
	if first, second := guard(allocate), guard(allocate); first != nil || second == nil {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestParquetPagesAreBudgeted(t *testing.T) {
	content := parquetOf(t, batchOf(t, "s: string", "[{'s': '"+strings.Repeat("x", 1<<20)+"'}]"))
	for size, want := range map[int64]error{1 << 20: fault.Exhausted, 64 << 20: nil} {
		memory := budget.New(size, time.Second)
		_, _, err := load(budget.With(t.Context(), memory), Options{}, 0, func(l *Loader) error {
			return l.Read(File{Path: "x.parquet"}, bytes.NewReader(content))
		})
		if !errors.Is(err, want) || memory.Used() != 0 {
			t.Errorf("with %d bytes: got %v, and %d still on loan", size, err, memory.Used())
		}
	}
}
