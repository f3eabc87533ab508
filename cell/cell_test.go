package cell

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestColumns(t *testing.T) {
	comma, point := Dialect{Decimal: ","}, Dialect{Decimal: "."}
	for _, c := range []struct {
		dialect                  Dialect
		cells, typ, read, option string // cells are separated by |; read is empty if they read as typed
	}{
		{cells: "", typ: "utf8"},
		{cells: "1|-2||0", typ: "int64"},
		{cells: " 1 |  ", typ: "int64", read: "1|"},
		{cells: "007|120", typ: "utf8"},
		{cells: "0.5|1.50|2|1e3", typ: "float64"},
		{cells: ".5|+2|\u22123|nan|-inf", typ: "float64", read: "0.5|2|-3|NaN|-Infinity"},
		{cells: "+4915112345", typ: "utf8", read: "4915112345"},
		{cells: "+5|-3", typ: "int64", read: "5|-3"},
		{cells: "9223372036854775807|-9223372036854775808", typ: "int64"},
		{cells: "9223372036854775808", typ: "decimal(38, 0)"},
		{cells: strings.Repeat("9", 39), typ: "utf8"},
		{cells: "9007199254740992|0.5", typ: "float64"},
		{cells: "9007199254740993|0.5", typ: "utf8"},
		{cells: "1e999", typ: "utf8"},
		{cells: "1e-999", typ: "utf8"},
		{cells: "0e-999", typ: "float64"},
		{cells: "TRUE|false|True", typ: "bool", read: "true|false|true"},
		{cells: "true|1", typ: "utf8"},
		{cells: "12,5|3|1,234|1.234,5|1.000.000", typ: "float64", read: "12.5|3|1.234|1234.5|1000000"},
		{cells: "1\u00a0234,5", typ: "float64", read: "1234.5"},
		{cells: "1,234|12", typ: "utf8", option: "--decimal"},
		{cells: "1,234|1,234,567", typ: "int64", read: "1234|1234567"},
		{cells: "1,234|0.5", typ: "float64", read: "1234|0.5"},
		{cells: "1.234|12,5", typ: "utf8", read: "1.234|12.5", option: "--decimal"},
		{cells: "192.168.100.200", typ: "utf8"},
		{cells: "1,2,3|1,23,456", typ: "utf8"},
		{dialect: comma, cells: "1.234|1,234", typ: "float64", read: "1234|1.234"},
		{dialect: point, cells: "1,234", typ: "int64", read: "1234"},
		{dialect: point, cells: "1,5", typ: "utf8"},
		{cells: "2024-02-29|0001-01-01", typ: "date32"},
		{cells: "2023-02-29", typ: "utf8"},
		{cells: "2024/1/31|31 Jan 2024|January 31, 2024|31-JAN-2024", typ: "date32", read: "2024-01-31|2024-01-31|2024-01-31|2024-01-31"},
		{cells: "2024.1.5|1.2.10|1 2 2024|May May 2024", typ: "utf8"},
		{cells: "03/04/2026", typ: "utf8", option: "--date-format"},
		{cells: "03/04/2026|13.04.2026", typ: "date32", read: "2026-04-03|2026-04-13"},
		{cells: "3/4/2026|4/13/2026", typ: "date32", read: "2026-03-04|2026-04-13"},
		{cells: "13/4/2026|4/13/2026", typ: "utf8", read: "2026-04-13|2026-04-13"},
		{cells: "30/Sep/21 17:20", typ: "utf8", option: "--date-format"},
		{dialect: Dialect{DateOrder: "dmy"}, cells: "30/Sep/21 17:20|3/4/69 1:05 PM", typ: "timestamp[us]", read: "2021-09-30T17:20:00|1969-04-03T13:05:00"},
		{dialect: Dialect{DateOrder: "mdy"}, cells: "03/04/2026", typ: "date32", read: "2026-03-04"},
		{cells: "2024-01-31|2024-01-31 12:00 AM", typ: "timestamp[us]", read: "2024-01-31T00:00:00|2024-01-31T00:00:00"},
		{cells: "2024-01-31T10:00:00.123456000+0530|2024-01-31 10:00:00 UTC", typ: "timestamp[us, tz=UTC]", read: "2024-01-31T10:00:00.123456+05:30|2024-01-31T10:00:00Z"},
		{cells: "2024-01-31T10:00:00.1234567", typ: "timestamp[ns]"},
		{cells: "2024-01-31T10:00:00.1234567|9999-01-01T00:00:00", typ: "utf8"},
		{cells: "2024-01-31T10:00:00Z|2024-01-31T10:00:00", typ: "utf8"},
		{cells: "2024-01-31T24:00:00", typ: "utf8"},
	} {
		var column Traits
		for text := range strings.SplitSeq(c.cells, "|") {
			column |= c.dialect.Traits([]byte(text))
		}
		var read []string
		for text := range strings.SplitSeq(c.cells, "|") {
			value, _ := c.dialect.Read(nil, []byte(text), column)
			read = append(read, string(value))
		}
		if c.read == "" {
			c.read = c.cells
		}
		if got := strings.Join(read, "|"); got != c.read || column.Type().String() != c.typ {
			t.Errorf("%q is %s %q, want %s %q", c.cells, column.Type(), got, c.typ, c.read)
		}
		if doubt := column.Doubt(); (doubt == "") != (c.option == "") || !strings.Contains(doubt, c.option) {
			t.Errorf("%q: the doubt is %q, want the option %q", c.cells, doubt, c.option)
		}
	}
}

