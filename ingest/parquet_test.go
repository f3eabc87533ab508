package ingest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
)

// parquetOf writes each batch as a row group.
func parquetOf(t testing.TB, batches ...arrow.RecordBatch) []byte {
	var file bytes.Buffer
	w, err := pqarrow.NewFileWriter(batches[0].Schema(), &file, parquet.NewWriterProperties(), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range batches {
		err = errors.Join(err, w.Write(b))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestParquet(t *testing.T) {
	b := batchOf(t, "i: int64, user: struct<name: string>", "["+strings.Repeat("{'i': 1, 'user': {'name': 'x'}}, {},", 100)+"{'user': {}}]")
	content := string(parquetOf(t, b, b))
	for name, content := range map[string]string{"x.parquet": content, "x.parquet.gz": gzipped(content)} {
		sealed, _, err := loadFolder(t, Options{}, 0, map[string]string{name: content})
		if err != nil {
			t.Fatal(err)
		}
		schema, got := served(t, sealed, query.Request{})
		if checkRows(t, name, got, values(b, b)); !schema.Equal(b.Schema()) {
			t.Errorf("got %s\nwant %s", schema, b.Schema())
		}
	}
}

func TestParquetFiles(t *testing.T) {
	for _, path := range publicData(t, "conformance/parquet/*.parquet") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			sealed, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Paths(path) })
			if filepath.Base(path) == "int96_from_spark.parquet" { // it has years that nanoseconds cannot reach
				if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "INT96") {
					t.Fatalf("got %v, want a refusal", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(readPublic(t, path)), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for r := array.NewTableReader(table, 0); r.Next(); {
				want = append(want, values(r.RecordBatch())...)
			}
			_, got := served(t, sealed, query.Request{})
			checkRows(t, path, got, want)
		})
	}
}

func TestFalseFooters(t *testing.T) {
	// In Thrift's compact form: field 2, a list of structs, whose count follows.
	schemaList := []byte{0x29, 0xfc}
	group := []byte{0x55, 0x02, 0x00} // with one child
	for name, footer := range map[string][]byte{
		"a false count": binary.AppendUvarint(schemaList, 90_000_000),
		"deep nesting":  slices.Concat(binary.AppendUvarint(schemaList, 10_000), bytes.Repeat(group, 10_000), []byte{0}),
	} {
		content := "PAR1" + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"
		_, _, err := loadText(t, "x.parquet", content, Options{}, 0)
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "in its footer") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamagedParquet(t *testing.T) {
	content := parquetOf(t, batchOf(t, "s: string, l: list<int32>", "[{'s': 'a', 'l': [1, 2]}, {}]"))
	for i := range content {
		damaged := slices.Clone(content)
		damaged[i] ^= 0x55
		checkLoadsOrIsRefused(t, "x.parquet", damaged)
	}
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetOf(f, sampleBatch(f)))
	f.Fuzz(func(t *testing.T, content []byte) { checkLoadsOrIsRefused(t, "x.parquet", content) })
}
