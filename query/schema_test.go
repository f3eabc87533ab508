package query

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
)

// typeCases pairs pyarrow's spellings and the short ones with what is printed, if that differs.
var typeCases = map[string]string{
	"null": "", "bool": "", "int8": "", "uint64": "", "halffloat": "", "float": "", "double": "", "Float64": "double",
	"string": "", "utf8": "string", "large_string": "", "string_view": "", "binary": "", "large_binary": "", "binary_view": "",
	"fixed_size_binary[3]": "", "date32[day]": "date32", "date64[ms]": "date64", "time32[s]": "", "time64[ns]": "",
	"duration[ms]": "", "month_interval": "", "day_time_interval": "", "month_day_nano_interval": "",
	"timestamp": "timestamp[us]", "timestamp[s, tz=+05:30]": "", "timestamp[ns,UTC]": "timestamp[ns, tz=UTC]",
	"timestamp[us, tz='no such zone']": "",
	"decimal32(3, -1)":                 "", "decimal64(18, 2)": "", "decimal(9)": "decimal128(9, 0)", "decimal256(76, 40)": "",

	"list<item: int32>":                                  "list<int32>",
	"list<x: int8 not null>":                             "",
	"large_list<list<string not null>>":                  "",
	"list_view<bool>":                                    "",
	"large_list_view<bool>":                              "",
	"fixed_size_list<item: float>[3]":                    "fixed_size_list<float>[3]",
	"struct<>":                                           "",
	`struct<a: int8 not null, "b c": json, a: null>`:     "",
	"map<string, double not null>":                       "",
	"map<string ('k'), int8 ('x'), keys_sorted>":         "map<string, int8, keys_sorted>",
	"sparse_union<x: int8 not null=3, y: string=5>":      "",
	"dense_union<x: int8, y: string>":                    "dense_union<x: int8=0, y: string=1>",
	"dictionary<values=string, indices=int8, ordered=1>": "",
	"dictionary<string>":                                 "dictionary<values=string, indices=int32, ordered=0>",
	"run_end_encoded<run_ends: int32, values: string>":   "",
	"extension<arrow.json>":                              "json",
	"extension<arrow.uuid>":                              "uuid",
	"extension<arrow.bool8>":                             "bool8",
	"extension<arrow.json, large_string, ''>":            "",
	"extension<arrow.opaque[storage_type=binary, type_name=a, vendor_name=b]>": `extension<arrow.opaque, binary, '{"type_name":"a","vendor_name":"b"}'>`,
}

func TestTypes(t *testing.T) {
	for text, want := range typeCases {
		parsed, err := ParseType(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := FormatType(parsed); got != pick(want == "", text, want) {
			t.Errorf("%s is printed as %s", text, got)
		}
	}
}

func TestSchemaText(t *testing.T) {
	want := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "not", Type: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, Nullable: true},
		{Name: "a b", Nullable: true, Type: arrow.ListOf(arrow.StructOf(
			arrow.Field{Name: "child", Type: arrow.MapOf(arrow.BinaryTypes.String, jsonType), Nullable: true}))},
	}, nil)
	const line = `id: int64 not null, not: timestamp[us, tz=UTC], "a b": list<struct<child: map<string, json>>>`
	const indented = "id: int64 not null,\nnot: timestamp[us, tz=UTC],\n\"a b\": list<struct<\n  child: map<string, json>\n>>"
	const fromPyarrow = `id: int64 not null
not: timestamp[us, tz=UTC]
"a b": list<item: struct<child: map<string, extension<arrow.json>>>>
  child 0, item: struct<child: map<string, extension<arrow.json>>>
      child 0, child: map<string, extension<arrow.json>>
`
	if FormatSchema(want) != line || IndentSchema(want) != indented {
		t.Errorf("printed as\n%s\nand\n%s", FormatSchema(want), IndentSchema(want))
	}
	for _, text := range []string{line, line + ",", indented, fromPyarrow} {
		if got, err := ParseSchema(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestBadSchemas(t *testing.T) {
	for text, words := range map[string]string{
		"a":                                      `expected ":" and a type`,
		"a:":                                     "expected a type",
		"a: strnig":                              "did you mean string?",
		"a: varchar":                             "did you mean string?",
		"a: qqqq":                                "use decimal, ",
		"a: int8 b: int8":                        `position 9: expected ","`,
		"a: list<int8":                           `expected ">"`,
		"a: time32[ns]":                          "s or ms",
		"a: duration":                            "a unit such as [s]",
		"a: timestamp[us, tz=Mars/Base]":         "unknown time zone",
		"a: decimal128(39, 0)":                   "from 1 to 38",
		"a: decimal128(9, 2000000000)":           "a scale",
		"a: dense_union<x: int8=1, y: int8=1>":   "code of its own",
		"a: dictionary<string, float>":           "integer type",
		"a: dictionary<dictionary<string>>":      "cannot be a dictionary",
		"a: run_end_encoded<int8, string>":       "int16, int32 or int64",
		"a: extension<other>":                    "schema_ipc",
		"a: extension<other, int8>":              "unknown extension",
		"a: extension<arrow.uuid, int8>":         "storage",
		"a: fixed_size_binary[2000000000]":       "larger than the limit",
		"a: " + strings.Repeat("list<", 100_000): "nested more than",
		"a: fixed_size_list<fixed_size_list<null>[99999]>[99999]": "larger than the limit",
	} {
		_, err := ParseSchema(text)
		wantError(t, text, err, fault.Invalid, words)
	}
}

func FuzzSchema(f *testing.F) {
	for text := range typeCases {
		f.Add("a: " + text + `, "b c": struct<d: ` + text + " not null>")
	}
	f.Add("a: extension<arrow.opaque[binary,,]>")
	fuzzRoundTrip(f, ParseSchema, IndentSchema, (*arrow.Schema).Equal)
}
