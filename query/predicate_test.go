package query

import (
	"reflect"
	"strings"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// predicateCases pairs a predicate with its canonical spelling.
var predicateCases = map[string]string{
	"a=1":                                   "a = 1",
	"a == 1 or a<>2":                        "a = 1 OR a != 2",
	"5 < a and 6 >= b and 'x' != c":         "a > 5 AND b <= 6 AND c != 'x'",
	"5 <= a and 6 > b and 7 = c":            "a >= 5 AND b < 6 AND c = 7",
	"((a = 1) or b = 2) and (c and (d))":    "(a = 1 OR b = 2) AND c = true AND d = true",
	"not (a and b) or not (c or d)":         "NOT (a = true AND b = true) OR NOT (c = true OR d = true)",
	"tags[] not in ('it''s', null, true)":   "tags[] NOT IN ('it''s', NULL, true)",
	"a between -1 and +2 and b is null":     "a BETWEEN -1 AND 2 AND b IS NULL",
	"a not between .5 and 1. ":              "a NOT BETWEEN 0.5 AND 1",
	"a in (007, 1.50, 1E+3, -0.0)":          "a IN (7, 1.50, 1E+3, -0.0)",
	"a in (nan, -Infinity, infinity)":       "a IN (NaN, -Infinity, Infinity)",
	"a is not null":                         "a IS NOT NULL",
	"a is not true":                         "NOT (a = true AND a IS NOT NULL)",
	"a like 'x%' or a not ilike '%y_'":      "a ~ '(?s)^x' OR a !~ '(?is)y.$'",
	"a like '5!%' escape '!'":               "a ~ '(?s)^5%$'",
	`a ~ '^\d' and a !~ 'x'`:                `a ~ '^\d' AND a !~ 'x'`,
	"date = date '2026-02-28'":              "date = DATE '2026-02-28'",
	"timestamp '2026-01-02' < timestamp":    "timestamp > TIMESTAMP '2026-01-02T00:00:00'",
	"t = timestamp '2026-01-02 03:04'":      "t = TIMESTAMP '2026-01-02T03:04:00'",
	"t=timestamp'2026-01-02 03:04:05.5+01'": "t = TIMESTAMP '2026-01-02T03:04:05.5+01:00'",
	"t = timestamp '2026-01-02t03:04:05z'":  "t = TIMESTAMP '2026-01-02T03:04:05Z'",
	`"not" = 1 and "1" = 2 and notes = 3`:   `"not" = 1 AND "1" = 2 AND notes = 3`,
	"1 = 0 or 2.0 = 2 or 10 > 9":            "false OR true OR true",
	"'a' < 'b' and null is null and true":   "true AND true AND true",
	"null = 1 or not null = 1":              "false OR NOT true",
	"not not a like null":                   "NOT NOT false",
}

func TestPredicates(t *testing.T) {
	for text, want := range predicateCases {
		if got, err := ParsePredicate(text); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestNotBindsTighterThanAndThanOr(t *testing.T) {
	is := func(key string) Expr { return Test{Path: Path{{Key: key}}, Op: IsNull} }
	got, err := ParsePredicate("a IS NULL OR NOT b IS NULL AND c IS NULL")
	if want := (Or{is("a"), And{Not{is("b")}, is("c")}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestBadPredicates(t *testing.T) {
	for text, words := range map[string]string{
		"":                       "expected a path",
		"a =":                    "position 4: expected a value",
		"a = b":                  "'single quotes'",
		`a = "b"`:                "'single quotes'",
		"a = 'b":                 "position 5: this ' is never closed",
		"a = 1x":                 "no number",
		"a = 1e999999":           "no number",
		"a = 1e+-1":              "no number",
		"a = 1.2.3":              "no number",
		"a = 2026-01-02":         "position 9",
		"user-agent = 1":         "double quotes",
		"a = 1 && b = 2":         "expected AND, OR",
		"(a = 1":                 `")"`,
		"a in ()":                "expected a value",
		"a between 1 or 2":       "expected AND",
		"a not = 1":              "IN, BETWEEN, LIKE",
		"a is 1":                 "NULL, TRUE or FALSE",
		"a = date '2026-02-30'":  "no date",
		"a = timestamp 'noon'":   "no timestamp",
		"a ~ '('":                "bad regular expression",
		"a like 1":               "are text",
		"a like 'x!' escape '!'": "ends in its escape",
		"a like 'x' escape '!!'": "one character",
		"1 = 'a'":                "cannot be compared",
		"5":                      "expected a comparison",
		"a = ?":                  "expected a value",
		"lower(a) = 'x'":         "without functions",
		"a = timestamp '2026-01-02 03:04:05.1234567891'": "finer than a nanosecond",
		"a ~ '(" + strings.Repeat("abc", 99) + "){999}'": "too large",
	} {
		_, err := ParsePredicate(text)
		wantError(t, text, err, fault.Invalid, words)
	}
}

func TestOnlyNestingCountsAsDepth(t *testing.T) {
	if _, err := ParsePredicate(strings.Repeat("(a = 1) OR ", 10_000) + "b"); err != nil {
		t.Error(err)
	}
	for _, opening := range []string{"(", "NOT "} {
		_, err := ParsePredicate(strings.Repeat(opening, limits.RequestBytes/4))
		wantError(t, opening, err, fault.Invalid, "nested more than")
	}
}

func FuzzPredicate(f *testing.F) {
	for text := range predicateCases {
		f.Add(text)
	}
	fuzzRoundTrip(f, ParsePredicate, Expr.String, func(a, b Expr) bool { return a.String() == b.String() })
}
