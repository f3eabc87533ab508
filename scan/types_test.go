package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

type sink []*spread.Sealed

func (s *sink) Append(sealed *spread.Sealed) error {
	*s = append(*s, sealed)
	return nil
}

// loads makes a dataset of a column v. Each load is "json: values", "csv: cells" or "type: values", with | between values.
func loads(t *testing.T, specs ...string) *dataset {
	t.Helper()
	d := new(dataset)
	for _, spec := range specs {
		at := strings.LastIndex(spec, ":: ")
		format, values := spec[:at], strings.Split(spec[at+3:], "|")
		rows := `{"v":` + strings.Join(values, `},{"v":`) + "}"
		var out sink
		l, err := ingest.NewLoader(t.Context(), &out, ingest.Options{})
		must(t, err)
		switch format {
		case "json":
			must(t, l.Read(ingest.File{Path: "a.json"}, strings.NewReader("["+rows+"]")))
		case "csv":
			must(t, l.Read(ingest.File{Path: "a.csv"}, strings.NewReader("v\n"+strings.Join(values, "\n"))))
		default:
			schema, err := query.ParseSchema("v: " + format)
			must(t, err)
			batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+rows+"]"))
			must(t, err)
			must(t, l.Batch(batch))
		}
		_, err = l.Finish()
		must(t, err)
		l.Close()
		d.add(t, out...)
	}
	return d
}

func values(r result) string {
	var all []string
	for _, row := range r.rows {
		all = append(all, strings.TrimSuffix(strings.TrimPrefix(row, `{"v":`), "}"))
	}
	return strings.Join(all, "|")
}

func TestTypesAcrossLoads(t *testing.T) {
	for _, c := range [][]string{ // the type, the values, and then the loads
		{"double", "1.0|0.5", "json:: 1", "json:: 0.5"},
		{"json", "1e400|0.5", "json:: 1e400|0.5"},
		{"double", "NaN|-Infinity", "json:: NaN|-Infinity"},
		{"json", "1" + strings.Repeat("0", 38), "json:: 1" + strings.Repeat("0", 38)},
		{"list<string>", "[]", "json:: []"},
		{"int16", "-1|200", "int8:: -1", "uint8:: 200"},
		{"int64", "1|2|null", "uint64:: 1", "json:: 2", "null:: null"},
		{"decimal128(38, 0)", "18446744073709551615|-2", `uint64:: "18446744073709551615"`, "int8:: -2"},
		{"decimal128(21, 2)", "1.50|7.00", `decimal128(5, 2):: "1.50"`, "json:: 7"},
		{"json", "1.50|0.5", `decimal128(5, 2):: "1.50"`, "json:: 0.5"},
		{"double", "0.10000000149011612|0.1", "float:: 0.1", "double:: 0.1"},
		{"timestamp[ms]", `"1970-01-01T00:00:01"|"1970-01-01T00:00:00.002"`, "timestamp[s]:: 1", "timestamp[ms]:: 2"},
		{"json", `"1970-01-01T00:00:01Z"|"1970-01-01T00:00:02"`, "timestamp[s, tz=UTC]:: 1", "timestamp[s]:: 2"},
		{"large_string", `"a"|"b"|"c"`, `large_string:: "a"`, `dictionary<values=string, indices=int8>:: "b"`, `json:: "c"`},
		{"struct<a: int64, b: bool>", `{"a":1,"b":null}|{"a":2,"b":true}`, `struct<a: int8>:: {"a":1}`, `json:: {"b":true,"a":2}`},
		{"map<string, double>", `{"a":1.0}|{"b":0.5}`, `map<string, int32>:: [{"key":"a","value":1}]`, `json:: {"b":0.5}`},
		{"list<int64>", "[1,2]|[3]", "fixed_size_list<int32>[2]:: [1,2]", "json:: [3]"},
		{"string", `"1.50"|"TRUE"|"x"`, "csv:: 1.50|TRUE", `json:: "x"`},
		{"string", `"12"|"007"`, "csv:: 12", "csv:: 007"},
		{"json", `1.50|2|"n/a"`, "csv:: 1.50", `json:: 2|"n/a"`},
		{"json", "1.50|true", "csv:: 1.50", "json:: true"},
		{"date32", `"2026-04-03"|"2026-04-25"`, "csv:: 03/04/2026", "csv:: 25/04/2026"},
	} {
		t.Run(strings.Join(c[2:], " "), func(t *testing.T) {
			got, err := loads(t, c[2:]...).read(t, query.Request{})
			must(t, err)
			if typ := query.FormatType(got.schema.Field(0).Type); typ != c[0] || values(got) != c[1] {
				t.Errorf("got %s %s, want %s %s", typ, values(got), c[0], c[1])
			}
		})
	}
}

