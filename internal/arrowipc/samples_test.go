package arrowipc

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var (
	text  = arrow.BinaryTypes.String
	whole = arrow.PrimitiveTypes.Int64
	coded = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func arrayOf(dt arrow.DataType, values string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(values))
	return must(a, err)
}

func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for _, c := range columns {
		fields = append(fields, arrow.Field{Name: "c", Type: c.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

// samples returns a batch of twelve rows for each layout and most types.
func samples() (batches []arrow.RecordBatch) {
	const (
		numbers = `1, null, 3`
		words   = `"é", null, "a string that is too long to inline"`
		lists   = `["a", null], null, ["b"]`
		choices = `[2, 1], [7, "a"], [2, null]`
	)
	members := []arrow.Field{{Name: "n", Type: whole, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	for _, sample := range []struct {
		values string
		types  []arrow.DataType
	}{
		{`null, null, null`, []arrow.DataType{arrow.Null, coded}},
		{`true, null, false`, []arrow.DataType{arrow.FixedWidthTypes.Boolean}},
		{numbers, []arrow.DataType{
			arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint16, whole, floatTypes[0], floatTypes[2], dateTypes[0], timeTypes[0], timeTypes[3],
			&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}, arrow.FixedWidthTypes.Duration_s,
			&arrow.Decimal32Type{Precision: 5, Scale: 2}, &arrow.Decimal256Type{Precision: 50},
		}},
		{`{"days": 1, "milliseconds": 2}, null, {"days": 3, "milliseconds": 4}`, intervalTypes[1:2]},
		{words, []arrow.DataType{
			text, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView, coded,
			must(extensions.NewJSONType(text)), arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, text),
		}},
		{`"AAE=", null, "//8="`, []arrow.DataType{arrow.BinaryTypes.Binary, arrow.BinaryTypes.BinaryView, &arrow.FixedSizeBinaryType{ByteWidth: 2}}},
		{lists, []arrow.DataType{arrow.ListOf(text), arrow.LargeListOf(coded), arrow.ListViewOf(text), arrow.LargeListViewOf(text)}},
		{`[1, 2], null, [3, null]`, []arrow.DataType{arrow.FixedSizeListOf(2, whole)}},
		{`{"n": 1, "s": "a"}, null, {"s": "b"}`, []arrow.DataType{arrow.StructOf(members...)}},
		{`[{"key": "a", "value": 1}], null, []`, []arrow.DataType{arrow.MapOf(text, whole)}},
		{choices, []arrow.DataType{arrow.SparseUnionOf(members, []int8{2, 7}), arrow.DenseUnionOf(members, []int8{2, 7})}},
	} {
		for _, dt := range sample.types {
			batches = append(batches, batchOf(arrayOf(dt, "["+strings.Repeat(sample.values+",", 3)+sample.values+"]")))
		}
	}
	return batches
}

func streamOf(c Compression, batches ...arrow.RecordBatch) []byte {
	var stream bytes.Buffer
	w := NewWriter(&stream, batches[0].Schema(), c)
	for _, batch := range batches {
		must(0, w.Write(batch))
	}
	must(0, w.Close())
	return stream.Bytes()
}

func readAll(r interface {
	Read() (arrow.RecordBatch, error)
}) (batches []arrow.RecordBatch, err error) {
	for {
		batch, err := r.Read()
		if errors.Is(err, io.EOF) {
			return batches, nil
		} else if err != nil {
			return batches, err
		}
		batch.Retain()
		batches = append(batches, batch)
	}
}

func decodeAll(stream []byte) ([]arrow.RecordBatch, error) {
	return readAll(NewReader(bytes.NewReader(stream)))
}

// checkStream checks that both this package and arrow-go read the wanted batches from a stream.
func checkStream(t *testing.T, stream []byte, want ...arrow.RecordBatch) {
	t.Helper()
	checkBatches(t, must(decodeAll(stream)), want)
	checkBatches(t, must(readAll(must(ipc.NewReader(bytes.NewReader(stream))))), want)
}

func checkBatches(t *testing.T, got, want []arrow.RecordBatch) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d batches, want %d", len(got), len(want))
	}
	for i := range got {
		if !got[i].Schema().Equal(want[i].Schema()) || !array.RecordEqual(got[i], want[i]) {
			t.Fatalf("batch %d is\n%v\nwant\n%v", i, got[i], want[i])
		}
	}
}