func TestNewDialect(t *testing.T) {
	for format, want := range map[string]string{
		"dmy": "dmy", "%m/%d/%Y %H:%M": "mdy", "DD.MM.YYYY": "dmy", "%d/%b/%y": "dmy", "%Y%m%d": "", "ydm": "", "iso": "",
	} {
		if d, err := NewDialect("", format); d.DateOrder != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v; want %q", format, d.DateOrder, err, want)
		}
	}
	if _, err := NewDialect(";", ""); err == nil {
		t.Error("a semicolon was taken as a decimal mark")
	}
}

// FuzzColumn checks that every cell of a typed column reads as a value of that type.
func FuzzColumn(f *testing.F) {
	f.Add("1,234", "1.5", uint8(0))
	f.Add("1.234.567", "-1,5e3", uint8(1))
	f.Add("03/04/2026 1:00 pm", "13 Sept 2026", uint8(0))
	f.Add("2024-01-31T10:00:00.5-03", "31/01/24 10:00Z", uint8(3))
	dialects := []Dialect{{}, {Decimal: ","}, {Decimal: "."}, {DateOrder: "dmy"}, {DateOrder: "mdy"}, {DateOrder: "ymd"}}
	f.Fuzz(func(t *testing.T, a, b string, pick uint8) {
		d := dialects[int(pick)%len(dialects)]
		column := d.Traits([]byte(a)) | d.Traits([]byte(b))
		for _, text := range []string{a, b} {
			raw, class := d.Read(nil, []byte(text), column)
			value := string(raw)
			if class == Number && !json.Valid(raw) && value != "NaN" && !strings.HasSuffix(value, "Infinity") {
				t.Fatalf("%q reads as %q, which is no JSON number", text, value)
			}
			var err error
			switch typ := column.Type().(type) {
			case *arrow.Int64Type:
				_, err = strconv.ParseInt(value, 10, 64)
			case *arrow.Float64Type:
				_, err = strconv.ParseFloat(value, 64)
			case *arrow.Date32Type:
				_, err = time.Parse(time.DateOnly, value)
			case *arrow.TimestampType:
				if typ.TimeZone == "" {
					value += "Z"
				}
				_, err = time.Parse(time.RFC3339Nano, value)
			}
			if err != nil && class != Empty {
				t.Fatalf("%q in a column of %s: %v", text, column.Type(), err)
			}
		}
	})
}
