package query

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/flightd/flightd/internal/limits"
)

// patternSyntax is the language in which a pattern is written.
type patternSyntax uint8

const (
	asRegexp patternSyntax = iota
	asLike
	asILike
)

// pattern completes a Match or NotMatch test.
func (p *parser) pattern(t Test, language patternSyntax) Expr {
	start := p.mark()
	pattern, escape := p.literal(), Literal{Kind: String}
	if language != asRegexp && p.keyword("ESCAPE") {
		escape = p.literal()
	}
	switch {
	case pattern.Kind == Null || escape.Kind == Null:
		return p.unknown()
	case pattern.Kind != String || escape.Kind != String:
		p.failAt(start, "a pattern and its escape are text, in 'single quotes'")
	case language == asRegexp:
		t.Pattern, t.Match = p.compile(start, pattern.Text)
	default:
		source, err := likeToRegexp(pattern.Text, escape.Text)
		if err != nil {
			p.failAt(start, "%v", err)
		}
		t.Pattern, t.Match = p.compile(start, pick(language == asILike, "(?is)", "(?s)")+source)
	}
	return t
}

func (p *parser) compile(start int, source string) (*regexp.Regexp, func([]byte) bool) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		bad, _ := errors.AsType[*syntax.Error](err)
		p.failAt(start, "bad regular expression: %s: %.40q", bad.Code, bad.Expr)
		return nil, nil
	}
	if p.patternSteps += steps(tree); p.patternSteps > limits.PatternSteps {
		p.failAt(start, "the patterns are too large: together they may have %d steps", limits.PatternSteps)
		return nil, nil
	}
	re := regexp.MustCompile(source) // it fails only where syntax.Parse does
	if g, ok := asGlob(tree); ok {
		return re, g.matcher(re)
	}
	return re, re.Match
}

// steps estimates the size of a compiled expression, without compiling it.
func steps(tree *syntax.Regexp) int {
	n := 1 + len(tree.Rune)
	for _, sub := range tree.Sub {
		n += steps(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

func likeToRegexp(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", errors.New("ESCAPE takes one character")
	}
	const anything = ".*"
	parts := []string{"^"}
	escaped := false
	for char := range strings.SplitSeq(pattern, "") {
		switch {
		case !escaped && char == escape:
			escaped = true
		case !escaped && char == "%":
			if parts[len(parts)-1] != anything {
				parts = append(parts, anything)
			}
		case !escaped && char == "_":
			parts = append(parts, ".")
		default:
			parts, escaped = append(parts, regexp.QuoteMeta(char)), false
		}
	}
	if escaped {
		return "", errors.New("the pattern ends in its escape character; double it to match it")
	}
	// An open end needs no anchor, which lets the search stop early.
	if parts = append(parts, "$"); parts[len(parts)-2] == anything {
		parts = parts[:len(parts)-2]
	}
	if len(parts) > 1 && parts[1] == anything {
		parts = parts[2:]
	}
	return strings.Join(parts, ""), nil
}

// glob is a pattern of fixed pieces with anything between them. Most patterns
// are, and searching for the pieces is many times faster than running a regexp.
type glob struct {
	// pieces has a prefix first and a suffix last, either of which may be
	// empty. A single piece is the whole text.
	pieces [][]byte
	folded bool // case is ignored, and the pieces are lower-case ASCII
}

func asGlob(tree *syntax.Regexp) (g glob, ok bool) {
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	g.pieces = [][]byte{nil}
	if parts[0].Op == syntax.OpBeginText {
		parts = parts[1:]
	} else {
		g.pieces = append(g.pieces, nil)
	}
	anchored := len(parts) > 0 && parts[len(parts)-1].Op == syntax.OpEndText
	if anchored {
		parts = parts[:len(parts)-1]
	}
	exact := false
	for _, part := range parts {
		text := []byte(string(part.Rune))
		switch last := len(g.pieces) - 1; {
		case part.Op == syntax.OpStar && part.Sub[0].Op == syntax.OpAnyChar:
			g.pieces = append(g.pieces, nil)
		case part.Op != syntax.OpLiteral || bytes.ContainsRune(text, utf8.RuneError):
			return glob{}, false
		case part.Flags&syntax.FoldCase == 0:
			g.pieces[last], exact = append(g.pieces[last], text...), true
		case len(text) == len(part.Rune):
			g.pieces[last], g.folded = append(g.pieces[last], bytes.ToLower(text)...), true
		default:
			return glob{}, false
		}
	}
	if !anchored {
		g.pieces = append(g.pieces, nil)
	}
	return g, !exact || !g.folded
}

// matcher returns the equivalent of re.Match.
func (g glob) matcher(re *regexp.Regexp) func([]byte) bool {
	if !g.folded {
		return g.match
	}
	return func(text []byte) bool {
		var buffer [256]byte
		lower := append(buffer[:0], text...)
		for i, c := range lower {
			if 'A' <= c && c <= 'Z' {
				lower[i] += 'a' - 'A'
			}
		}
		// Beyond ASCII, only the long s and the Kelvin sign fold to ASCII letters.
		return g.match(lower) || (bytes.ContainsRune(text, '\u017f') || bytes.ContainsRune(text, '\u212a')) && re.Match(text)
	}
}

func (g glob) match(text []byte) bool {
	last := len(g.pieces) - 1
	if last == 0 {
		return bytes.Equal(text, g.pieces[0])
	}
	text, ok := bytes.CutPrefix(text, g.pieces[0])
	for _, piece := range g.pieces[1:last] {
		if ok {
			_, text, ok = bytes.Cut(text, piece)
		}
	}
	return ok && bytes.HasSuffix(text, g.pieces[last])
}
