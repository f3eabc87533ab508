package arrowipc

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func fileOf(batch arrow.RecordBatch) []byte {
	var file bytes.Buffer
	w := must(ipc.NewFileWriter(&file, ipc.WithSchema(batch.Schema())))
	must(0, w.Write(batch))
	must(0, w.Close())
	return file.Bytes()
}

func decodeFile(file []byte) ([]arrow.RecordBatch, error) {
	r, err := NewFileReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	return readAll(r)
}

func TestStreamsInARow(t *testing.T) {
	numbers, words := batchOf(arrayOf(whole, `[1]`)), batchOf(arrayOf(coded, `["a"]`))
	schemaOnly := EncodeSchema(words.Schema())
	input := slices.Concat(streamOf(Uncompressed, numbers), schemaOnly, streamOf(Zstd, words), schemaOnly)
	empty := EmptyBatch(words.Schema())
	checkBatches(t, must(decodeAll(input)), []arrow.RecordBatch{numbers, empty, words, empty})
}

func TestAFileCutAnywhereIsAnError(t *testing.T) {
	batch := batchOf(arrayOf(coded, `["a", null]`))
	file := fileOf(batch)
	for _, decode := range []func([]byte) ([]arrow.RecordBatch, error){decodeAll, decodeFile} {
		checkBatches(t, must(decode(file)), []arrow.RecordBatch{batch})
		for size := range file {
			if _, err := decode(file[:size]); err == nil {
				t.Fatalf("the first %d of %d bytes were taken for a file", size, len(file))
			}
		}
	}
}

func TestAPipedFileAsPolarsWritesIt(t *testing.T) {
	batch := batchOf(arrayOf(coded, `["a", "b"]`))
	file := append([]byte(fileMagic+"\x00\x00"), SchemaHeader(EncodeSchema(batch.Schema()))...)
	messages := new(Encoder).Encode(batch)
	for _, m := range []*Message{messages[1], messages[1], messages[0]} {
		file = append(appendFramed(file, m.Header), bytes.Join(m.Body, nil)...)
	}
	file = append(le.AppendUint32(appendFramed(file, nil), 0), fileMagic...)
	checkBatches(t, must(decodeAll(file)), []arrow.RecordBatch{batch, batch})
}

func TestAFalseBodyLengthIsNotAllocated(t *testing.T) {
	batch := batchOf(arrayOf(whole, `[1]`))
	header := new(Encoder).Encode(batch)[0].Header
	le.PutUint64(header[rootOf(header).field(messageBodyLength):], 1<<30)
	checkRefused(t, "cut short", func() error {
		_, err := decodeAll(appendFramed(EncodeSchema(batch.Schema()), header))
		return err
	})
}

func TestIntegrationFiles(t *testing.T) {
	streams, _ := filepath.Glob(filepath.Join(os.Getenv("FLIGHTD_TEST_DATA"), "conformance/arrow-integration/*/*.stream"))
	if len(streams) == 0 {
		t.Skip("FLIGHTD_TEST_DATA does not hold Arrow's integration files")
	}
	for _, path := range streams {
		t.Run(filepath.Base(path), func(t *testing.T) {
			stream, file := must(os.ReadFile(path)), must(os.ReadFile(strings.TrimSuffix(path, "stream")+"arrow_file"))
			oracle := must(ipc.NewReader(bytes.NewReader(stream)))
			want := must(readAll(oracle))
			if len(want) == 0 {
				want = append(want, EmptyBatch(oracle.Schema()))
			}
			got := must(decodeAll(stream))
			checkBatches(t, got, want)
			checkBatches(t, must(decodeAll(file)), want)
			checkBatches(t, must(decodeFile(file)), want)
			checkStream(t, streamOf(Uncompressed, got...), want...)
		})
	}
}
