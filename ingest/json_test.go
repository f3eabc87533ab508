package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

func TestJSON(t *testing.T) {
	const two = "{'a':1}\n{'a':2}"
	at := func(path string) Options { return Options{RowsAt: path} }
	for _, c := range []textCase{
		{name: "lines", content: "{'a':1}\r\n\n  \n{'a':2}", rows: two},
		{name: "concatenated", content: "{'a':1}{'a':2}", rows: two},
		{name: "pretty", content: "{\n 'a': 1\n}\n{\n 'a': 2\n}\n", rows: two},
		{name: "array", content: " [ {'a':1} ,\n{'a':2} ]\n", rows: two},
		{name: "arrays in a row", content: "[{'a':1}]\n[]\n[{'a':2},]", rows: two},
		{name: "byte order marks", content: utf8BOM + "{'a':1}\n" + utf8BOM + "{'a':2}", rows: two},
		{name: "UTF-16", content: encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), `{"a":"é😀"}`), rows: "{'a':'é😀'}"},
		{name: "brackets in strings", content: `[{'a':'}]\\'},{'a':'\'},{'}]`, rows: `{'a':'}]\\'}` + "\n" + `{'a':'\'},{'}`},
		{name: "empty", content: " \n"},
		{name: "wrapped", content: "{'n':[1],'a.b':{'data':[{'a':1}]}}", rows: "{'n':[1],'a.b':{'data':[{'a':1}]}}", note: `--rows-at '"a.b".data'`},
		{name: "file columns", content: "{'a':1}", options: Options{FileColumns: true}, rows: "{'a':1,'filename':'x.json'}"},

		{name: "rows at", content: `{'x':{'data':']'},'n':12,'data':[{'a':1},{'a':2}],'z':[[]]}`, options: at("data"), rows: two},
		{name: "rows at, pages", content: "{'d':[{'a':1}]}\n{'d':null}\n{'d':[{'a':2}]}", options: at("d[]"), rows: two},
		{name: "rows at, each", content: "{'p':[{'r':[{'a':1}]},{},{'r':[{'a':2}]}]}", options: at("p[].r"), rows: two},
		{name: "rows at, index", content: "{'p':[{'page':1},[{'a':1},{'a':2}]]}", options: at("p[1]"), rows: two},
		{name: "rows at, absent", content: "{'d':[]}\n{'e':[]}", options: at("d"), err: "line 2: the document has no array at d"},
		{name: "rows at, no array", content: "{'p':[{'r':[{'a':1}]},{'r':{'a':2}}]}", options: at("p[].r"), err: `line 1: --rows-at needs an array at p\[1\].r`},
		{name: "rows at, no object", content: "{'p':[{'r':[]},null,\n[{'r':[{'a':2}]}]]}", options: at("p[].r"), err: `line 2: .* an object at p\[2\]`},
		{name: "rows at, too short", content: "{'d':{'e':[{'a':1}]}}", options: at("d"), err: "needs an array at d"},
		{name: "rows at, cut short", content: "{'d':[{'a':1}],'e':[", options: at("d"), err: "ends inside"},
		{name: "rows at, no comma", content: "{'d':[] 'e':1}", options: at("d"), err: "expected , or }"},

		{name: "broken last line", content: "{'a':1}\n{'a':2}\n{'a':\n", err: "^x.json, line 3: .*--bad-rows"},
		{name: "broken middle line", content: "{'a':1}\n{'a':\n{'a':2}\n{'a':3}\n", err: "line 2: "},
		{name: "no object", content: "{'a':1}\n\n[1]\n", err: "line 3: a row must be a JSON object"},
		{name: "no object in an array", content: "[\n{'a':1},\n2]", err: "line 3: a row must be a JSON object"},
		{name: "array without a comma", content: "[{'a':1}\n{'a':2}]", err: "line 2: expected , or ]"},
		{name: "array with two commas", content: "[{'a':1},,{'a':2}]", err: "line 1: "},
		{name: "array cut short", content: "[{'a':1},\n{'a':2}\n", err: "closing ]"},
		{name: "array cut in a row", content: "[{'a':1},\n{'a':\n", err: "line 2: "},
		{name: "commas between lines", content: "{'a':1},\n{'a':2}", err: "line 1: "},
		{name: "UTF-16 unmarked", content: "{\x00}\x00", err: "--encoding utf-16le"},
	} {
		c.file, c.content = "x.json", strings.ReplaceAll(c.content, "'", `"`)
		c.check(t)
	}
}

func TestBadJSONRows(t *testing.T) {
	for _, c := range []struct {
		content string
		good    int
		bad     []string
	}{
		{"{'a':1}\n{'a':\n{'a':2}\nnot json\n[1]\n{'a':'x\n{'a':3}", 3, []string{"2 {'a':", "4 not json", "5 [1]", "6 {'a':'x"}},
		{"{\n'a': x,\n'b': [\n{}\n]\n}\n{\n'a': 1\n}\n", 1, []string{"1 {\n'a': x,\n'b': [\n{}\n]\n}"}},
		{"{'a':1}{'a':x}{'a':2}", 2, []string{"1 {'a':x}"}},
		{"[{'a':1},\n{'a':x},\n3,\n{'a':2},null]", 2, []string{"2 {'a':x}", "3 3", "4 null"}},
	} {
		for _, weight := range []int{0, 1, 16} {
			var saved bytes.Buffer
			rows, report, err := loadText(t, "x.json", strings.ReplaceAll(c.content, "'", `"`), Options{BadRows: &saved}, weight)
			var bad []string
			for _, row := range savedRows(t, &saved) {
				bad = append(bad, fmt.Sprint(row.Line, " ", strings.ReplaceAll(row.Row, `"`, "'")))
			}
			if err != nil || len(rows) != c.good || !slices.Equal(bad, c.bad) || report.BadRows != int64(len(bad)) {
				t.Errorf("%q at weight %d: %v, rows %q, bad %q", c.content, weight, err, rows, bad)
			}
		}
	}
}

