package ingest

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
)

// parquetOf writes each batch as a row group.
func parquetOf(t testing.TB, batches ...arrow.RecordBatch) []byte {
	return parquetWith(t, parquet.NewWriterProperties(), batches...)
}

func parquetWith(t testing.TB, properties *parquet.WriterProperties, batches ...arrow.RecordBatch) []byte {
	var file bytes.Buffer
	w, err := pqarrow.NewFileWriter(batches[0].Schema(), &file, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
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

func TestParquetSpool(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no TMPDIR, and removes no open file")
	}
	folder, content := t.TempDir(), string(parquetOf(t, sampleBatch(t)))
	t.Setenv("TMPDIR", filepath.Join(folder, "absent"))
	if _, _, err := loadText(t, "x.parquet", content, Options{}, 0); !errors.Is(err, fault.Exhausted) || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("with no folder for it: %v", err)
	}

	t.Setenv("TMPDIR", folder)
	r, w := io.Pipe()
	go func() {
		_, _ = io.WriteString(w, content[:8])
		_, _ = io.WriteString(w, content[8:9]) // this one is read while spooling
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("a kill would leave %v", left)
		}
		_, _ = io.WriteString(w, content[9:])
		w.Close()
	}()
	if _, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Read(File{Path: "x.parquet"}, r) }); err != nil {
		t.Error(err)
	}
}

// TestWrittenTypes has Parquet store plain columns, and the writer's metadata say what they were.
func TestWrittenTypes(t *testing.T) {
	plain := batchOf(t, "d: int64, s: string, at: timestamp[ms, tz=UTC], n: struct<pair: list<int32>, tag: string>",
		"[{'d': 5, 's': 'a', 'at': 7, 'n': {'pair': [1, 2], 'tag': 'x'}}, {}]")
	for size, wantErr := range map[int32]bool{2: false, 3: true} {
		written := arrow.NewSchema([]arrow.Field{
			{Name: "d", Type: arrow.FixedWidthTypes.Duration_s, Nullable: true, Metadata: arrow.MetadataFrom(map[string]string{"k": "v"})},
			{Name: "s", Type: arrow.BinaryTypes.StringView, Nullable: true},
			{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Europe/Paris"}, Nullable: true},
			{Name: "n", Nullable: true, Type: arrow.StructOf(
				arrow.Field{Name: "pair", Type: arrow.FixedSizeListOf(size, arrow.PrimitiveTypes.Int32), Nullable: true},
				arrow.Field{Name: "tag", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
			)},
		}, nil)
		var file bytes.Buffer
		w, _ := pqarrow.NewFileWriter(plain.Schema(), &file, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps())
		encoded := base64.StdEncoding.EncodeToString(arrowipc.EncodeSchema(written))
		if err := errors.Join(w.AppendKeyValueMetadata("ARROW:schema", encoded), w.Write(plain), w.Close()); err != nil {
			t.Fatal(err)
		}
		sealed, _, err := loadFolder(t, Options{}, 0, map[string]string{"x.parquet": file.String()})
		if (err != nil) != wantErr {
			t.Fatalf("lists of 2 written as lists of %d: %v", size, err)
		} else if wantErr {
			continue
		}
		schema, got := served(t, sealed, query.Request{})
		if checkRows(t, "written types", got, []string{`"PT5S" "a" 7 {"pair":[1,2],"tag":"x"} `, "null null null null "}); !schema.Equal(written) {
			t.Errorf("got %s\nwant %s", schema, written)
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
			if filepath.Base(path) == "old_list_structure.parquet" { // which arrow-go misreads
				want = []string{"[[1,2],[3,4]] "}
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
	deltas := parquet.NewWriterProperties(parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaByteArray))
	f.Add(parquetWith(f, deltas, batchOf(f, "l: list<string>", "[{'l': ['ab', 'abc', null]}, {'l': ['b']}]")))
	f.Fuzz(func(t *testing.T, content []byte) { checkLoadsOrIsRefused(t, "x.parquet", content) })
}
