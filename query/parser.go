package query

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flightd/flightd/fault"
)

// parser is the cursor that every grammar of this package reads through. It
// keeps its first error and then stands at the end of the text, so rules need
// not check for failure: their loops end by themselves.
//
// There is no token stream, since what a character means depends on where it
// stands: "a.1" holds a key, and "a > .1" a number.
type parser struct {
	text  string
	at    int
	err   error
	depth int

	negated      bool     // under an odd number of NOTs
	patternSteps int      // the size of all patterns so far
	sql          *binding // nil outside SQL statements
}

// parse applies a rule that must take all of text.
func parse[T any](text string, rule func(*parser) T) (T, error) {
	p := &parser{text: text}
	if !utf8.ValidString(text) {
		p.err, p.at = fault.Invalid.Errorf("the text %.80q is not valid UTF-8", text), len(text)
	}
	result := rule(p)
	if !p.atEnd() {
		p.failf("unexpected %s", p.found())
	}
	if p.err != nil {
		var none T
		return none, p.err
	}
	return result, nil
}

// mark skips white space and SQL's comments, and returns where the next token starts.
func (p *parser) mark() int {
	for {
		rest := strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace)
		p.at = len(p.text) - len(rest)
		switch {
		case p.sql != nil && strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
		case p.sql != nil && strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				p.failAt(p.at, "this comment is never closed")
			}
		default:
			return p.at
		}
		p.at = len(p.text) - len(rest)
	}
}

func (p *parser) atEnd() bool { return p.mark() == len(p.text) }

// sees reports whether the next token starts with s.
func (p *parser) sees(s string) bool { return strings.HasPrefix(p.text[p.mark():], s) }

// take consumes s if it comes next.
func (p *parser) take(s string) bool {
	if !p.sees(s) {
		return false
	}
	p.at += len(s)
	return true
}

func (p *parser) expect(s string) {
	if !p.take(s) {
		p.expected(strconv.Quote(s))
	}
}

// span consumes the longest run of characters that pass ok.
func (p *parser) span(ok func(rune) bool) string {
	start := p.mark()
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[start:], ok))
	return p.text[start:p.at]
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func (p *parser) word() string { return p.span(isWordRune) }

// peekWord returns the next word in upper case, and leaves it unread.
func (p *parser) peekWord() string {
	word := p.word()
	p.at -= len(word)
	return strings.ToUpper(word)
}

// keyword consumes the next word if it is the given one, in any case.
func (p *parser) keyword(upper string) bool {
	if p.peekWord() != upper {
		return false
	}
	p.word()
	return true
}

func (p *parser) expectKeyword(upper string) {
	if !p.keyword(upper) {
		p.expected(upper)
	}
}

// quoted reads text between two of the quote, in which a doubled quote stands for one.
func (p *parser) quoted(quote string) string {
	start := p.mark()
	p.expect(quote)
	for p.err == nil {
		n := strings.Index(p.text[p.at:], quote)
		if n < 0 {
			p.failAt(start, "this %s is never closed", quote)
			break
		}
		p.at += n + 1
		if !strings.HasPrefix(p.text[p.at:], quote) {
			return strings.ReplaceAll(p.text[start+1:p.at-1], quote+quote, quote)
		}
		p.at++
	}
	return ""
}

func quote(text, mark string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// name reads a word, or anything in double quotes.
func (p *parser) name(what string) string {
	if p.sees(`"`) {
		return p.quoted(`"`)
	}
	word := p.word()
	if word == "" {
		p.failf("expected %s, found %s; %s", what, p.found(), oddNameAdvice)
	}
	return word
}

const oddNameAdvice = `put a name with other characters than letters, digits and _ in double quotes, as in "user-agent"`

// quoteName spells a name so that [parser.name] reads it back.
func quoteName(name string) string {
	if name != "" && strings.TrimFunc(name, isWordRune) == "" {
		return name
	}
	return quote(name, `"`)
}

// integer reads a whole number from lo to hi.
func (p *parser) integer(what string, lo, hi int64) int64 {
	start := p.mark()
	n, err := strconv.ParseInt(p.span(func(r rune) bool { return r == '-' || isDigit(r) }), 10, 64)
	if err != nil || n < lo || n > hi {
		p.failAt(start, "expected %s, a whole number from %d to %d", what, lo, hi)
		return lo
	}
	return n
}

// nest counts one level of recursion, until the function that it returns is called.
func (p *parser) nest(limit int) (leave func()) {
	if p.depth++; p.depth > limit {
		p.failf("nested more than %d deep", limit)
	}
	return func() { p.depth-- }
}

// found describes the next token for an error.
func (p *parser) found() string {
	if p.atEnd() {
		return "the end"
	}
	if word := p.word(); word != "" {
		p.at -= len(word)
		return fmt.Sprintf("%.40q", word)
	}
	return fmt.Sprintf("%.1q", p.text[p.at:])
}

func (p *parser) expected(what string) { p.failf("expected %s, found %s", what, p.found()) }

func (p *parser) failf(format string, args ...any) { p.failAt(p.mark(), format, args...) }

func (p *parser) failAt(offset int, format string, args ...any) {
	p.refuse(fault.Invalid, offset, fmt.Sprintf(format, args...))
}

func (p *parser) refuse(kind fault.Kind, offset int, cause string) {
	if p.err == nil {
		place, excerpt := point(p.text, offset)
		p.err = kind.Errorf("at %s: %s\n%s", place, cause, excerpt)
	}
	p.at = len(p.text)
}

// point names the place of a byte offset, and draws a caret under it.
func point(text string, offset int) (place, excerpt string) {
	const reach = 40 // characters shown on each side
	lineStart := strings.LastIndexByte(text[:offset], '\n') + 1
	before := []rune(text[lineStart:offset])
	place = fmt.Sprintf("position %d", len(before)+1)
	if strings.Contains(text, "\n") {
		place = fmt.Sprintf("line %d, %s", strings.Count(text[:offset], "\n")+1, place)
	}
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	after, _, _ := strings.Cut(text[offset:], "\n")
	if utf8.RuneCountInString(after) > reach {
		after = fmt.Sprintf("%.*s...", reach, after)
	}
	// The excerpt may reach a terminal, where control characters would act.
	line := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, string(before)+after)
	return place, fmt.Sprintf("  %s\n  %*s^", line, len(before), "")
}
