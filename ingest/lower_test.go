package ingest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
)

// values prints each row of some batches.
func values(batches ...arrow.RecordBatch) (rows []string) {
	for _, b := range batches {
		for i := range int(b.NumRows()) {
			var row []byte
			for _, column := range b.Columns() {
				row = append(record.AppendJSON(row, column, i, record.Options{RawTime: true}), ' ')
			}
			rows = append(rows, string(row))
		}
	}
	return rows
}

// checkRoundTrip loads batches, and expects to be served their schema and values.
func checkRoundTrip(t *testing.T, weight int, batches ...arrow.RecordBatch) spreads {
	t.Helper()
	sealed, _, err := load(t.Context(), Options{}, weight, func(l *Loader) (err error) {
		for _, b := range batches {
			err = errors.Join(err, l.Batch(b))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	schema, got := served(t, sealed, query.Request{})
	if want := batches[0].Schema(); !schema.Equal(want) || !schema.Metadata().Equal(want.Metadata()) {
		t.Fatalf("weight %d: got %s\nwant %s", weight, schema, want)
	}
	checkRows(t, weight, got, values(batches...))
	return sealed
}

func checkRows(t *testing.T, what any, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%v: %d rows, want %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%v: row %d is\n%s\nwant\n%s", what, i, got[i], want[i])
		}
	}
}

func batchOf(t testing.TB, schemaText, rows string) arrow.RecordBatch {
	schema, err := query.ParseSchema(schemaText)
	if err != nil {
		t.Fatal(err)
	}
	b, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(strings.ReplaceAll(rows, "'", `"`)))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func sampleBatch(t testing.TB) arrow.RecordBatch {
	return batchOf(t, `i: int64, u: uint64, s: string, b: bool, d: decimal128(38, 2), at: timestamp[ms], f: float, none: int8,
		user: struct<name: string, tags: list<int32>, unset: double>, by: map<string, int16>, pairs: map<int8, string>`, `[
		{'i': 1, 'u': 18446744073709551615, 's': 'a', 'b': true, 'd': '-123456789012345678901234.50', 'at': 5, 'f': 0.1,
		 'user': {'name': 'x', 'tags': [1, null]}, 'by': [{'key': 'k', 'value': 1}, {'key': 'l', 'value': null}], 'pairs': [{'key': 1, 'value': 'v'}]},
		{'i': 2, 's': ''},
		{'i': 3, 'u': 7, 's': 'ccc', 'b': false, 'd': '0.05', 'user': {'tags': []}, 'by': []}]`)
}

func TestBatches(t *testing.T) {
	b := sampleBatch(t)
	before := values(b)
	checkRoundTrip(t, 0, b)
	checkRoundTrip(t, 1, b)
	checkRoundTrip(t, 0, b.NewSlice(1, 3))
	checkRoundTrip(t, 0, b.NewSlice(0, 0))
	if sealed := checkRoundTrip(t, 0, b.NewSlice(2, 3), b, b.NewSlice(1, 2)); len(sealed) != 1 {
		t.Errorf("small batches made %d spreads", len(sealed))
	}
	checkRows(t, "the batch after its buffers were borrowed", values(b), before)
}

func TestSchemaWithoutBatches(t *testing.T) {
	want := sampleBatch(t).Schema()
	sealed, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Schema(want) })
	if got, rows := served(t, sealed, query.Request{}); err != nil || !got.Equal(want) || len(rows) != 0 {
		t.Errorf("%v, %d rows of %s", err, len(rows), got)
	}
}

func TestLargeBatchIsCut(t *testing.T) {
	b := batchOf(t, "s: string", "["+strings.Repeat("{'s': 'twenty-three characters'},", 9999)+"{}]")
	for _, s := range checkRoundTrip(t, 32_000, b) {
		if s.Entry.Rows > 1125 {
			t.Errorf("a spread has %d rows of 32 bytes", s.Entry.Rows)
		}
	}
}

func TestBatchesAreReleased(t *testing.T) {
	checked := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer checked.AssertSize(t, 0)
	schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int64}}, nil)
	b, _, _ := array.RecordFromJSON(checked, schema, strings.NewReader(`[{"a":1},{"a":2},{"a":3}]`))
	defer b.Release()
	for _, end := range []error{nil, io.ErrClosedPipe} {
		for _, weight := range []int{0, 1} {
			_, _, err := load(t.Context(), Options{}, weight, func(l *Loader) error { return errors.Join(l.Batch(b), end) })
			if !errors.Is(err, end) {
				t.Fatal(err)
			}
		}
	}
}