func TestStructOrMap(t *testing.T) {
	object := func(count int, row func(i int) string) string {
		rows := make([]string, count)
		for i := range rows {
			rows[i] = `{"v":{` + row(i) + `}}`
		}
		return query.FormatType(Infer(&jsonDataset(t, strings.Join(rows, "\n")).summary).Field(0).Type)
	}
	id := func(i int) string { return fmt.Sprintf(`"k%d":1`, i) }
	if got := object(32, id); !strings.HasPrefix(got, "struct") {
		t.Errorf("32 keys: %s", got)
	}
	if got := object(33, id); got != "map<string, int64>" {
		t.Errorf("33 keys: %s", got)
	}
	if got := object(300, func(i int) string { return `"_rest":true,` + id(i) }); got != "struct<_rest: bool, __rest: map<string, int64>>" {
		t.Errorf("rare keys beside a steady one: %s", got)
	}
	deep := strings.Repeat("[", 40) + strings.Repeat("]", 40)
	if got := object(1, func(int) string { return `"a":` + deep }); strings.Count(got, "list") != 31 || !strings.Contains(got, "json") {
		t.Errorf("deep nesting: %s", got)
	}
}

func TestRequestedTypes(t *testing.T) {
	for _, c := range [][3]string{ // the type, a load, and its values with each mismatch null
		{"int8", `json:: 2.0|"2"|1e2|-128|128|0.5|true|"n/a"|[1]`, "2|2|100|-128|null|null|null|null|null"},
		{"uint64", `json:: 18446744073709551615|18446744073709551616|-1|-0`, "18446744073709551615|null|null|0"},
		{"double", `json:: 9007199254740993|9007199254740992|"1.5"|1e999|1e-999`, "null|9007199254740992.0|1.5|null|0.0"},
		{"float", `json:: 16777217|0.1|1e39|1.00000005960464478`, "null|0.1|null|1.0000001"},
		{"halffloat", `json:: 0.5|2049|70000.0|1.0009`, "0.5|null|null|1.0009766"},
		{"bool", `json:: "true"|false|1|"yes"`, "true|false|null|null"},
		{"string", `json:: 1.50|1e3|true|{"a":[1]}|"x"|null`, `"1.50"|"1e3"|"true"|"{\"a\":[1]}"|"x"|null`},
		{"string_view", `json:: "a string of over twelve bytes"|7`, `"a string of over twelve bytes"|"7"`},
		{"binary", `json:: "hi"|1`, `"aGk="|null`},
		{"decimal128(5, 2)", `json:: 1.5|999.99|1000|0.001|"-2.50"|15e-1`, "1.50|999.99|null|null|-2.50|1.50"},
		{"decimal256(50, 0)", `json:: -1e45`, "-1" + strings.Repeat("0", 45)},
		{"date32", `json:: "2024-02-29"|"2023-02-29"|"2024-01-01T00:00:00Z"|"2024-01-01T00:00:01"|3`, `"2024-02-29"|null|"2024-01-01"|null|null`},
		{"time32[ms]", `json:: "05:06:07.25"|"05:06:07.0001"`, `"05:06:07.250"|null`},
		{"timestamp[s, tz=UTC]", `json:: "2026-01-01T02:00:00+02:00"|60|"2026-01-01T00:00:00.5Z"`, `"2026-01-01T00:00:00Z"|"1970-01-01T00:01:00Z"|null`},
		{"timestamp[ns]", `json:: "2300-01-01"`, "null"},
		{"timestamp[s]", `timestamp[ms]:: 1000|1001`, `"1970-01-01T00:00:01"|null`},
		{"large_list<int8>", `json:: [1,"x"]|2|[]`, "[1,null]|null|[]"},
		{"list_view<int8>", `json:: [1,2]|null|[3]`, "[1,2]|null|[3]"},
		{"fixed_size_list<int8>[2]", `json:: [1,2]|[3]`, "[1,2]|null"},
		{"struct<a: int8, z: bool>", `json:: {"a":1,"b":2}|[]`, `{"a":1,"z":null}|null`},
		{"map<int8, string>", `json:: {"1":2}`, `{"1":"2"}`},
		{"map<string, string>", `struct<a: date32, b: float>:: {"a":1,"b":0.5}`, `{"a":"1970-01-02","b":"0.5"}`},
		{"dictionary<values=int8, indices=int8>", `json:: 1|"x"|1|null`, "1|null|1|null"},
		{"run_end_encoded<run_ends: int16, values: string>", `json:: "a"|"a"|null|7`, `"a"|"a"|null|"7"`},
		{"dense_union<i: int8=0, s: string=1>", `json:: 1|"2"|300|null`, `1|"2"|"300"|null`},
		{"string", `uuid:: "00112233-4455-6677-8899-aabbccddeeff"`, `"00112233-4455-6677-8899-aabbccddeeff"`},
		{"null", `json:: null|1`, "null|null"},
		{"string", `csv:: 1.50|2`, `"1.50"|"2"`},
		{"double", `csv:: x|1.50`, `null|1.5`},
	} {
		t.Run(c[0], func(t *testing.T) {
			d := loads(t, c[1])
			got, err := d.read(t, query.Request{Schema: "v: " + c[0], OnMismatch: "null"})
			must(t, err)
			mismatches := strings.Count(c[2], "null") - strings.Count(c[1], "null") - strings.Count(c[2], `"z"`)
			if values(got) != c[2] || got.nulled["v"] != int64(mismatches) {
				t.Errorf("got %s with %v nulled, want %s", values(got), got.nulled, c[2])
			}
			if _, err := d.read(t, query.Request{Schema: "v: " + c[0]}); (err != nil) != (mismatches > 0) {
				t.Errorf("without on_mismatch: %v", err)
			}
		})
	}
}

