package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
	"github.com/flightd/flightd/store"
)

// testCase is a line of testdata/cases.jsonl: input of a kind that trips other
// tools, a request, and the right result.
type testCase struct {
	Name  string
	Loads []struct {
		Name  string
		Parts [][2]any // a count and a text; if that repeats, # in it is the repeat's number
	}
	Request query.Request

	Rows      *int64
	Types     map[string]string
	Last      map[string][]json.RawMessage // the last values of columns, as pyarrow gives them
	LoadError []string                     `json:"load_error"`
	ReadError []string                     `json:"read_error"`
}

func TestCases(t *testing.T) {
	lines, err := os.ReadFile("../../testdata/cases.jsonl")
	must(t, err)
	for name, reach := range map[string]access{"folder": inFolder, "server": behindServer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			where, done, err := reach(t.TempDir())
			must(t, err)
			defer done()
			b, err := (&location{store: where}).open(t.Context())
			must(t, err)
			defer b.Close()
			for i, line := range slices.Collect(bytes.Lines(lines)) {
				var c testCase
				must(t, json.Unmarshal(line, &c))
				c.Request.Dataset = "case" + strconv.Itoa(i)
				t.Run(c.Name, func(t *testing.T) { c.check(t, b) })
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustFail(t *testing.T, err error, words []string) {
	t.Helper()
	for _, word := range words {
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one of bad input that holds %q", err, word)
		}
	}
}

func (c testCase) check(t *testing.T, b backend) {
	if err := c.load(t.Context(), b, t.TempDir()); c.LoadError == nil {
		must(t, err)
	} else {
		mustFail(t, err, c.LoadError)
		if _, _, err := b.describe(t.Context(), c.Request); !errors.Is(err, fault.NotFound) {
			t.Errorf("the failed load left a dataset: %v", err)
		}
		return
	}
	var schema *arrow.Schema
	var count int64
	values := map[string][]string{}
	err := b.read(t.Context(), c.Request, func(rows endpoint) error {
		for schema = rows.Schema(); rows.Next(); count += rows.RecordBatch().NumRows() {
			for i, column := range rows.RecordBatch().Columns() {
				name := schema.Field(i).Name
				for row := max(0, column.Len()-len(c.Last[name])); row < column.Len(); row++ {
					values[name] = append(values[name], asPyarrow(column, row))
				}
			}
		}
		return rows.Err()
	})
	if c.ReadError != nil {
		mustFail(t, err, c.ReadError)
		return
	}
	must(t, err)
	if c.Rows != nil && count != *c.Rows {
		t.Errorf("got %d rows, want %d", count, *c.Rows)
	}
	for name, text := range c.Types {
		want, err := query.ParseType(text)
		must(t, err)
		if fields, ok := schema.FieldsByName(name); !ok || query.FormatType(fields[0].Type) != query.FormatType(want) {
			t.Errorf("got the schema %s, want %s: %s", query.FormatSchema(schema), name, text)
		}
	}
	for name, last := range c.Last {
		want, err := json.Marshal(last)
		must(t, err)
		if got := "[" + strings.Join(values[name][max(0, len(values[name])-len(last)):], ",") + "]"; got != string(want) {
			t.Errorf("%s ends in %s, want %s", name, got, want)
		}
	}
}

func (c testCase) load(ctx context.Context, b backend, dir string) error {
	for _, file := range c.Loads {
		var content []byte
		for _, part := range file.Parts {
			repeats, text := int(part[0].(float64)), part[1].(string)
			for i := range repeats {
				if repeats == 1 {
					content = append(content, text...)
				} else {
					content = append(content, strings.ReplaceAll(text, "#", strconv.Itoa(i))...)
				}
			}
		}
		path := filepath.Join(dir, file.Name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
		u, err := b.beginLoad(ctx, c.Request.Dataset, store.WriteOptions{}, ingest.Options{})
		if err != nil {
			return err
		}
		if err = u.Paths(path); err == nil {
			_, _, err = u.Commit()
		}
		if u.Close(); err != nil {
			return err
		}
	}
	return nil
}

// asPyarrow prints a value as JSON, with json values as their text and maps as lists of pairs.
func asPyarrow(a arrow.Array, i int) string {
	if extension, ok := a.(array.ExtensionArray); ok {
		a = extension.Storage()
	}
	entries, ok := a.(*array.Map)
	if !ok || a.IsNull(i) {
		return string(record.AppendJSON(nil, a, i, record.Options{}))
	}
	var pairs []string
	for entry, end := entries.ValueOffsets(i); entry < end; entry++ {
		pairs = append(pairs, "["+asPyarrow(entries.Keys(), int(entry))+","+asPyarrow(entries.Items(), int(entry))+"]")
	}
	return "[" + strings.Join(pairs, ",") + "]"
}
