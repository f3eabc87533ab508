package query

import (
	"reflect"
	"slices"
	"testing"

	"github.com/flightd/flightd/fault"
)

var pathCases = map[string]Path{
	"$":             nil,
	"user.name":     {{Key: "user"}, {Key: "name"}},
	`"id.orig_h"`:   {{Key: "id.orig_h"}},
	`"say ""hi"""`:  {{Key: `say "hi"`}},
	`""."$"`:        {{Key: ""}, {Key: "$"}},
	"items[].sku":   {{Key: "items"}, {Kind: Each}, {Key: "sku"}},
	"grid[2][]":     {{Key: "grid"}, {Kind: Index, Index: 2}, {Kind: Each}},
	"by.2026.größe": {{Key: "by"}, {Key: "2026"}, {Key: "größe"}},
	`"not".null`:    {{Key: "not"}, {Key: "null"}},
}

func TestPaths(t *testing.T) {
	for text, want := range pathCases {
		if got, err := ParsePath(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
		if want.String() != text {
			t.Errorf("%s is printed as %s", text, want)
		}
	}
}

func TestOutputs(t *testing.T) {
	for text, want := range map[string]Output{
		`"a.b".c[]`:      {Path: Path{{Key: "a.b"}, {Key: "c"}, {Kind: Each}}, Name: "a.b.c[]"},
		` $.a as "x y" `: {Path: Path{{Key: "a"}}, Name: "x y"},
		"as AS as":       {Path: Path{{Key: "as"}}, Name: "as"},
		"user.*":         {Path: Path{{Key: "user"}}, Name: "user", Lift: true},
		"$":              {Name: "$"},
		"*":              {Name: "$", Lift: true},
	} {
		if got, err := ParseOutput(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
}

func TestBadOutputs(t *testing.T) {
	for text, words := range map[string]string{
		"":               "expected a path",
		"a.":             "expected a key",
		"user-agent":     "in double quotes",
		"first name":     "in double quotes",
		"@timestamp":     "in double quotes",
		`"open`:          "never closed",
		"a[-1]":          "an index",
		"a[99999999999]": "an index",
		"a[1":            `expected "]"`,
		"a, b":           "its own entry",
		"a.* AS b":       "takes no name",
		"a.*.b":          "position 4",
		"a AS":           "expected a name",
		"\"\xff\"":       "UTF-8",
	} {
		_, err := ParseOutput(text)
		wantError(t, text, err, fault.Invalid, words)
	}
}

func FuzzPath(f *testing.F) {
	for text := range pathCases {
		f.Add(text)
	}
	fuzzRoundTrip(f, ParsePath, Path.String, slices.Equal[Path])
}

func FuzzOutput(f *testing.F) {
	for text := range pathCases {
		f.Add(text + " AS x")
		f.Add(text + ".*")
	}
	fuzzRoundTrip(f, ParseOutput, Output.String, func(a, b Output) bool { return reflect.DeepEqual(a, b) })
}
