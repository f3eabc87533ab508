package arrowipc

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
)

// tampered is a batch's message, laid open.
type tampered struct {
	batch table
	body  []byte
}

func (m tampered) node(i int) []byte { return m.batch.vector(batchNodes, 16)[16*i:] }

func (m tampered) place(i int) []byte { return m.batch.vector(batchBuffers, 16)[16*i:] }

func (m tampered) buffer(i int) []byte { return m.body[le.Uint64(m.place(i)):] }

// decodeTampered encodes a column, lets tamper change the batch's message, and decodes it.
func decodeTampered(d *Decoder, column arrow.Array, c Compression, tamper func(tampered)) (err error) {
	batch := batchOf(column)
	must(d.Decode(SchemaHeader(EncodeSchema(batch.Schema())), nil))
	messages := (&Encoder{Compression: c}).Encode(batch)
	for i, m := range messages {
		body := bytes.Join(m.Body, nil)
		if i == len(messages)-1 {
			tamper(tampered{rootOf(m.Header).table(messageHeader), body})
		}
		_, err = d.Decode(m.Header, body)
	}
	return err
}

func TestLiesAreRefused(t *testing.T) {
	words := arrayOf(text, `["é", null, "abc"]`)
	long := arrayOf(arrow.BinaryTypes.StringView, `["a string that is too long to inline"]`)
	members := []arrow.Field{{Name: "n", Type: whole}}
	for name, c := range map[string]struct {
		column arrow.Array
		tamper func(tampered)
		words  string
	}{
		"offset past the data":  {words, func(m tampered) { le.PutUint32(m.buffer(1)[12:], 99) }, "past the end"},
		"falling offset":        {words, func(m tampered) { le.PutUint32(m.buffer(1)[4:], 4) }, "below"},
		"offset in a character": {words, func(m tampered) { le.PutUint32(m.buffer(1)[4:], 1) }, "UTF-8"},
		"bad text":              {words, func(m tampered) { m.buffer(2)[3] = 0xff }, "UTF-8"},
		"bad long text":         {arrayOf(text, `["a string that is longer than four words of memory"]`), func(m tampered) { m.buffer(2)[30] = 0xff }, "UTF-8"},
		"false null count":      {words, func(m tampered) { le.PutUint64(m.node(0)[8:], 2) }, "claims 2 nulls"},
		"false length":          {words, func(m tampered) { le.PutUint64(m.node(0), 1<<40) }, "cannot hold"},
		"buffer past the body":  {words, func(m tampered) { le.PutUint64(m.place(2)[8:], 1<<62) }, "outside the body"},
		"short buffer":          {arrayOf(whole, `[1, 2]`), func(m tampered) { le.PutUint64(m.place(1)[8:], 8) }, "too short"},
		"index":                 {arrayOf(coded, `["a"]`), func(m tampered) { m.buffer(1)[0] = 0xff }, "index -1"},
		"view":                  {long, func(m tampered) { le.PutUint32(m.buffer(1)[12:], 1<<31) }, "view 0"},
		"list view":             {arrayOf(arrow.ListViewOf(whole), `[[1]]`), func(m tampered) { m.buffer(2)[0] = 2 }, "outside its child"},
		"billions of nulls":     {arrayOf(arrow.ListOf(arrow.Null), `[[null]]`), func(m tampered) { le.PutUint64(m.node(1), 1<<30) }, "cannot hold"},
		"type code":             {arrayOf(arrow.DenseUnionOf(members, []int8{3}), `[[3, 1]]`), func(m tampered) { m.buffer(0)[0] = 4 }, "type code"},
		"union offset":          {arrayOf(arrow.DenseUnionOf(members, []int8{3}), `[[3, 1]]`), func(m tampered) { m.buffer(1)[0] = 1 }, "outside"},
		"run end":               {arrayOf(arrow.RunEndEncodedOf(whole, whole), `[1, 1]`), func(m tampered) { m.buffer(1)[0] = 1 }, "short of"},
	} {
		t.Run(name, func(t *testing.T) {
			checkRefused(t, c.words, func() error { return decodeTampered(new(Decoder), c.column, Uncompressed, c.tamper) })
		})
	}
}

