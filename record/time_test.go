package record

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/query"
)

func TestTemporalEdges(t *testing.T) {
	for _, c := range []struct {
		arrowType string
		value     int64
		want      string
	}{
		{"date32", -719529, "-0001-12-31"},
		{"date32", 2932897, "+10000-01-01"},
		{"date64", -1, "1969-12-31T23:59:59.999"},
		{"time32[s]", 86400, "24:00:00"},
		{"time32[s]", -1, "-00:00:01"},
		{"timestamp[s]", math.MaxInt64, "+292277026596-12-04T15:30:07"},
		{"timestamp[s]", math.MinInt64, "-292277022657-01-27T08:29:52"},
		{"timestamp[us, tz=-03:30]", 1, "1969-12-31T20:30:00.000001-03:30"},
		{"timestamp[s, tz=Europe/Paris]", -3e9, "1874-12-07T18:40:00Z"},
		{"timestamp[s, tz='unknown']", 0, "1970-01-01T00:00:00Z"},
		{"duration[s]", 0, "PT0S"},
		{"duration[s]", 7200, "PT2H"},
		{"duration[ns]", math.MinInt64, "-PT2562047H47M16.854775808S"},
	} {
		arrowType, err := query.ParseType(c.arrowType)
		if err != nil {
			t.Fatal(err)
		}
		if got := AppendTemporal(nil, arrowType, c.value); string(got) != c.want {
			t.Errorf("%s %d: got %s, want %s", c.arrowType, c.value, got, c.want)
		}
	}
}

func TestTimestampsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	arrowType := &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "America/St_Johns"}
	for range 10_000 {
		v := int64(random.Uint64())
		text := AppendTemporal(nil, arrowType, v)
		if back, err := time.Parse(time.RFC3339Nano, string(text)); err != nil || back.UnixNano() != v {
			t.Fatalf("%d is printed as %s (%v)", v, text, err)
		}
	}
}

func TestPrintingLeavesATypeEqualToItsTwin(t *testing.T) {
	coded := func() *arrow.DictionaryType {
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: &arrow.TimestampType{TimeZone: "+05:30"}}
	}
	printed := coded()
	AppendTemporal(nil, printed.ValueType, 0)
	if !arrow.TypeEqual(printed, coded()) {
		t.Error("printing a value changed its type")
	}
}
