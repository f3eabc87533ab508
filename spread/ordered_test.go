package spread_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/spread"
)

func TestMergerKeepsTheOrderOfDictionaries(t *testing.T) {
	grade := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String, Ordered: true}
	origin := spread.Origin{Format: spread.Arrow, Schema: arrow.NewSchema([]arrow.Field{{Name: "v", Type: grade}}, nil)}
	var m spread.Merger
	var done []*spread.Sealed
	for _, entries := range [][]string{{"low"}, {"low", "high"}, {"low", "mid", "high"}} {
		root := new(spread.Node)
		id := root.AddField("v")
		v := root.Child(id)
		for _, entry := range entries {
			v.Elements().Strings.Append([]byte(entry))
			v.Elem.Mark(spread.String)
		}
		v.Codes = []int32{0}
		v.Mark(spread.Coded)
		root.AppendObject([]int32{id})
		done = append(done, must(m.Add(new(spread.Encoder).Seal(root, origin), nil))...)
	}
	if done = append(done, m.Flush()...); len(done) != 2 || done[0].Entry.Rows != 2 {
		t.Errorf("got %d spreads, the first of %d rows; want 2, of 2", len(done), done[0].Entry.Rows)
	}
}
