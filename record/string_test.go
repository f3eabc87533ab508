package record

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func checkString(t *testing.T, s string) {
	t.Helper()
	want := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c == '"' || c == '\\' {
			want = appendEscape(want, c)
		} else {
			want = append(want, c)
		}
	}
	got, back := AppendString(nil, []byte(s)), ""
	if err := json.Unmarshal(got, &back); err != nil || back != s || string(got) != string(want)+`"` {
		t.Fatalf("%q is printed as %s (%v)", s, got, err)
	}
}

func TestEveryCharacterAtEveryPlace(t *testing.T) {
	for r := range rune(256) {
		for length := range 20 {
			for at := range length + 1 {
				checkString(t, strings.Repeat("!", at)+string(r)+strings.Repeat("]", length-at))
			}
		}
	}
}

func FuzzString(f *testing.F) {
	f.Add("plain, \"quoted\" \\ \x00\x1f\x7f é\u2028 😀")
	f.Fuzz(func(t *testing.T, s string) {
		if utf8.ValidString(s) {
			checkString(t, s)
		}
	})
}
