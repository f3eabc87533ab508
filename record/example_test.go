package record_test

import (
	"bytes"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
)

func orders() arrow.RecordBatch {
	schema, err := query.ParseSchema("day: date32, total: decimal128(9, 2), tags: list<string>")
	if err != nil {
		log.Fatal(err)
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"day": "2026-03-04", "total": "8.50", "tags": ["gift"]},
		{"day": "2026-03-05", "total": null, "tags": []}]`))
	if err != nil {
		log.Fatal(err)
	}
	return batch
}

func ExampleExtractor() {
	extractor := record.NewExtractor(record.Options{Include: []string{"day", "total"}})
	for _, row := range extractor.Rows(orders()) {
		fmt.Println(row["day"].(record.Date).Month, row["total"])
	}
	// Output:
	// March 8.50
	// March <nil>
}

func ExampleDecode() {
	var message bytes.Buffer // as it might come from a queue
	if err := ipc.NewWriter(&message, ipc.WithSchema(orders().Schema())).Write(orders()); err != nil {
		log.Fatal(err)
	}

	rows, err := record.Decode(message.Bytes(), record.Options{RawTime: true})
	fmt.Println(rows, err)
	// Output: [map[day:20516 tags:[gift] total:8.50] map[day:20517 tags:[] total:<nil>]] <nil>
}

func ExampleAppendJSON() {
	rows := array.RecordToStructArray(orders())
	fmt.Printf("%s\n", record.AppendJSON(nil, rows, 0, record.Options{}))
	// Output: {"day":"2026-03-04","total":8.50,"tags":["gift"]}
}
