package scan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

var _ array.RecordReader = (*Reader)(nil)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func request(t testing.TB, keys string) query.Request {
	t.Helper()
	req, err := query.ParseRequest([]byte(`{"dataset":"d",` + keys + "}"))
	must(t, err)
	return req
}

const orders = `{"id":1,"user":{"name":"a","age":3},"items":[{"sku":"x","tags":["t","u"]},{"sku":"y"}],"id.orig":7,"m":1}
{"id":2,"user":{"name":"b","age":"old"},"items":[],"m":"one"}`

func TestRequests(t *testing.T) {
	d := jsonDataset(t, orders)
	for keys, want := range map[string]string{
		`"select":["user.*"]`:                                                         `{"name":"a","age":3} {"name":"b","age":"old"}`,
		`"select":["m.*"],"schema":"k: int8"`:                                         `{"k":null} {"k":null}`,
		`"select":["$ AS row"],"where":"id = 2"`:                                      `{"row":{"id":2,"user":{"name":"b","age":"old"},"items":[],"m":"one"}}`,
		`"select":["items[].sku","items[1].sku AS second"]`:                           `{"items[].sku":["x","y"],"second":"y"} {"items[].sku":[],"second":null}`,
		`"select":["user.name AS who"],"where":"who = 'b'"`:                           `{"who":"b"}`,
		`"unnest":["items AS i","i.tags AS t"],"select":["i.sku AS s","t"]`:           `{"s":"x","t":"t"} {"s":"x","t":"u"}`,
		`"unnest":["items[].tags AS t"],"select":["t"],"limit":1`:                     `{"t":"t"}`,
		`"select":["m"],"mixed":"text"`:                                               `{"m":"1"} {"m":"one"}`,
		`"select":["m"],"mixed":"union"`:                                              `{"m":1} {"m":"one"}`,
		`"select":["user"],"types":{"user.age":"int8"},"on_mismatch":"null"`:          `{"user":{"name":"a","age":3}} {"user":{"name":"b","age":null}}`,
		`"schema":"m: int8, new: bool","on_mismatch":"null","where":"m IS NULL"`:      `{"m":null,"new":null}`,
		`"select":["nope AS a","id"],"schema":"id: string, a: int8","where":"id='1'"`: `{"id":"1","a":null}`,
		`"schema":"id: int8, _rest: map<string, json>","where":"id = 2","lines":true`: `{"id":2,"_rest":{"user":{"name":"b","age":"old"},"items":[],"m":"one"}}`,
	} {
		got, err := d.read(t, request(t, keys))
		if rows := strings.Join(got.rows, " "); err != nil || rows != want {
			t.Errorf("%s:\ngot  %s, %v\nwant %s", keys, rows, err, want)
		}
	}
}

func TestErrorsSayHowToMendThem(t *testing.T) {
	d := jsonDataset(t, orders)
	for keys, want := range map[string]string{
		`"select":["user.nmae"]`:                 "no row has the path user.nmae: did you mean user.name?",
		`"select":["items.sku"]`:                 "did you mean items[].sku?",
		`"select":["id[]"]`:                      "no row has an array at id",
		`"select":["id.*"]`:                      "no fields to lift",
		`"select":["id","m AS id"]`:              "rename one with AS",
		`"select":["id"],"schema":"ID: int8"`:    "select gives only id",
		`"where":"id = 'x'"`:                     "id is int64, and 'x' does not convert",
		`"where":"items = 1"`:                    "test its elements, as items[]",
		`"where":"id LIKE '1%'"`:                 "give it the type string",
		`"schema":"user: struct<age: int8>"`:     `column user.age, row 2: "old" does not convert to int8`,
		`"types":{"m":"int8"},"where":"m > 5"`:   `column m, row 2: "one" does not convert`,
		`"schema":"\"id.orig\": int64 not null"`: "row 2: the value is null or missing",
	} {
		if _, err := d.read(t, request(t, keys)); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", keys, err, want)
		}
	}
}

func TestPathsUnderAMap(t *testing.T) {
	d := generated(t, 1, 1, 100, func(i int) string { return fmt.Sprintf(`{"by":{"u%d":1}}`, i) })
	if _, err := Compile(query.Request{Where: "by.nobody IS NULL"}, &d.summary); err != nil {
		t.Errorf("a read under a map: %v", err)
	}
	if _, err := Compile(query.Request{Types: map[string]string{"by.u1": "string"}}, &d.summary); !errors.Is(err, fault.Invalid) {
		t.Errorf("a type for one key of a map: %v", err)
	}
	if _, err := CompileDelete("by.nobody IS NULL", &d.summary); !errors.Is(err, fault.Invalid) {
		t.Errorf("a delete under a map: %v", err)
	}
}

func generated(t testing.TB, files, spreads, rows int, row func(i int) string) *dataset {
	d, lines := new(dataset), make([]string, rows)
	for file := range files {
		var sealed []*spread.Sealed
		for s := range spreads {
			for i := range lines {
				lines[i] = row((file*spreads+s)*rows + i)
			}
			sealed = append(sealed, sealJSON(t, lines...))
		}
		d.add(t, sealed...)
	}
	return d
}