func TestTypedPredicates(t *testing.T) {
	for _, c := range [][3]string{ // a load, a predicate, and the values that pass
		{"json:: 1|2|3", "v > 1.5 AND v < '3'", "2"},
		{"json:: 1|2", "v < 1e30 AND v != 1.5 AND v > -1e30", "1|2"},
		{"json:: 9007199254740992|0.5", "v < 9007199254740993 AND v > 1", "9007199254740992.0"},
		{"json:: 1.5|NaN|null", "v > 1e308", "NaN"},
		{"json:: 1|2", "v NOT IN (1, NULL)", ""},
		{`json:: "10"|"9"`, "v < 9", `"10"`},
		{`json:: "2026-01-01T23:00:00-02:00"|"2026-01-01"|"soon"`, "v >= DATE '2026-01-02'", `"2026-01-01T23:00:00-02:00"`},
		{`json:: "Ab"|7|"b"`, "v ILIKE 'a%' OR v NOT LIKE '_'", `"Ab"`},
		{"float:: 0.1|0.2", "v = 0.1", "0.1"},
		{"halffloat:: 0|1", "v > -0.00001 AND v < 0.00001 AND v != 0.0000001", "0.0"},
		{`decimal128(30, 2):: "1.50"|"1.51"`, "v <= 1.505", "1.50"},
		{"date32:: 0|1", "v < TIMESTAMP '1970-01-01 12:00:00'", `"1970-01-01"`},
		{"timestamp[s, tz=Asia/Tokyo]:: 0|32400", "v = '1970-01-01T00:00:00Z'", `"1970-01-01T09:00:00+09:00"`},
		{`dictionary<values=string, indices=int8>:: "a"|"b"|null`, "v != 'a'", `"b"`},
		{"csv:: 12|007", "v = 12", `"12"`},
		{"csv:: TRUE|false", "v = true", "true"},
	} {
		t.Run(c[1], func(t *testing.T) {
			got, err := loads(t, c[0]).read(t, query.Request{Where: c[1]})
			must(t, err)
			if values(got) != c[2] {
				t.Errorf("got %s, want %s", values(got), c[2])
			}
		})
	}
}

func TestReadingLeavesTypesAlone(t *testing.T) {
	const typ = "dictionary<values=timestamp[s, tz=Asia/Tokyo], indices=int8>"
	d := loads(t, typ+":: 1")
	_, err := d.read(t, query.Request{})
	must(t, err)
	d.summary.Merge(&loads(t, typ+":: 2").summary)
	if got := Infer(&d.summary).Field(0).Type; got.ID() != arrow.DICTIONARY {
		t.Errorf("the type became %v", got)
	}
}

func TestBatchesKeepTheirOrderedDictionaries(t *testing.T) {
	schema, err := query.ParseSchema("v: dictionary<values=string, indices=int8, ordered=1>")
	must(t, err)
	var out sink
	l, err := ingest.NewLoader(t.Context(), &out, ingest.Options{})
	must(t, err)
	defer l.Close()
	for _, rows := range []string{`[{"v":"low"},{"v":"high"}]`, `[{"v":"low"},{"v":"mid"},{"v":"high"}]`} {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		must(t, err)
		must(t, l.Batch(batch))
	}
	_, err = l.Finish()
	must(t, err)
	d := new(dataset).add(t, out...)
	p, err := Compile(query.Request{}, &d.summary)
	must(t, err)
	r := p.Read(t.Context(), d.parts)
	defer r.Release()
	var last string
	for r.Next() {
		last = r.RecordBatch().Column(0).(*array.Dictionary).Dictionary().String()
	}
	if last != `["low" "mid" "high"]` {
		t.Errorf("the last dictionary is %s", last)
	}
}
