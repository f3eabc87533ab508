package query

import (
	"errors"
	"reflect"
	"testing"

	"github.com/flightd/flightd/fault"
)

func bind(text string, values ...Literal) (Query, error) {
	s, err := ParseSQL(text)
	if err != nil {
		return Query{}, err
	}
	return s.Bind(nil, values)
}

var statementCases = map[string]Query{
	"select * from events;":             {Request: Request{Dataset: "events"}},
	"SELECT e.* FROM my-data.v1 AS e":   {Request: Request{Dataset: "my-data.v1"}},
	`SELECT * FROM "db"."main"."t" "x"`: {Request: Request{Dataset: "t"}},
	`SELECT * FROM main."t" LIMIT ALL`:  {Request: Request{Dataset: "t"}},
	"SELECT *, u.* FROM t LIMIT 0":      {Request: Request{Dataset: "t", Select: []string{"$.*", "u.*"}, Limit: new(int64(0))}},
	"SELECT order, count, date FROM t":  {Request: Request{Dataset: "t", Select: []string{"order", "count", "date"}}},
	`SELECT "t"."a" FROM t WHERE t.b`:   {Request: Request{Dataset: "t", Select: []string{"a"}, Where: "b = true"}},
	"/* x */ SELECT e.user.name, e.id key, items[].sku AS \"a b\" -- y\nFROM t e WHERE 5 < e.n AND ok LIMIT 3": {Request: Request{
		Dataset: "t", Select: []string{"user.name", "id AS key", `items[].sku AS "a b"`}, Where: "n > 5 AND ok = true", Limit: new(int64(3)),
	}},
	"SELECT COUNT(*) FROM t WHERE 1=0 LIMIT 5": {Request: Request{Dataset: "t", Where: "false"}, Count: "count"},
	"SELECT count(1) AS n FROM t LIMIT 0":      {Request: Request{Dataset: "t"}, Count: "n", NoRows: true},
	"SELECT 1, 'a' AS b":                       {Constants: []Constant{{"1", Literal{Number, "1"}}, {"b", Literal{String, "a"}}}},
}

func TestStatements(t *testing.T) {
	for text, want := range statementCases {
		if got, err := bind(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

func TestTheRestOfSQLIsLeftToDuckDB(t *testing.T) {
	for _, text := range []string{
		"SELECT * FROM a JOIN b ON a.x = b.x", "SELECT * FROM a x LEFT JOIN b", "SELECT * FROM a, b",
		"SELECT a FROM t GROUP BY a", "SELECT a, count(*) FROM t GROUP BY a", "SELECT a, count(*) FROM t",
		"SELECT * FROM t WHERE a ORDER BY b", "SELECT * FROM t LIMIT 1 OFFSET 2", "SELECT DISTINCT a FROM t",
		"SELECT sum(a) FROM t", "SELECT a + 1 FROM t", "SELECT * FROM (SELECT 1)", "SELECT * FROM t WHERE a IN (SELECT 1)",
		"SELECT * FROM t WHERE lower(a) = 'x'", "SELECT 1 UNION SELECT 2", "WITH x AS (SELECT 1) SELECT * FROM x",
		"DELETE FROM t", "SELECT CASE WHEN a THEN 1 END FROM t", "SELECT a, CASE WHEN a THEN 1 END FROM t",
	} {
		_, err := ParseSQL(text)
		wantError(t, text, err, fault.Unsupported, "DuckDB")
	}
}

func TestBadStatements(t *testing.T) {
	for text, words := range map[string]string{
		"":                                    "expected SELECT",
		"SELECT FROM t":                       "expected a path",
		"SELECT a":                            "add FROM",
		"SELECT * FROM":                       "name of a dataset",
		"SELECT * FROM t; SELECT 1":           "the end of the statement",
		"SELECT * FROM t LIMIT -1":            "a limit",
		"SELECT 1 /* x":                       "never closed",
		"SELECT * FROM t WHERE a IN (?, $1)":  "not both",
		"SELECT * FROM t WHERE a = $99999999": "parameter's number",
	} {
		_, err := ParseSQL(text)
		wantError(t, text, err, fault.Invalid, words)
	}
}

func TestParameters(t *testing.T) {
	s, err := ParseSQL("SELECT * FROM t WHERE a IN ($2, $1) AND b LIKE $3 AND $2 < t.c LIMIT $4")
	if err != nil {
		t.Fatal(err)
	}
	want := []Parameter{{Path: Path{{Key: "a"}}}, {Path: Path{{Key: "c"}}}, {Path{{Key: "b"}}, String}, {Kind: Number}}
	if !reflect.DeepEqual(s.Parameters, want) {
		t.Errorf("got parameters %v", s.Parameters)
	}
	q, err := s.Bind(nil, []Literal{{Timestamp, "2026-01-02 03:04:05"}, {Number, "-1.5"}, {String, "x%"}, {Number, "7"}})
	if want := "a IN (-1.5, TIMESTAMP '2026-01-02T03:04:05') AND b ~ '(?s)^x' AND c > -1.5"; err != nil || q.Request.Where != want || *q.Request.Limit != 7 {
		t.Errorf("got %+v, %v", q, err)
	}
	_, err = s.Bind(nil, []Literal{{}})
	wantError(t, "too few values", err, fault.Invalid, "has 4 parameters")
	_, err = bind("SELECT * FROM t LIMIT ?", Literal{Number, "-1"})
	wantError(t, "a negative limit", err, fault.Invalid, "not negative")
}

func TestAKeyWinsOverTheDatasetsName(t *testing.T) {
	schema, _ := ParseSchema("user: struct<id: int64>")
	s, _ := ParseSQL("SELECT user.id FROM user WHERE user.id = 1")
	if q, err := s.Bind(schema, nil); err != nil || q.Request.Select[0] != "user.id" || q.Request.Where != "user.id = 1" {
		t.Errorf("got %+v, %v", q, err)
	}
}

func FuzzBoundValuesStayValues(f *testing.F) {
	for kind := range Timestamp + 1 {
		for _, text := range []string{"1", "true", "2026-01-02", "x' OR 'a' = 'a", "1 OR true", "-- ?"} {
			f.Add(uint8(kind), text)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		value := Literal{LiteralKind(kind) % (Timestamp + 1), text}
		q, err := bind("SELECT * FROM t WHERE a = ?", value)
		if err != nil {
			wantError(t, text, err, fault.Invalid, "parameter 1")
			return
		}
		e, err := ParsePredicate(q.Request.Where)
		test, ok := e.(Test)
		if !ok || test.Values[0].Kind != value.Kind || value.Kind == String && test.Values[0] != value {
			t.Fatalf("%v became %s (%v)", value, q.Request.Where, err)
		}
	})
}

func FuzzSQL(f *testing.F) {
	for text := range statementCases {
		f.Add(text)
	}
	f.Add("SELECT a FROM t WHERE b BETWEEN ? AND ? OR ? IS NULL LIMIT ?")
	f.Fuzz(func(t *testing.T, text string) {
		q, err := bind(text)
		if err != nil && !errors.Is(err, fault.Unsupported) {
			wantError(t, text, err, fault.Invalid, "")
		} else if err := q.Request.Validate(); err != nil {
			t.Fatalf("%q gives the request %+v: %v", text, q.Request, err)
		}
	})
}
