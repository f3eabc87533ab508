package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/flightd/flightd/fault"
)

func messageOf(t testing.TB, schema *arrow.Schema, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	var message bytes.Buffer
	w := ipc.NewWriter(&message, ipc.WithSchema(schema))
	for _, batch := range batches {
		if err := w.Write(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return message.Bytes()
}

func TestDecodeGivesTheRowsOfAllBatches(t *testing.T) {
	x, yz := batchOf(t, "v: dictionary<string>", `[{"v":"x"}]`), batchOf(t, "v: dictionary<string>", `[{"v":"y"},{"v":"z"}]`)
	for batches, want := range [][]Row{nil, {{"v": "x"}}, {{"v": "x"}, {"v": "y"}, {"v": "z"}}} {
		got, err := Decode(messageOf(t, x.Schema(), []arrow.RecordBatch{x, yz}[:batches]...), Options{})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d batches: got %v, %v", batches, got, err)
		}
	}
}

func TestABrokenMessageIsNotAnEmptyOne(t *testing.T) {
	batch := batchOf(t, "v: string", `[{"v":"x"}]`)
	message := messageOf(t, batch.Schema(), batch)
	// The format lets a stream end after any whole message, without its end marker.
	const marker = 8
	afterSchema := len(messageOf(t, batch.Schema())) - marker
	for length := range len(message) - marker {
		if rows, err := Decode(message[:length], Options{}); length != afterSchema && (rows != nil || !errors.Is(err, fault.Invalid)) {
			t.Errorf("cut at %d: got %v, %v", length, rows, err)
		}
	}
}

func TestASmallMessageCannotTakeAllMemory(t *testing.T) {
	const rows = 1 << 23
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.Null, Nullable: true}}, nil)
	message := messageOf(t, schema, array.NewRecordBatch(schema, []arrow.Array{array.NewNull(rows)}, rows))
	if _, err := Decode(message, Options{}); !errors.Is(err, fault.Exhausted) {
		t.Errorf("got %v", err)
	}
}

// Whatever the types, the rows and the JSON must agree on which values are null.
func TestArrowIntegrationStreams(t *testing.T) {
	data := os.Getenv("FLIGHTD_TEST_DATA")
	if data == "" {
		t.Skip("FLIGHTD_TEST_DATA is not set")
	}
	names, _ := filepath.Glob(filepath.Join(data, "conformance/arrow-integration/*/*.stream"))
	if len(names) == 0 {
		t.Fatal("found no streams")
	}
	for _, name := range names {
		message, err := os.ReadFile(name)
		if err == nil {
			_, err = DecodeWith(message, func(batch arrow.RecordBatch) ([]Row, error) {
				keys := distinctNames(batch.Schema().Fields())
				for i, row := range NewExtractor(Options{}).Rows(batch) {
					for c, values := range batch.Columns() {
						if text := AppendJSON(nil, values, i, Options{}); !json.Valid(text) || (string(text) == "null") != (row[keys[c]] == nil) {
							t.Errorf("%s, %s: %s beside %v", name, keys[c], text, row[keys[c]])
						}
					}
				}
				return nil, nil
			})
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range typeCases {
		batch := batchOf(f, "v: "+c.arrowType, `[{"v":`+c.input+`},{"v":null}]`)
		f.Add(messageOf(f, batch.Schema(), batch))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		rows, err := Decode(message, Options{})
		if err != nil {
			if rows != nil || fault.KindOf(err) == fault.Internal {
				t.Fatalf("got %d rows and %v", len(rows), err)
			}
			return
		}
		printed, err := DecodeWith(message, func(batch arrow.RecordBatch) ([][]byte, error) {
			lines := make([][]byte, batch.NumRows())
			for i := range lines {
				for _, values := range batch.Columns() {
					lines[i] = AppendJSON(lines[i], values, i, Options{})
				}
			}
			return lines, nil
		})
		if err != nil || len(printed) != len(rows) {
			t.Fatalf("printed %d of %d rows: %v", len(printed), len(rows), err)
		}
	})
}