func oneColumn(column arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: column.DataType(), Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

func TestDictionaries(t *testing.T) {
	coded := func(size int, prefix string, codes ...int32) arrow.RecordBatch {
		entries, indices := array.NewStringBuilder(memory.DefaultAllocator), array.NewInt32Builder(memory.DefaultAllocator)
		for i := range size {
			entries.Append(prefix + columnName(i))
		}
		indices.AppendValues(codes, nil)
		indices.AppendNull()
		typ := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
		return oneColumn(array.NewDictionaryArray(typ, indices.NewArray(), entries.NewArray()))
	}
	small := coded(3, "a", 2, 0, 2)
	checkRoundTrip(t, 0, small, small, coded(2, "b", 1), coded(0, ""), small)
	if sealed := checkRoundTrip(t, 0, coded(50_000, "c", 40_000, 7, 8, 7)); sealed[0].Entry.Weight > 1000 {
		t.Errorf("four values of a large dictionary weigh %d", sealed[0].Entry.Weight)
	}
}

// TestHeavyRow has a few bytes stand for a row of many gigabytes.
func TestHeavyRow(t *testing.T) {
	offsets := memory.NewBufferBytes(arrow.GetBytes([]int64{0, 1 << 34}))
	data := array.NewData(arrow.LargeListOf(arrow.Null), 1, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{array.NewNull(1 << 34).Data()}, 0, 0)
	_, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Batch(oneColumn(array.MakeFromData(data))) })
	if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "over 64 MiB") {
		t.Fatal(err)
	}
}

func ipcStream(b arrow.RecordBatch) string {
	var stream bytes.Buffer
	w := arrowipc.NewWriter(&stream, b.Schema(), arrowipc.Uncompressed)
	_ = errors.Join(w.Write(b), w.Close())
	return stream.String()
}

func TestStreamsInARow(t *testing.T) {
	content := ipcStream(batchOf(t, "a: int64", "[{'a': 1}]")) + ipcStream(batchOf(t, "b: string", "[{'b': 'x'}]"))
	sealed, _, err := loadFolder(t, Options{FileColumns: true}, 0, map[string]string{"d/x.arrows.gz": gzipped(content)})
	if err != nil {
		t.Fatal(err)
	}
	_, got := served(t, sealed, query.Request{Select: []string{"a", "b", "filename", "dir0"}})
	checkRows(t, "two streams", got, []string{`1 null "x.arrows.gz" "d" `, `null "x" "x.arrows.gz" "d" `})
}

func TestArrowIntegration(t *testing.T) {
	for _, path := range publicData(t, "conformance/arrow-integration/*/*.stream") {
		t.Run(path[strings.Index(path, "integration/"):], func(t *testing.T) {
			var batches, sliced []arrow.RecordBatch
			for r := arrowipc.NewReader(bytes.NewReader(readPublic(t, path))); ; {
				b, err := r.Read()
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				batches, sliced = append(batches, b), append(sliced, b.NewSlice(b.NumRows()/2, b.NumRows()))
			}
			checkRoundTrip(t, 0, batches...)
			checkRoundTrip(t, 0, sliced...)
			checkRoundTrip(t, 500, batches...)

			file := strings.TrimSuffix(path, "stream") + "arrow_file"
			sealed, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Paths(file) })
			if err != nil {
				t.Fatal(err)
			}
			if _, got := served(t, sealed, query.Request{}); !slices.Equal(got, values(batches...)) {
				t.Errorf("%s differs from its stream", file)
			}
		})
	}
}

// FuzzIPC checks that whatever the decoder lets through is lowered and sealed soundly.
func FuzzIPC(f *testing.F) {
	f.Add([]byte(ipcStream(sampleBatch(f))))
	f.Fuzz(func(t *testing.T, content []byte) { checkLoadsOrIsRefused(t, "x.arrows", content) })
}

func checkLoadsOrIsRefused(t *testing.T, name string, content []byte) {
	sealed, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error {
		return l.Read(File{Path: name, Size: int64(len(content))}, bytes.NewReader(content))
	})
	if err != nil && fault.KindOf(err) == fault.Internal {
		t.Fatal(err)
	}
	for _, s := range sealed {
		if err := s.Verify(); err != nil {
			t.Fatal(err)
		}
	}
}