func TestFalseUncompressedLength(t *testing.T) {
	zeros := arrayOf(whole, `[`+strings.Repeat("0,", 999)+`0]`)
	for _, c := range []Compression{LZ4, Zstd} {
		for _, claim := range []uint64{8001, 1 << 30, 1 << 50, 1<<64 - 2} {
			checkRefused(t, "claims", func() error {
				return decodeTampered(new(Decoder), zeros, c, func(m tampered) { le.PutUint64(m.buffer(1), claim) })
			})
		}
		d := Decoder{Reserve: func(bytes int64) error { return fault.Exhausted.Errorf("no room for %d", bytes) }}
		checkRefused(t, "no room for 8000", func() error { return decodeTampered(&d, zeros, c, func(tampered) {}) })
	}
}

func TestBatchesWrapTheBody(t *testing.T) {
	batch := batchOf(arrayOf(whole, `[1, 2]`))
	var d Decoder
	must(d.Decode(SchemaHeader(EncodeSchema(batch.Schema())), nil))
	m := new(Encoder).Encode(batch)[0]
	if got := must(d.Decode(m.Header, m.Body[0])); &bytesOf(got.Column(0).Data(), 1)[0] != &m.Body[0][0] {
		t.Error("the values were copied")
	}
}

func TestDictionaryDeltasAndReplacements(t *testing.T) {
	var batches []arrow.RecordBatch
	for _, values := range []string{`["a"]`, `["a", "b"]`, `["a", "b", "c"]`, `["z"]`, `["z", "y"]`} {
		batches = append(batches, batchOf(arrayOf(coded, values)))
	}
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(batches[0].Schema()), ipc.WithDictionaryDeltas(true))
	for _, batch := range batches {
		must(0, w.Write(batch))
	}
	checkBatches(t, must(decodeAll(stream.Bytes())), batches)
}

func FuzzReader(f *testing.F) {
	for i, batch := range samples() {
		f.Add(streamOf(Compression(i%3), batch))
	}
	f.Add(streamOf(Zstd, sparseBatch(4, 100)))
	f.Add(streamOf(LZ4, sparseBatch(4, 100)))
	f.Add(fileOf(batchOf(arrayOf(coded, `["a", null]`))))
	f.Fuzz(func(t *testing.T, input []byte) {
		inOrder, _ := decodeAll(input)
		byFooter, _ := decodeFile(input)
		for _, batch := range append(inOrder, byFooter...) {
			// Whatever is accepted can be sliced and sent on.
			must(0, Validate(batch))
			rest := batch.NewSlice(batch.NumRows()/2, batch.NumRows())
			again := must(decodeAll(streamOf(Uncompressed, batch, rest)))
			for i, column := range rest.Columns() {
				if got := again[1].Column(i); got.Len() != column.Len() || got.NullN() != column.NullN() {
					t.Fatalf("column %d came back as %v", i, got)
				}
			}
		}
	})
}

func TestABatchHoldsItsLoanUntilReleased(t *testing.T) {
	for _, batch := range samples() {
		var d Decoder
		must(d.Decode(SchemaHeader(EncodeSchema(batch.Schema())), nil))
		for _, m := range new(Encoder).Encode(batch) {
			loan := arena.NewLoan(nil)
			body := append(arena.Make[byte](&loan.Arena, m.BodyBytes+1)[:0], slices.Concat(m.Body...)...)
			got := must(d.DecodeLent(m.Header, body, loan))
			held := func() bool { return !reflect.ValueOf(loan.Arena).IsZero() }
			if loan.Release(); !held() && m.BodyBytes > 0 {
				t.Fatalf("%v: the loan was not held", batch.Schema())
			}
			if got == nil {
				continue
			}
			checkBatches(t, []arrow.RecordBatch{got}, []arrow.RecordBatch{batch})
			if got.Release(); held() {
				t.Errorf("%v: the loan is still held", batch.Schema())
			}
		}
	}
}
