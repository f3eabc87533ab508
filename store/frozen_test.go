package store

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread/column"
)

// frozenStore was written once, by the release that introduced its format, and must open whole
// in every later one. The functions below give the rows that went in: never change them.
const frozenStore = "../testdata/frozen-v1.zip"

// frozenJSON has a column for every encoding, and enough rows for zones, a filter, a group and a loan.
func frozenJSON() (rows []string) {
	r := rand.NewPCG(1, 2)
	for i := range uint64(4200) {
		pick, id := r.Uint64()%40, r.Uint64()
		noise := "null"
		if i%20 == 0 {
			noise = fmt.Sprintf("0.%016d", r.Uint64()%1e16)
		}
		rows = append(rows, fmt.Sprintf(
			`{"n":%d,"id":"%016x","also":["%016x"],"code":%d,"name":"name %d","run":%d,"few":%d,"ns":%d,"price":%d.%02d,"at":"2026-01-01T00:%02d:%02dZ",`+
				`"url":"https://example.com/%x","mixed":%s,"by":{"k%d":true},"noise":%s,"skewed":%d}`,
			i, id, id, pick*1000, pick, i/300*7%5, 1<<(r.Uint64()%6*9), r.Uint64()%9999*1e9, pick, i%100, i/70, i%60,
			i*i*i, []string{`1e3`, `null`, `"x"`, `[]`, `{}`, `false`}[i%6], r.Uint64()%900, noise, id%(1<<(pick%18))))
	}
	return rows
}

const (
	frozenCSV     = "day;sum;zip\n03/04/2026;1,5;007\n25/04/2026;;12\n"
	frozenCSVRows = `{"day":"2026-04-03","sum":1.5,"zip":"007"} {"day":"2026-04-25","sum":null,"zip":"12"}`

	frozenSchema = "f: float not null, at: timestamp[ms, tz=UTC], raw: binary, d: decimal128(5, 2), tag: dictionary<values=string, indices=int8>, s: struct<l: list<int8>>"
	frozenArrow  = `{"f":0.5,"at":"2026-01-02T03:04:05.678Z","raw":"AAE=","d":1.50,"tag":"a","s":{"l":[1,null]}} {"f":0.1,"at":null,"raw":null,"d":null,"tag":null,"s":null}`

	frozenAppends = ledgerSpan + 2
)

func loadInto(s *Store, dataset string, o WriteOptions, options ingest.Options, add func(*ingest.Loader) error) {
	w := must(s.Begin(ctx, dataset, o))
	l := must(ingest.NewLoader(ctx, w, options))
	defer l.Close()
	must(0, add(l))
	must(l.Finish())
	must(w.Commit())
}

func writeFrozen(t *testing.T) {
	folder := t.TempDir()
	s := openAt(t, folder)
	w := must(s.Begin(ctx, "json", WriteOptions{}))
	check(t, w.Append(seal(frozenJSON()...)))
	must(w.Commit())
	loadInto(s, "csv", WriteOptions{}, ingest.Options{Decimal: ",", DateFormat: "dmy"}, func(l *ingest.Loader) error {
		return l.Read(ingest.File{Path: "a.csv"}, strings.NewReader(frozenCSV))
	})
	loadInto(s, "arrow", WriteOptions{}, ingest.Options{}, func(l *ingest.Loader) error {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, must(query.ParseSchema(frozenSchema)), strings.NewReader(frozenArrow), array.WithMultipleDocs())
		check(t, err)
		return l.Batch(batch)
	})
	put(s, 1)
	must(write(s, "d", WriteOptions{Mode: Replace}, rowsOf(2, 3)...))
	must(s.GC(ctx, 0))
	put(s, 4)
	must(s.Compact(ctx, "d"))
	must(s.Delete(ctx, "d", "n = 3"))
	must(s.Drop(ctx, "d"))
	must(s.Restore(ctx, "d", 6))
	s.interval = ledgerSpan / 2
	for i := range frozenAppends {
		must(write(s, "many", WriteOptions{ID: fmt.Sprint("put ", i)}, row(i)))
	}
	out := must(os.OpenFile(frozenStore, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
	archive := zip.NewWriter(out)
	check(t, archive.AddFS(os.DirFS(folder)))
	check(t, archive.Close())
	check(t, out.Close())
}

func TestFrozenStoreOpensWhole(t *testing.T) {
	if os.Getenv("FLIGHTD_FREEZE") != "" { // for a new format; it never overwrites
		writeFrozen(t)
	}
	archive, folder := must(zip.OpenReader(frozenStore)), t.TempDir()
	defer archive.Close()
	check(t, os.CopyFS(folder, archive))
	s := openAt(t, folder)
	wantSound(t, s)
	lines := func(dataset, where string) []string {
		return must(drain(s.Query(ctx, query.Request{Dataset: dataset, Where: where, Lines: true})))
	}

	rows := frozenJSON()
	id := strings.Split(rows[4000], `"`)[5]
	if !slices.Equal(lines("json", ""), rows) || !slices.Equal(lines("json", "n > 3000 AND id = '"+id+"'"), rows[4000:4001]) {
		t.Error("the JSON rows differ")
	}
	var used []string
	for _, path := range must(s.Stats(ctx, "json")).Paths {
		used = append(used, path.Encodings...)
	}
	for _, encoding := range column.Encodings(1<<15 - 2).Names() {
		if !slices.Contains(used, encoding) {
			t.Errorf("no column has the encoding %s", encoding)
		}
	}
	for dataset, want := range map[string]string{"csv": frozenCSVRows, "arrow": frozenArrow} {
		if got := strings.Join(lines(dataset, ""), " "); got != want {
			t.Errorf("%s has\n%s, want\n%s", dataset, got, want)
		}
	}
	if got := must(s.Query(ctx, query.Request{Dataset: "arrow"})).Schema; !got.Equal(must(query.ParseSchema(frozenSchema))) {
		t.Errorf("the Arrow schema is %v", got)
	}

	var operations []string
	for _, v := range must(s.History(ctx, "d")) {
		operations = append(operations, v.Operation)
	}
	if got := strings.Join(operations, " "); got != "replace gc append compact delete drop restore" {
		t.Errorf("the history is %s", got)
	}
	wantRows(t, s, query.Request{}, 2, 4)
	wantRows(t, s, query.Request{Version: new(int64(5))}, 2, 3, 4)
	wantRows(t, s, query.Request{Version: new(int64(5)), Since: new(int64(3))}, 4)
	if again := must(write(s, "many", WriteOptions{ID: "put 0"}, row(0))); !again.Duplicate || len(lines("many", "")) != frozenAppends {
		t.Errorf("a repeated write gave %+v", again)
	}
}
