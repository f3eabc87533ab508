package query

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/limits"
)

const fullRequest = `{"dataset":"d","select":["a AS b"],"unnest":["x AS y"],"where":"a = 1","schema":"b: int8",` +
	`"types":{"a":"string"},"on_mismatch":"null","infer":"dataset","mixed":"text","limit":0,"version":2,"since":0,` +
	`"partitions":3,"dictionaries":true,"compression":"lz4","lines":true,"raw_time":true}`

func marshal(r Request) string {
	text, _ := json.Marshal(r)
	return string(text)
}

func TestRequestSurvivesJSON(t *testing.T) {
	if r, err := ParseRequest([]byte(fullRequest)); err != nil || marshal(r) != fullRequest {
		t.Errorf("got %s, %v", marshal(r), err)
	}
}

func TestEachFieldHasItsKey(t *testing.T) {
	r := new(Request)
	for field, value := range reflect.ValueOf(r).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if r.keys()[name].into != value.Addr().Interface() {
			t.Errorf("the key %s does not lead to %s", name, field.Name)
		}
	}
}

func TestSerializedSchema(t *testing.T) {
	want, err := ParseSchema("a: list<int8> not null, b: json")
	if err != nil {
		t.Fatal(err)
	}
	r := Request{SchemaIPC: base64.StdEncoding.EncodeToString(arrowipc.EncodeSchema(want))}
	if got, err := r.WantedSchema(); err != nil || FormatSchema(got) != FormatSchema(want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadRequests(t *testing.T) {
	for _, text := range []string{"", "events", "null", "[]", `{"dataset":"d"} x`, `{"dataset":`, "{\"dataset\":\"\xff\"}"} {
		_, err := ParseRequest([]byte(text))
		wantError(t, text, err, fault.Invalid, "a request is a JSON object")
	}
	for keys, words := range map[string]string{
		`"dataset":""`:                           "names no dataset",
		`"selct":[]`:                             "did you mean select?",
		`"Limit":1`:                              "did you mean limit?",
		`"filter":"a"`:                           "version or where",
		`"select":"a"`:                           "select must be a list",
		`"limit":1.5`:                            "limit must be a whole number",
		`"limit":-1`:                             "negative",
		`"mixed":"all"`:                          "json, text or union",
		`"limit":1,"infer":"spread"`:             "leave one of them out",
		`"version":1,"since":2`:                  "later than",
		`"schema":"a:","schema_ipc":"AA"`:        "only one",
		`"schema_ipc":"AAAA"`:                    "serialized Arrow schema",
		`"select":["a b"]`:                       "select: at position 3",
		`"unnest":["$"]`:                         "not the path of an array",
		`"where":"a ="`:                          "where: at position 4",
		`"types":{"a":"int"}`:                    "did you mean int64?",
		`"types":{"a.":"bool"}`:                  "types: at position 3",
		`"schema":"a int8"`:                      "schema: at position 3",
		strings.Repeat(" ", limits.RequestBytes): "over the limit",
	} {
		_, err := ParseRequest([]byte(`{"dataset":"d",` + keys + "}"))
		wantError(t, keys, err, fault.Invalid, words)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(fullRequest)
	f.Add(`{"dataset":"d","schema_ipc":"/////wAAAAA=","limit":null}`)
	read := func(text string) (Request, error) { return ParseRequest([]byte(text)) }
	fuzzRoundTrip(f, read, marshal, func(a, b Request) bool { return marshal(a) == marshal(b) })
}
