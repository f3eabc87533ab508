package ingest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/flightd/flightd/fault"
)

func TestDelimited(t *testing.T) {
	const clean = "{'city':'Köln','units':'3'}\n{'city':'Graz','units':'4'}"
	for _, c := range []textCase{
		{name: "plain", content: "city,units\nKöln,3\nGraz,4", rows: clean},
		{name: "line ends", content: "city,units\r\nKöln,3\rGraz,4\n\n  \n", rows: clean},
		{name: "all quoted", content: "\"city\",\"units\"\n\"Köln\",\"3\"\n\"Graz\",\"4\"\n", rows: clean},
		{name: "byte order mark", content: utf8BOM + "city,units\nKöln,3\nGraz,4\n", rows: clean},
		{name: "UTF-16 with tabs", content: encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "city\tunits\r\nKöln\t3\r\nGraz\t4\r\n"), rows: clean, note: "--delimiter"},
		{name: "encoding", content: "city,units\nK\xf6ln,3\nGraz,4\n", options: Options{Encoding: "latin1"}, rows: clean},
		{name: "sep line", content: "sep=:\ncity:units\nKöln:3\nGraz:4\n", rows: clean},
		{name: "by extension", file: "x.psv", content: "city|units\nKöln|3\nGraz|4\n", rows: clean},
		{name: "by delimiter", file: "x.txt", content: "city units\nKöln 3\nGraz 4\n", options: Options{Delimiter: " "}, rows: clean},
		{name: "title and semicolons", content: "Sales report\r\n\r\ncity;units\r\nKöln;3\r\nGraz;4\r\n\r\n", rows: clean, note: "above line 3"},
		{name: "title with a comma", content: "Sales, 2026\n\ncity;units\nKöln;3\nGraz;4\n", rows: clean, note: "--skip-lines 0"},
		{name: "padded title", content: "Sales,\n,\ncity,units\nKöln,3\nGraz,4\n", rows: clean, note: "title"},
		{name: "title right above", content: "Sales\ncity,units\nKöln,3\nGraz,4\n", rows: clean, note: "title"},
		{name: "export details", content: "# Exported: today\n# By: me\ncity,units\nKöln,3\nGraz,4\n", rows: clean, note: "title"},
		{name: "skipped lines", content: "a \" b\nc,d\ncity,units\nKöln,3\nGraz,4\n", options: Options{SkipLines: new(2)}, rows: clean},
		{name: "comments", content: "// \"\ncity,units\nKöln,3\n// a,\"b\nGraz,4\n", options: Options{Comment: "//"}, rows: clean},
		{name: "code fence", content: "```csv\ncity,units\nKöln,3\nGraz,4\n```\n", rows: clean},
		{name: "spaces after commas", content: "city, units\nKöln, \"3\"\nGraz, 4\n", rows: clean},
		{name: "trim", content: "city ,units\n Köln ,\t3\n \"Graz\" ,4 \n", options: Options{Trim: true}, rows: clean},
		{name: "a delimiter ends each line", content: "city,units,\nKöln,3,\nGraz,4,\n", rows: clean},
		{name: "rows of delimiters", content: "city,units\nKöln,3\n,\nGraz,4\n,\n", rows: clean, note: "2 blank rows"},
		{name: "rows of delimiters and spaces", content: "city, units\nKöln, 3\n, \n \nGraz, 4\n", rows: clean, note: "1 blank row"},
		{name: "blank rows kept", content: ",\na,b\n,\n\n1,2\n,\n", options: Options{KeepBlank: true},
			rows: "{'a':null,'b':null}\n{'a':'1','b':'2'}\n{'a':null,'b':null}"},
		{name: "blank rows kept, with no header", content: "\t\n1\t2\n", options: Options{KeepBlank: true, NoHeader: true, Delimiter: "tab"},
			rows: "{'columns':[null,null]}\n{'columns':['1','2']}"},

		{name: "numbers as spelled", content: "n\n007\n1.50\n-0\n-0.0\n1e3\n0\n12345678\n123456789\n-9223372036854775808\n9999999999999999999\n1.\n",
			rows: "{'n':'007'}\n{'n':'1.50'}\n{'n':'-0'}\n{'n':'-0.0'}\n{'n':'1e3'}\n{'n':'0'}\n{'n':'12345678'}\n{'n':'123456789'}\n{'n':'-9223372036854775808'}\n{'n':'9999999999999999999'}\n{'n':'1.'}"},
		{name: "names", content: "a,,A,a_2,_id,a\n1,2,3,4,5,6\n", rows: "{'a':'1','column_2':'2','A_2':'3','a_2_2':'4','_id':'5','a_3':'6'}"},
		{name: "an unnamed index", content: ",a\n0,x\n", rows: "{'column_1':'0','a':'x'}"},
		{name: "a hash is no comment", content: "#id,b\n#1,2\n", rows: "{'#id':'#1','b':'2'}"},
		{name: "one column with other delimiters", content: "tags\na|b\nc|d\n", rows: "{'tags':'a|b'}\n{'tags':'c|d'}"},
		{name: "empty and missing", content: "a,b,c\n,\"\",x\n1\n", rows: "{'a':null,'b':'','c':'x'}\n{'a':'1','b':null,'c':null}"},
		{name: "all text", content: "a,b,c\n1,\n", options: Options{AllText: true}, rows: "{'a':'1','b':'','c':''}"},
		{name: "null words", content: "a,b,c\nNA,999,1\n", options: Options{Null: []string{"NA", "999"}}, rows: "{'a':null,'b':null,'c':'1'}"},
		{name: "no header", content: "a,1\nb\nc,,\"d\"\n", options: Options{NoHeader: true}, rows: "{'columns':['a','1']}\n{'columns':['b']}\n{'columns':['c',null,'d']}"},
		{name: "extra cells kept", content: "a,column_3\n1,2,3\n4\n5,6,,8\n", options: Options{KeepExtra: true},
			rows: "{'a':'1','column_3':'2','column_3_2':'3'}\n{'a':'4','column_3':null}\n{'a':'5','column_3':'6','column_3_2':null,'column_4':'8'}"},
		{name: "quotes", content: "a,b\n\"x\r\n\"\"y\"\",\",5\" pipe\nz,\"\"\"\"\n", rows: `{'a':'x\r\n\'y\',','b':'5\' pipe'}` + "\n" + `{'a':'z','b':'\''}`},
		{name: "no quotes", content: "a,b\n\"x,y\x00\n", options: Options{Quote: "none"}, rows: `{'a':'\'x','b':'y\u0000'}`},
		{name: "escapes", content: "a,b\n" + `"x\"\\",c:\dir\,y` + "\n", options: Options{Escape: `\`}, rows: `{'a':'x\'\\','b':'c:\\dir,y'}`},
		{name: "file columns", content: "a\n1\n", options: Options{FileColumns: true}, rows: "{'a':'1','filename':'x.csv'}"},
		{name: "header only", content: "a,b\n"},
		{name: "blank", content: "\n\n"},
		{name: "empty", note: "x.csv: it is empty"},

		{name: "ambiguous dates", content: "d\n03/04/2026\n", rows: "{'d':'03/04/2026'}", note: `column "d" stays text because dates`},
		{name: "dates settled later", content: "d\n03/04/2026\n13/04/2026\n", rows: "{'d':'03/04/2026'}\n{'d':'13/04/2026'}"},
		{name: "decimal commas", content: "a;b\n1,5;1.234\n", rows: "{'a':'1,5','b':'1.234'}", note: `took "," as the decimal mark`},
		{name: "a header of data", content: "1,x\n2,y\n", rows: "{'1':'2','x':'y'}", note: "--no-header"},
		{name: "units", content: "a,b\n,kg\nx,1\ny,2\n", rows: "{'a':null,'b':'kg'}\n{'a':'x','b':'1'}\n{'a':'y','b':'2'}", note: "row of units"},
		{name: "totals", content: "a,b\nx,1\nTotal,1\n", rows: "{'a':'x','b':'1'}\n{'a':'Total','b':'1'}", note: "line 3 looks like a row of totals"},

		{name: "extra cells", content: "a,b\n\"1\n\",2\n1,2,3\n", err: "^x.csv, line 4: the row has 3 cells and the header 2.*--keep-extra.*--bad-rows"},
		{name: "lines ended by CR", content: "a,b\r1,2\r1,2,3\r", err: "line 3: "},
		{name: "unquoted commas in one column", content: "name\nSmith, J\nDoe, K\n", err: "line 2: the row has 2 cells"},
		{name: "unclosed quote", content: "a,b\n1,2\n\"3,4\n5,6\n", err: "line 3: a quote is never closed"},
		{name: "text after a quote", content: "a,b\n\"x\"y,2\n", err: "line 2: a cell goes on"},
		{name: "not UTF-8", content: "a\nx\nK\xf6ln\n", err: "line 3: .*--encoding"},
		{name: "UTF-16 unmarked", content: "a\x00\n\x00", err: "--encoding utf-16le"},
		{name: "file column taken", content: "filename\nx\n", options: Options{FileColumns: true}, err: "--file-columns"},
		{name: "too many cells", content: strings.Repeat("a,", 70000), err: "over 65536 cells"},
		{name: "unknown format", file: "x.txt", content: "a,b\n", err: "--format"},
		{name: "bad option", content: "a\n", options: Options{Delimiter: "||"}, err: "--delimiter"},
	} {
		if c.file == "" {
			c.file = "x.csv"
		}
		c.check(t)
	}
}

func TestWordAmongNumbers(t *testing.T) {
	_, report, err := loadText(t, "x.csv", "n,zip,mixed\n1,1,1\n2,2,a\nn/a,007,b\n3,3,3\n", Options{}, 0)
	if err != nil || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], `column "n" stays text because among its numbers it has cells like "n/a"`) {
		t.Fatalf("%v, %q", err, report.Notes)
	}
}

func TestBadTextRows(t *testing.T) {
	var saved bytes.Buffer
	rows, _, err := loadText(t, "x.csv", "a,b\n1,2\n\"x\ny\",2,3\r\n\xff,1\n3,4\n", Options{BadRows: &saved}, 0)
	bad := savedRows(t, &saved)
	if err != nil || len(rows) != 2 || len(bad) != 2 ||
		bad[0].Line != 3 || bad[0].Row != "\"x\ny\",2,3" || bad[1].Line != 5 || string(bad[1].Bytes) != "\xff,1" {
		t.Fatalf("%v, rows %q, bad %+v", err, rows, bad)
	}
}

// checkRecords compares stored rows with a header and records, taking null for an empty cell.
func checkRecords(t *testing.T, what any, rows []string, records [][]string) {
	t.Helper()
	if len(rows) != len(records)-1 {
		t.Fatalf("%v: %d rows, want %d", what, len(rows), len(records)-1)
	}
	for i, record := range records[1:] {
		var want []string
		for c, text := range record {
			want = append(want, quote(records[0][c])+":"+quote(text))
		}
		if got := rows[i]; got != "{"+strings.Join(want, ",")+"}" {
			got = strings.ReplaceAll(strings.ReplaceAll(got, `":null,"`, `":"","`), `":null}`, `":""}`)
			if strings.ReplaceAll(got, `\r\n`, `\n`) != "{"+strings.Join(want, ",")+"}" { // as encoding/csv reads it
				t.Fatalf("%v: row %d is %s, want %s", what, i, got, want)
			}
		}
	}
}

// pastHead is a cell so long that headLines of them fill a file's head, which is never cut.
var pastHead = strings.Repeat("x", headBytes/headLines)

// TestTextCuts checks that what encoding/csv writes comes back, wherever it is cut.
func TestTextCuts(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		records := [][]string{[]string{"id", "b", "c", "d"}[:1+r.IntN(4)]}
		for range headLines + 1 {
			records = append(records, slices.Repeat([]string{pastHead[:len(pastHead)/len(records[0])]}, len(records[0])))
		}
		for i := range r.IntN(100) {
			record := []string{strconv.Itoa(i)}
			for range len(records[0]) - 1 {
				record = append(record, randomText(r, []string{"0123456789", "-.019", "x,\"\n é"}[r.IntN(3)]))
			}
			records = append(records, record)
		}
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.UseCRLF = r.IntN(2) == 0
		_ = w.WriteAll(records)
		o := []Options{{}, {AllText: true}, {Comment: "#"}, {Escape: `\`}}[r.IntN(4)]
		sealed, _, err := load(t.Context(), o, 1+r.IntN(300), func(l *Loader) error {
			return l.Read(File{Path: "x.csv"}, strings.NewReader(content.String()))
		})
		if err != nil || len(records) > 80 && len(records[0]) > 1 && len(sealed) < 3 {
			t.Fatalf("seed %d: %v, %d spreads", seed, err, len(sealed))
		}
		checkRecords(t, seed, stored(t, sealed), records)
	}
}

func TestCSVSpectrum(t *testing.T) {
	for _, path := range publicData(t, "conformance/csv/csv-spectrum/csvs/*.csv") {
		var got, want []map[string]string
		expected := filepath.Join(path, "../../json", strings.TrimSuffix(filepath.Base(path), "csv")+"json")
		if err := json.Unmarshal(readPublic(t, expected), &want); err != nil {
			t.Fatal(err)
		}
		rows, _, err := loadText(t, path, string(readPublic(t, path)), Options{AllText: true}, 0)
		if err = errors.Join(err, json.Unmarshal([]byte("["+strings.Join(rows, ",")+"]"), &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %q, want %q", path, err, got, want)
		}
	}
}

func TestDrillInputs(t *testing.T) {
	bare := Options{NoHeader: true}
	for name, c := range map[string]struct {
		options Options
		rows    int
		has     string
	}{
		"store/text/directoryWithEmptyCSV/empty.csv": {},
		"store/text/WithQuote.ssv":                   {Options{NoHeader: true, Delimiter: " "}, 3, `["a","a","a"]`},
		"store/text/WithQuote.tbl":                   {bare, 3, `["a","a","a"]`},
		"store/text/WithQuote.tsv":                   {bare, 3, `["a","a","a"]`},
		"store/text/WithQuotedCrLf.tbl":              {bare, 3, `["a","a\n2","a"]`},
		"store/text/classpath_storage_csv_test.csv":  {bare, 5, `["5","e","longer string"]`},
		"store/text/data/cars.csvh":                  {Options{}, 4, `"Model":"Venture \"Extended Edition\"","Description":"","Price":"4900.00"`},
		"store/text/data/cars.csvh-test":             {Options{Format: "csv"}, 4, `"MUST SELL!\nair, moon roof, loaded"`},
		"store/text/data/d2":                         {Options{FileColumns: true}, 8, `"Category":"E350"`},
		"store/text/data/d1/regions.csv":             {bare, 5, `["1","AMERICA","hs use ironic"," even requests. s",null]`},
		"store/text/data/regions.csv":                {bare, 5, `"ASIA"`},
		"store/text/data/nations.csv":                {bare, 25, `["0","ALGERIA","0",`},
		"store/text/data/letters.csv":                {Options{NoHeader: true, Comment: "#"}, 3, `["a, b,","c","d,, \\n e","f\"g"]`},
		"store/text/data/letters.txt":                {Options{NoHeader: true, Format: "csv"}, 3, `["a, b,\",\"c\",\"d,, \\n e"]`},
		"textinput/input1.csv":                       {bare, 1, `["1","foo,bar"]`},
		"textinput/input2.csv":                       {bare, 1, `["1","a\nb"]`},
	} {
		path := publicData(t, "conformance/csv/drill/"+name)[0]
		sealed, _, err := load(t.Context(), c.options, 0, func(l *Loader) error { return l.Paths(path) })
		if rows := stored(t, sealed); err != nil || len(rows) != c.rows || !strings.Contains(strings.Join(rows, ""), c.has) {
			t.Errorf("%s: %v, %q", name, err, rows)
		}
	}
}

func TestRealCSV(t *testing.T) {
	for _, path := range publicData(t, "real/*.csv.zst") {
		content := readPublic(t, path)
		if end := 200 << 10; len(content) > 4<<20 && !long() {
			content = content[:end+bytes.IndexByte(content[end:], '\n')]
		}
		records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		rows, _, err := loadText(t, "x.csv", string(content), Options{}, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		checkRecords(t, path, rows, records)
	}
}

// FuzzDelimited checks that cutting changes neither the rows nor the error.
func FuzzDelimited(f *testing.F) {
	f.Add("a,b\n1,\"x\ny\"\n5\",-1.50\r\n", uint8(1), uint8(0))
	f.Add("T\n\na;b\n1,5;\"\\\"\";3\n#\"\n", uint8(7), uint8(3))
	options := []Options{
		{}, {NoHeader: true}, {KeepBlank: true}, {KeepExtra: true, Trim: true}, {Escape: `\`, Comment: "#", KeepExtra: true},
		{Quote: "none", AllText: true}, {BadRows: io.Discard}, {BadRows: io.Discard, Trim: true, Null: []string{"1"}},
	}
	f.Fuzz(func(t *testing.T, content string, weight, pick uint8) {
		o := options[int(pick)%len(options)]
		if weight%2 == 1 {
			content = "a,b\n" + strings.Repeat(pastHead[1:]+"\n", headLines) + content
		}
		whole, _, wholeErr := loadText(t, "x.csv", content, o, 0)
		cut, _, cutErr := loadText(t, "x.csv", content, o, 1+int(weight)/8)
		if cutErr == nil && !slices.Equal(whole, cut) || (wholeErr == nil) != (cutErr == nil) ||
			wholeErr != nil && (wholeErr.Error() != cutErr.Error() || !errors.Is(cutErr, fault.Invalid)) {
			t.Fatalf("whole: %q, %v; cut: %q, %v", whole, wholeErr, cut, cutErr)
		}
	})
}
