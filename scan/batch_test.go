package scan

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// sparseRow has some of 70 fields, from nearly always to hardly ever, of every layout that is counted off.
func sparseRow(r *rand.Rand, number int) string {
	row := fmt.Sprintf(`{"n":%d`, number)
	for field := range 70 {
		if r.IntN(1+field*field/40) > 0 {
			continue
		}
		value := []string{
			fmt.Sprintf(`"%x"`, r.Uint64()), fmt.Sprintf(`"label %d"`, r.IntN(5)), fmt.Sprint(r.IntN(999)),
			fmt.Sprintf(`[%d.5,1.25]`, r.IntN(9)), fmt.Sprintf(`{"at":"2026-01-%02dT10:00:%02d"}`, 1+r.IntN(28), r.IntN(60)),
		}[field%5]
		if field%2 == 0 && r.IntN(4) == 0 {
			value = "null"
		}
		row += fmt.Sprintf(`,"f%d":%s`, field, value)
	}
	return row + "}"
}

func withoutNulls(t *testing.T, row string) (fields map[string]any) {
	t.Helper()
	must(t, json.Unmarshal([]byte(row), &fields))
	maps.DeleteFunc(fields, func(_ string, v any) bool { return v == nil })
	return fields
}

func TestSparseBatchesStayWholeAfterTheirScan(t *testing.T) {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]string, 16_000)
	for i := range rows {
		rows[i] = sparseRow(r, i)
	}
	d := new(dataset).add(t, sealJSON(t, rows[:9000]...), sealJSON(t, rows[9000:]...))
	p, err := Compile(query.Request{}, &d.summary)
	must(t, err)
	var kept []arrow.RecordBatch
	reader := p.Read(t.Context(), d.parts)
	for reader.Next() {
		reader.RecordBatch().Retain()
		kept = append(kept, reader.RecordBatch())
	}
	must(t, reader.Err())
	if reader.Release(); len(kept) < 4 {
		t.Fatalf("%d batches do not cut each spread", len(kept))
	}

	// This scan takes whatever memory the first one gave back.
	some, err := d.read(t, query.Request{Where: "f7 < 30"})
	if must(t, err); len(some.rows) < 50 {
		t.Fatalf("only %d rows pass", len(some.rows))
	}
	got := some.rows
	for _, batch := range kept {
		for i := range int(batch.NumRows()) {
			got = append(got, rowText(batch, i, false))
		}
	}
	for _, row := range got {
		fields := withoutNulls(t, row)
		if want := rows[int(fields["n"].(float64))]; !reflect.DeepEqual(fields, withoutNulls(t, want)) {
			t.Fatalf("got %v, want %s", fields, want)
		}
	}
	if len(got) != len(some.rows)+len(rows) {
		t.Errorf("got %d rows", len(got)-len(some.rows))
	}
}

func TestGaugeFindsTheHeavyRows(t *testing.T) {
	for name, heavy := range map[string]func(number int) string{
		"text":       func(n int) string { return fmt.Sprintf(`{"a":"%d%s"}`, n, strings.Repeat("x", 20_000)) },
		"dictionary": func(n int) string { return fmt.Sprintf(`{"a":"%d%s"}`, n%2, strings.Repeat("x", 20_000)) },
		"sparse":     func(int) string { return `{"b":{"c":[` + strings.Repeat("[1.5,2],", 1000) + `null]}}` },
	} {
		rows := make([]string, 2000)
		for i := range rows {
			if rows[i] = `{"a":"light"}`; i >= 1500 && i < 1600 {
				rows[i] = heavy(i)
			}
		}
		r, err := sealJSON(t, rows...).Open()
		must(t, err)
		root, err := r.Decode(spread.Everything, r.All())
		must(t, err)
		g := newGauge(root, 1)
		if first, later := g.batch(0, 500_000), g.batch(1520, 500_000); first < 1500 || first > 1530 || later < 10 || later > 30 {
			t.Errorf("%s: batches of %d and %d rows", name, first, later)
		}
	}
}

func TestFewRowsDoNotKeepTheirSpread(t *testing.T) {
	rows := make([]string, 20_000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"n":%d,"text":"%x%s"}`, i, i*i, strings.Repeat("y", 100))
	}
	d := new(dataset).add(t, slices.Repeat([]*spread.Sealed{sealJSON(t, rows...)}, 40)...)
	p, err := Compile(query.Request{Where: "n = 7"}, &d.summary)
	must(t, err)
	live := func() (stats runtime.MemStats) {
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return stats
	}
	before, reader := live().HeapAlloc, p.Read(t.Context(), d.parts)
	var kept []arrow.RecordBatch
	for reader.Next() {
		reader.RecordBatch().Retain()
		kept = append(kept, reader.RecordBatch())
	}
	reader.Release()
	if grown := int64(live().HeapAlloc) - int64(before); len(kept) != 40 || grown > 40<<20 {
		t.Errorf("%d rows keep %d MiB", len(kept), grown>>20)
	}
	runtime.KeepAlive(kept)
}
