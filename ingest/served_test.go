package ingest

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/spread"
)

// served returns the schema and the rows that a reader of the spreads gets.
func served(t *testing.T, sealed spreads, req query.Request) (_ *arrow.Schema, rows []string) {
	t.Helper()
	var file bytes.Buffer
	var summary spread.Summary
	w := spread.NewFileWriter(&file)
	for _, s := range sealed {
		if err := w.Append(s); err != nil {
			t.Fatal(err)
		}
		summary.Merge(s.Summary)
	}
	index, _, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	req.Dataset = "test"
	plan, err := scan.Compile(req, &summary)
	if err != nil {
		t.Fatal(err)
	}
	r := plan.Read(t.Context(), []scan.Part{{File: ioplan.FromBytes("test", file.Bytes()), Index: index}})
	defer r.Release()
	for r.Next() {
		rows = append(rows, values(r.RecordBatch())...)
	}
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
	return plan.Schema(), rows
}

func TestCellsAsServed(t *testing.T) {
	for _, c := range []struct {
		content            string
		options            Options
		wanted, schema, is string // is has | between rows
	}{
		{content: "zip,n\n007,1\n120,2\n", schema: "zip: string, n: int64", is: `"007" 1 |"120" 2 `},
		{content: "id\n31415926535897932384626\n1\n", schema: "id: decimal128(38, 0)", is: "31415926535897932384626 |1 "},
		{content: "p,n\n1.50,1\n2,2\n", schema: "p: double, n: int64", is: "1.5 1 |2.0 2 "},
		{content: "p,n\n1.50,1\n2,2\n", wanted: "p: string", schema: "p: string", is: `"1.50" |"2" `},
		{content: "Sales report\r\n\r\ncity;units\r\nKöln;3\r\nGraz;4\r\n\r\n", schema: "city: string, units: int64", is: `"Köln" 3 |"Graz" 4 `},
		{content: "a,,a\n1,2,3\n", schema: "a: int64, column_2: int64, a_2: int64", is: "1 2 3 "},
		{content: "a,b\n\"\",\"\"\n1,x\n", schema: "a: int64, b: string", is: `null "" |1 "x" `},
		{content: "a;b;c\n1,5;1.234;TRUE\n", schema: "a: double, b: int64, c: bool", is: "1.5 1234 true "},
		{content: "d\n02/01/1970\n13/01/1970\n", schema: "d: date32", is: "1 |12 "},
		{content: "d\n02/01/1970\n", options: Options{DateFormat: "mdy"}, schema: "d: date32", is: "31 "},
		{content: "n\n\"1,234\"\n", schema: "n: string", is: `"1,234" `},
		{content: "a,b\n1\n", options: Options{AllText: true}, schema: "a: string, b: string", is: `"1" "" `},
		{content: "1,2\n3\n", options: Options{NoHeader: true}, schema: "columns: list<int64>", is: "[1,2] |[3] "},
		{content: "a,b\n", schema: "a: string, b: string"},
	} {
		for _, weight := range []int{0, 1} {
			sealed, _, err := loadFolder(t, c.options, weight, map[string]string{"x.csv": c.content})
			if err != nil {
				t.Fatal(err)
			}
			schema, rows := served(t, sealed, query.Request{Schema: c.wanted})
			if want, _ := query.ParseSchema(c.schema); !schema.Equal(want) || strings.Join(rows, "|") != c.is {
				t.Errorf("%q is served as %s %q", c.content, query.FormatSchema(schema), rows)
			}
		}
	}
}