func savedRows(t *testing.T, saved io.Reader) (rows []badRow) {
	for decoder := json.NewDecoder(saved); decoder.More(); {
		var row badRow
		if err := decoder.Decode(&row); err != nil || row.Cause == "" || row.File == "" {
			t.Fatalf("bad row %+v: %v", row, err)
		}
		rows = append(rows, row)
	}
	return rows
}

// endless repeats a text.
type endless []byte

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestRowSize(t *testing.T) {
	for file, c := range map[string]struct{ start, want string }{
		"x.json": {"{}\n" + `{"data":[{"a":"`, "x.json, line 2: the row is over 64 MiB: if it wraps an array of rows, load with --rows-at data"},
		"x.csv":  {"a\n" + strings.Repeat("1\n", headLines) + `"`, "x.csv, line 10: the row is over 64 MiB"},
	} {
		r := io.MultiReader(strings.NewReader(c.start), io.LimitReader(endless(strings.Repeat("x", 1<<16)), 2*limits.RowBytes))
		_, _, err := load(t.Context(), Options{}, 0, func(l *Loader) error { return l.Read(File{Path: file}, r) })
		if !errors.Is(err, fault.Invalid) || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(6); {
	case depth == 0 || kind == 0 && depth < 4:
		object := map[string]any{}
		for range r.IntN(4) {
			object[randomText(r, `ab{"`)] = randomValue(r, depth+1)
		}
		return object
	case kind == 1 && depth < 4:
		array := []any{}
		for range r.IntN(4) {
			array = append(array, randomValue(r, depth+1))
		}
		return array
	case kind == 2:
		return []any{nil, true, 1.5, r.IntN(1000)}[r.IntN(4)]
	}
	return randomText(r, "x{}[]\",\\\n é")
}

func randomText(r *rand.Rand, alphabet string) string {
	letters, text := []rune(alphabet), make([]rune, r.IntN(12))
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

// TestJSONCuts checks that no layout and no place of a cut changes the rows.
func TestJSONCuts(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var want, documents []string
		for range r.IntN(20) {
			value := randomValue(r, 0)
			text, _ := json.Marshal(value)
			if want = append(want, string(text)); r.IntN(3) == 0 {
				text, _ = json.MarshalIndent(value, "", []string{"", " "}[r.IntN(2)])
			}
			documents = append(documents, string(text))
		}
		var o Options
		content := strings.Join(documents, []string{"\n", "", " ", "\r\n\n"}[r.IntN(4)])
		if layout := r.IntN(4); layout >= 2 {
			if content = "[" + strings.Join(documents, []string{",", ",\n", "\n, "}[r.IntN(3)]) + "]"; layout == 3 {
				content, o.RowsAt = fmt.Sprintf(`{"before":%s, "rows" : %[1]s, "after":%[1]s}`, content), "rows"
			}
		}
		got, _, err := loadText(t, "x.json", content, o, 1+r.IntN(300))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v\n%s\ngave %q", seed, err, content, got)
		}
	}
}

func decodeAll(text string) (values []any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

func TestValidJSONDocuments(t *testing.T) {
	for _, path := range publicData(t, "conformance/json/y_*") {
		content := `{"v":` + string(readPublic(t, path)) + "}"
		want, _ := decodeAll(content)
		rows, _, err := loadText(t, "x.json", content, Options{}, 0)
		if got, _ := decodeAll(strings.Join(rows, "")); err != nil || len(got) != 1 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %q", path, err, rows)
		}
	}
}

// FuzzJSON checks that cutting changes neither the rows nor whether a load fails,
// that the rows are those of encoding/json, and that saving bad rows ends.
func FuzzJSON(f *testing.F) {
	f.Add("{\"a\":1}\n{\"a\":[\"}\",{}]}{}", uint8(3))
	f.Add(`[{"a":"\"]"}, {}] [{}]`, uint8(1))
	f.Add(`{"x":[1,"]"],"d":[{"a":1},{"a":x}]}`, uint8(9))
	f.Fuzz(func(t *testing.T, content string, weight uint8) {
		for _, o := range []Options{{}, {RowsAt: "d"}} {
			whole, _, wholeErr := loadText(t, "x.json", content, o, 0)
			cut, _, cutErr := loadText(t, "x.json", content, o, 1+int(weight))
			if (wholeErr == nil) != (cutErr == nil) || cutErr == nil && !slices.Equal(whole, cut) {
				t.Fatalf("whole: %q, %v; cut: %q, %v", whole, wholeErr, cut, cutErr)
			}
			if want, err := decodeAll(content); err == nil && wholeErr == nil && o.RowsAt == "" && strings.HasPrefix(content, "{") {
				if got, _ := decodeAll(strings.Join(whole, "")); !reflect.DeepEqual(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			}
			o.BadRows = io.Discard
			if _, _, err := loadText(t, "x.json", content, o, 1+int(weight)); err != nil && !errors.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
		}
	})
}
