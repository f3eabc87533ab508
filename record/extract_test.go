package record

import (
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestIncludeFollowsTheSchema(t *testing.T) {
	e := NewExtractor(Options{Include: []string{"a", "c"}})
	first := e.Rows(batchOf(t, "a: bool, b: bool", `[{"a":true,"b":true}]`))
	second := e.Rows(batchOf(t, "c: string, b: bool, a: bool", `[{"a":false,"b":true,"c":"x"}]`))
	if got := append(first, second...); !reflect.DeepEqual(got, []Row{{"a": true}, {"a": false, "c": "x"}}) {
		t.Errorf("got %v", got)
	}
}

func TestRepeatedNamesAreAllKept(t *testing.T) {
	got := distinctNames([]arrow.Field{{Name: "a"}, {Name: "a"}, {Name: "a_2"}, {Name: "a"}})
	if !slices.Equal(got, []string{"a", "a_3", "a_2", "a_4"}) {
		t.Errorf("got %v", got)
	}
}

func TestDictionariesAreDecodedOnceForEachBatch(t *testing.T) {
	e := NewExtractor(Options{})
	batch := batchOf(t, "v: dictionary<binary>", `[{"v":"AQ=="},{"v":"AQ=="}]`)
	rows, again := e.Rows(batch), e.Rows(batch)
	address := func(r Row) *byte { return &r["v"].([]byte)[0] }
	if address(rows[0]) != address(rows[1]) || address(rows[0]) == address(again[0]) {
		t.Error("an entry should be shared within a batch, and only there")
	}
}

func TestRowsOutliveTheirBatch(t *testing.T) {
	batch := batchOf(t, "s: string, b: binary", `[{"s":"x","b":"AQ=="}]`)
	rows := NewExtractor(Options{}).Rows(batch)
	for _, values := range batch.Columns() {
		clear(values.Data().Buffers()[2].Bytes())
	}
	if !reflect.DeepEqual(rows, []Row{{"s": "x", "b": []byte{1}}}) {
		t.Errorf("got %v", rows)
	}
}
