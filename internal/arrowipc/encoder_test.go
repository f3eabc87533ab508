package arrowipc

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestEverySliceOfEveryTypeComesBack(t *testing.T) {
	for _, batch := range samples() {
		t.Run(batch.Column(0).DataType().String(), func(t *testing.T) {
			var slices []arrow.RecordBatch
			for lo := range batch.NumRows() {
				for hi := lo; hi <= batch.NumRows(); hi++ {
					slices = append(slices, batch.NewSlice(lo, hi))
				}
			}
			slices = append(slices, EmptyBatch(batch.Schema()))
			for _, slice := range slices {
				must(0, Validate(slice))
			}
			checkStream(t, streamOf(Uncompressed, slices...), slices...)
		})
	}
}

func TestCompression(t *testing.T) {
	repetitive := arrayOf(text, `[`+strings.Repeat(`"again and again", `, 100_000)+`null]`)
	batch := batchOf(repetitive, repetitive)
	for _, c := range []Compression{LZ4, Zstd} {
		stream := streamOf(c, batch)
		if checkStream(t, stream, batch); 3*len(stream) > len(streamOf(Uncompressed, batch)) {
			t.Errorf("compression %d left %d bytes", c, len(stream))
		}
		for _, small := range samples() {
			checkStream(t, streamOf(c, small), small)
		}
	}
}

func dictionaryOf(values arrow.Array) arrow.Array {
	dt := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values.DataType()}
	return array.NewDictionaryArray(dt, arrayOf(dt.IndexType, `[0]`), values)
}

func TestDictionariesAreComparedExactly(t *testing.T) {
	nested := func(word string) arrow.Array {
		return must(array.NewStructArray([]arrow.Array{dictionaryOf(arrayOf(text, word))}, []string{"inner"}))
	}
	for _, values := range [][2]arrow.Array{
		{arrayOf(floatTypes[2], `[0.000001]`), arrayOf(floatTypes[2], `[0.000002]`)},
		{arrayOf(text, `["a"]`), arrayOf(text, `["a\u0000"]`)},
		{nested(`["a"]`), nested(`["b"]`)},
	} {
		first, second := batchOf(dictionaryOf(values[0])), batchOf(dictionaryOf(values[1]))
		checkBatches(t, must(decodeAll(streamOf(Uncompressed, first, second, first))), []arrow.RecordBatch{first, second, first})
		var e Encoder
		if e.Encode(first); len(e.Encode(first)) != 1 {
			t.Errorf("an unchanged dictionary of %s was sent again", values[0].DataType())
		}
	}
}

// sparseBatch has columns that are all null, and share one buffer of zeros.
func sparseBatch(columns, rows int) arrow.RecordBatch {
	zeros := memory.NewBufferBytes(make([]byte, 8*rows))
	var arrays []arrow.Array
	for range columns / 2 {
		arrays = append(arrays,
			array.MakeFromData(array.NewData(text, rows, []*memory.Buffer{zeros, zeros, nil}, nil, rows, 0)),
			array.MakeFromData(array.NewData(whole, rows, []*memory.Buffer{zeros, zeros}, nil, rows, 0)))
	}
	return batchOf(arrays...)
}

func TestSharedBuffersAreSentOnce(t *testing.T) {
	batch := sparseBatch(1000, 1000)
	var e Encoder
	if size := e.Encode(batch)[0].BodyBytes; size != 8000 {
		t.Errorf("the body has %d bytes, want the 8000 of the one buffer", size)
	}
	checkStream(t, streamOf(Uncompressed, batch), batch)
	checkStream(t, streamOf(Zstd, batch), batch)
	if n := testing.AllocsPerRun(20, func() { e.Encode(batch)[0].Release() }); n > 50 {
		t.Errorf("encoding 1000 columns took %v allocations", n)
	}
}

func TestASliceOfViewsLeavesTheRestBehind(t *testing.T) {
	views := arrayOf(arrow.BinaryTypes.StringView, `[`+strings.Repeat(`"a string that is too long to inline", `, 1000)+`null]`)
	if size := new(Encoder).Encode(batchOf(views).NewSlice(500, 502))[0].BodyBytes; size > 128 {
		t.Errorf("two strings took %d bytes", size)
	}
}

func BenchmarkEncodeSparse(b *testing.B) {
	batch := sparseBatch(1000, 1000)
	var e Encoder
	for b.Loop() {
		e.Encode(batch)[0].Release()
	}
}