func TestSkipping(t *testing.T) {
	id := func(i int) string { return fmt.Sprintf("%x", uint64(i)*0x9e3779b97f4a7c15) }
	d := generated(t, 2, 2, 40_000, func(i int) string {
		if i%7 == 0 {
			return fmt.Sprintf(`{"n":%d,"id":%q,"mixed":"n/a"}`, i, id(i))
		}
		return fmt.Sprintf(`{"n":%d,"id":%q,"mixed":%d}`, i, id(i), i)
	})
	for where, want := range map[string]Stats{
		"n = 39000":                 {FilesSkipped: 1, SpreadsSkipped: 3},
		"mixed = 39000":             {FilesSkipped: 1, SpreadsSkipped: 3},
		"id = '" + id(39_000) + "'": {SpreadsSkipped: 3},
	} {
		got, err := d.read(t, query.Request{Where: where})
		must(t, err)
		if s := got.stats; s.Rows != 1 || s.FilesSkipped != want.FilesSkipped || s.SpreadsSkipped != want.SpreadsSkipped || s.PagesSkipped == 0 {
			t.Errorf("%s:\n%v", where, s)
		}
	}
	got, err := d.read(t, query.Request{Schema: "n: int64"})
	if err != nil || got.stats.BytesRead > got.stats.BytesStored/20 {
		t.Errorf("one small column: %v\n%v", err, got.stats)
	}
}

func TestBatchesAreCutByBytes(t *testing.T) {
	d := generated(t, 1, 1, 3000, func(i int) string { return `{"v":"` + strings.Repeat("x", i/2990*900_000) + `"}` })
	p, err := Compile(query.Request{}, &d.summary)
	must(t, err)
	r := p.Read(t.Context(), d.parts)
	defer r.Release()
	for r.Next() {
		var stream strings.Builder
		must(t, arrowipc.NewWriter(&stream, r.Schema(), 0).Write(r.RecordBatch()))
		if stream.Len() >= 4<<20 {
			t.Errorf("a batch of %d bytes", stream.Len())
		}
	}
	if r.Err() != nil || r.Stats().Rows != 3000 {
		t.Errorf("%d rows, error %v", r.Stats().Rows, r.Err())
	}
}

func TestAColumnOutlivesItsBatchIfRetained(t *testing.T) {
	d := generated(t, 20, 1, 100, func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) })
	p, err := Compile(query.Request{}, &d.summary)
	must(t, err)
	r := p.Read(t.Context(), d.parts)
	r.Next()
	first := r.RecordBatch().Column(0)
	first.Retain()
	for r.Next() {
	}
	if r.Release(); first.ValueStr(99) != "99" {
		t.Errorf("its last value became %s", first.ValueStr(99))
	}
}

func TestCancelStopsAScan(t *testing.T) {
	d := generated(t, 30, 1, 10, func(int) string { return `{"n":1}` })
	p, err := Compile(query.Request{}, &d.summary)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	r := p.Read(ctx, d.parts)
	defer r.Release()
	r.Next()
	if cancel(); r.Next() || !errors.Is(r.Err(), context.Canceled) || r.Stats().SpreadsSkipped == 0 {
		t.Errorf("error %v after\n%v", r.Err(), r.Stats())
	}
}

func TestUnnestIsBounded(t *testing.T) {
	many := "[" + strings.Repeat("0,", 5000) + "0]"
	_, err := jsonDataset(t, `{"a":`+many+"}").read(t, query.Request{Unnest: []string{"a AS x", "a AS y"}})
	if !errors.Is(err, fault.Exhausted) {
		t.Errorf("got %v", err)
	}
}

// FuzzRequest checks that any request is refused as invalid, or gives sound batches.
func FuzzRequest(f *testing.F) {
	d := jsonDataset(f, orders)
	f.Add("user.*", "items AS i", "i.sku IN ('x', 2) OR NOT m < 1.5", "name: string_view, age: dictionary<values=int8, indices=int8>")
	f.Add("items[].tags[0] AS v", "", "user.age BETWEEN DATE '2020-01-01' AND 3", "v: large_list<sparse_union<a: date32=0, b: json=1>>")
	f.Add("id", "", "1 = 1", "")
	f.Add("", "", "id >= 1", "user: map<string, timestamp[s]>, items: fixed_size_list<struct<sku: binary not null>>[2]")
	f.Fuzz(func(t *testing.T, selected, unnest, where, schema string) {
		req := query.Request{Dataset: "d", Where: where, Schema: schema, OnMismatch: "null", Lines: len(where)%4 == 0}
		if selected != "" {
			req.Select = []string{selected}
		}
		if unnest != "" {
			req.Unnest = []string{unnest}
		}
		if req.Validate() != nil {
			return
		}
		if _, err := d.read(t, req); err != nil && !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.Exhausted) {
			t.Fatal(err)
		}
	})
}
