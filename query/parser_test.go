package query

import (
	"errors"
	"strings"
	"testing"

	"github.com/flightd/flightd/fault"
)

// wantError checks that err is of the kind and holds the words.
func wantError(t *testing.T, input string, err error, kind fault.Kind, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("%.80q: got error %v, want %q (%v)", input, err, words, kind)
	}
}

// fuzzRoundTrip checks that whatever parses is printed as text that parses to
// the same, and that all else is refused as invalid.
func fuzzRoundTrip[T any](f *testing.F, read func(string) (T, error), spell func(T) string, equal func(a, b T) bool) {
	f.Fuzz(func(t *testing.T, text string) {
		first, err := read(text)
		if err != nil {
			wantError(t, text, err, fault.Invalid, "")
			return
		}
		second, err := read(spell(first))
		if err != nil || !equal(first, second) {
			t.Fatalf("%q is printed as %q, which reads back as %v, %v", text, spell(first), second, err)
		}
	})
}

func TestErrorsPointAtTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"größe = 1 AN b":      "at position 11: expected AND, OR or the end, found \"AN\"\n  größe = 1 AN b\n            ^",
		"a = 1 AND\n\tb IN 2": "at line 2, position 7: expected \"(\", found \"2\"\n   b IN 2\n        ^",
		"a = '\x1b[2J' x":     "at position 12: expected AND, OR or the end, found \"x\"\n  a = ' [2J' x\n             ^",
		strings.Repeat("a", 99) + " = 1 )" + strings.Repeat("b", 99): "at position 105: expected AND, OR or the end, found \")\"\n  ..." +
			strings.Repeat("a", 35) + " = 1 )" + strings.Repeat("b", 39) + "...\n" + strings.Repeat(" ", 45) + "^",
	} {
		if _, err := ParsePredicate(text); err == nil || err.Error() != want {
			t.Errorf("got\n%v\nwant\n%s", err, want)
		}
	}
}
