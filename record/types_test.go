package record

import (
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/query"
)

// batchOf builds a batch from schema text and arrow-go's JSON form of its rows.
func batchOf(t testing.TB, schemaText, rows string) arrow.RecordBatch {
	t.Helper()
	schema, err := query.ParseSchema(schemaText)
	if err != nil {
		t.Fatal(err)
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	if err != nil {
		t.Fatalf("%s: %v", schemaText, err)
	}
	return batch
}

type list = []any

var typeCases = []struct {
	arrowType, input string
	value            any
	json             string // if not the input
	raw              any    // the value with RawTime, if it differs
}{
	{"null", "null", nil, "", nil},
	{"bool", "true", true, "", nil},
	{"int8", "-128", int64(-128), "", nil},
	{"int16", "-300", int64(-300), "", nil},
	{"int32", "-70000", int64(-70000), "", nil},
	{"int64", "-9223372036854775808", int64(-1 << 63), "", nil},
	{"uint8", "200", int64(200), "", nil},
	{"uint16", "65535", int64(65535), "", nil},
	{"uint32", "4294967295", int64(1<<32 - 1), "", nil},
	{"uint64", "18446744073709551615", uint64(1<<64 - 1), "", nil},
	{"halffloat", "1.5", float32(1.5), "", nil},
	{"float", "0.1", float32(0.1), "", nil},
	{"double", "2", 2.0, "2.0", nil},
	{"decimal32(5, 3)", `"-0.050"`, Decimal{big.NewInt(-50), 3}, "-0.050", nil},
	{"decimal64(5, 0)", `"12"`, Decimal{big.NewInt(12), 0}, "12", nil},
	{"decimal128(38, 1)", `"922337203685477580.8"`, Decimal{new(big.Int).SetUint64(1 << 63), 1}, "922337203685477580.8", nil},
	{"decimal256(50, 2)", `"-1.50"`, Decimal{big.NewInt(-150), 2}, "-1.50", nil},
	{"string", `"a\"<é"`, `a"<é`, "", nil},
	{"large_string", `""`, "", "", nil},
	{"string_view", `"longer than twelve bytes"`, "longer than twelve bytes", "", nil},
	{"binary", `"AP8="`, []byte{0, 255}, "", nil},
	{"large_binary", `""`, []byte{}, "", nil},
	{"binary_view", `"AP8="`, []byte{0, 255}, "", nil},
	{"fixed_size_binary[2]", `"AP8="`, []byte{0, 255}, "", nil},
	{"date32", `"1969-12-31"`, Date{1969, 12, 31}, "", int64(-1)},
	{"date64", `"1970-01-02"`, Date{1970, 1, 2}, "", int64(86_400_000)},
	{"time32[ms]", `"00:00:01.250"`, TimeOfDay(1250 * time.Millisecond), "", int64(1250)},
	{"time64[ns]", `"00:00:00.000000001"`, TimeOfDay(1), "", int64(1)},
	{"timestamp[ns]", `"1969-12-31T23:59:59.999999999"`, time.Unix(0, -1).UTC(), "", int64(-1)},
	{"timestamp[s, tz=UTC]", `"1970-01-01T00:01:00Z"`, time.Unix(60, 0).UTC(), "", int64(60)},
	{"duration[ms]", "-3723500", "-PT1H2M3.500S", `"-PT1H2M3.500S"`, nil},
	{"month_interval", `{"months":14}`, "P14M", `"P14M"`, nil},
	{"day_time_interval", `{"days":0,"milliseconds":0}`, "P0D", `"P0D"`, nil},
	{"month_day_nano_interval", `{"months":1,"days":-2,"nanoseconds":-60000000001}`, "P1M-2DT-1M-0.000000001S", `"P1M-2DT-1M-0.000000001S"`, nil},
	{"list<date32>", `["1970-01-03",null]`, list{Date{1970, 1, 3}, nil}, "", list{int64(2), nil}},
	{"large_list<list<bool>>", "[[],[true]]", list{list{}, list{true}}, "", nil},
	{"list_view<int8>", "[1,2]", list{int64(1), int64(2)}, "", nil},
	{"large_list_view<int8>", "[]", list{}, "", nil},
	{"fixed_size_list<int8>[2]", "[1,null]", list{int64(1), nil}, "", nil},
	{"struct<a: int8, b: struct<>>", `{"a":null,"b":{}}`, Row{"a": nil, "b": Row{}}, "", nil},
	{"map<string, bool>", `[{"key":"k","value":null}]`, Row{"k": nil}, `{"k":null}`, nil},
	{"map<list<string>, bool>", `[{"key":["k"],"value":true}]`, Row{`["k"]`: true}, `{"[\"k\"]":true}`, nil},
	{"list<dictionary<string>>", `["x","y",null,"x"]`, list{"x", "y", nil, "x"}, "", nil},
	{"run_end_encoded<int16, string>", `"x"`, "x", "", nil},
	{"list<sparse_union<i: int8=3, s: string=5>>", `[[5,"x"],[3,1],[3,null]]`, list{"x", int64(1), nil}, `["x",1,null]`, nil},
	{"dense_union<i: int8, s: string>", `[1,"x"]`, "x", `"x"`, nil},
	{"json", `"[1.50,\r\n  {}]"`, json.RawMessage("[1.50,\r\n  {}]"), "[1.50,{}]", nil},
	{"uuid", `"00112233-4455-6677-8899-aabbccddeeff"`, "00112233-4455-6677-8899-aabbccddeeff", "", nil},
	{"bool8", "true", true, "", nil},
}

// Each value is read from a slice, since offsets are what readers of Arrow get wrong.
func TestEveryType(t *testing.T) {
	for _, c := range typeCases {
		t.Run(c.arrowType, func(t *testing.T) {
			row := `{"v":` + c.input + "}"
			batch := batchOf(t, "v: "+c.arrowType, "["+row+`,{"v":null},`+row+`,{"v":null}]`).NewSlice(2, 4)
			if c.raw == nil {
				c.raw = c.value
			}
			for rawTime, want := range map[bool]any{false: c.value, true: c.raw} {
				if got := NewExtractor(Options{RawTime: rawTime}).Rows(batch); !reflect.DeepEqual(got, []Row{{"v": want}, {"v": nil}}) {
					t.Errorf("RawTime %v: got %#v, want %#v", rawTime, got, want)
				}
			}
			if c.json == "" {
				c.json = c.input
			}
			got := AppendJSON(AppendJSON([]byte(","), batch.Column(0), 0, Options{}), batch.Column(0), 1, Options{})
			if string(got) != ","+c.json+"null" {
				t.Errorf("got JSON %s, want %s", got, c.json)
			}
		})
	}
}

func TestTextIsUnquoted(t *testing.T) {
	batch := batchOf(t, "a: dictionary<string>, b: date32, c: list<string>, d: json, e: int8",
		`[{"a":"\"x\"","b":"2026-03-04","c":["y"],"d":"\"z\"","e":null}]`)
	for i, want := range []string{`"x"`, "2026-03-04", `["y"]`, `"z"`, ""} {
		if got, null := AppendText([]byte("|"), batch.Column(i), 0, Options{}); string(got) != "|"+want || null != (want == "") {
			t.Errorf("got %s (null: %v), want %s", got, null, want)
		}
	}
}

func TestPrintingDoesNotAllocate(t *testing.T) {
	batch := batchOf(t, "v: struct<s: string, f: double, t: timestamp[us, tz=+01:00], d: decimal128(9, 2), m: map<int8, list<binary>>>",
		`[{"v":{"s":"a\n","f":0.5,"t":1,"d":"0.05","m":[{"key":1,"value":["AP8="]}]}}]`)
	buffer := make([]byte, 0, 256)
	if n := testing.AllocsPerRun(10, func() { AppendJSON(buffer, batch.Column(0), 0, Options{}) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
