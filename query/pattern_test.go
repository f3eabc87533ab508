package query

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// like is the definition of LIKE, with ! as the escape.
func like(pattern, text []rune, fold bool) bool {
	if len(pattern) == 0 {
		return len(text) == 0
	}
	if pattern[0] == '%' {
		return like(pattern[1:], text, fold) || len(text) > 0 && like(pattern, text[1:], fold)
	}
	wild := pattern[0] == '_'
	if pattern[0] == '!' {
		pattern = pattern[1:]
	}
	return len(text) > 0 && (wild || pattern[0] == text[0] || fold && strings.EqualFold(string(pattern[0]), string(text[0]))) &&
		like(pattern[1:], text[1:], fold)
}

func TestLikeAgreesWithItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(pieces ...string) (text string) {
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	matches := 0
	for range 3000 {
		pattern, fold := draw("%", "%", "_", "a", "K", "s", "é", ".", "\n", "!%", "!!"), random.IntN(2) == 0
		e, err := ParsePredicate("x " + pick(fold, "ILIKE ", "LIKE ") + quote(pattern, "'") + " ESCAPE '!'")
		if err != nil {
			t.Fatal(err)
		}
		for range 30 {
			text := draw("a", "A", "k", "K", "\u212a", "s", "\u017f", "é", "É", ".", "\n", "%", "!")
			want := like([]rune(pattern), []rune(text), fold)
			if test := e.(Test); test.Match([]byte(text)) != want || test.Pattern.MatchString(text) != want {
				t.Fatalf("%q against %q (fold %v): want %v", text, pattern, fold, want)
			}
			matches += pick(want, 1, 0)
		}
	}
	if matches < 1000 {
		t.Errorf("only %d texts matched, which tests little", matches)
	}
}

func FuzzMatchAgreesWithRegexp(f *testing.F) {
	for _, pattern := range []string{"^ab", "b$", "(?s)^a.*b.*c$", "(?i)abc", "(?i:a)B", "^$", "", "a.c", "(?m)^b"} {
		f.Add(pattern, "abc")
		f.Add(pattern, "A\nb")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if e, err := ParsePredicate("x ~ " + quote(pattern, "'")); err == nil {
			if test := e.(Test); test.Match([]byte(text)) != test.Pattern.MatchString(text) {
				t.Fatalf("%q against %q: the regexp says %v", text, pattern, test.Pattern.MatchString(text))
			}
		}
	})
}
