package query

import (
	"cmp"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"
)

// LiteralKind is the kind of a [Literal].
type LiteralKind uint8

// The kinds of literal, with what their Text holds.
const (
	Null      LiteralKind = iota // nothing
	Bool                         // true or false
	Number                       // as JSON spells it; or NaN, Infinity or -Infinity
	String                       // the text itself, without quotes
	Date                         // 2026-03-04
	Timestamp                    // 2026-03-04T05:06:07, then any fraction, then any Z or +01:00
)

// Literal is a value written in a predicate.
type Literal struct {
	Kind LiteralKind
	Text string
}

// String spells the literal so that it parses back.
func (l Literal) String() string {
	switch l.Kind {
	case Null:
		return "NULL"
	case String:
		return quote(l.Text, "'")
	case Date:
		return "DATE " + quote(l.Text, "'")
	case Timestamp:
		return "TIMESTAMP " + quote(l.Text, "'")
	}
	return l.Text
}

// seesLiteral tells a literal from a path. DATE and TIMESTAMP are common keys,
// so they begin a literal only before a quote.
func (p *parser) seesLiteral() bool {
	switch word := p.peekWord(); word {
	case "NULL", "TRUE", "FALSE":
		return true
	case "DATE", "TIMESTAMP":
		ahead := *p
		ahead.word()
		return ahead.sees("'")
	case "":
		return p.sees("'") || p.sees("-") || p.sees("+") || p.sees(".") || p.seesParameter()
	default:
		return isDigit(rune(word[0]))
	}
}

func (p *parser) literal() Literal {
	start := p.mark()
	switch {
	case p.seesParameter():
		return p.parameter()
	case p.sees("'"):
		return Literal{String, p.quoted("'")}
	case p.keyword("NULL"):
		return Literal{}
	case p.keyword("TRUE"):
		return Literal{Bool, "true"}
	case p.keyword("FALSE"):
		return Literal{Bool, "false"}
	case p.seesLiteral() && p.keyword("DATE"):
		text := p.quoted("'")
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			p.failAt(start, "%.40q is no date; write one as DATE '2026-03-04'", text)
		}
		return Literal{Date, text}
	case p.seesLiteral() && p.keyword("TIMESTAMP"):
		return p.timestamp(start)
	}
	return p.number()
}

// number reads SQL's spellings of a number (+1, .5, 1., 007) into JSON's.
func (p *parser) number() Literal {
	start, sign := p.mark(), ""
	if p.take("-") {
		sign = "-"
	} else {
		p.take("+")
	}
	switch {
	case p.keyword("NAN"):
		return Literal{Number, "NaN"}
	case p.keyword("INFINITY"):
		return Literal{Number, sign + "Infinity"}
	}
	var last rune
	text := p.span(func(r rune) bool {
		ok := isWordRune(r) || r == '.' || (r == '+' || r == '-') && (last == 'e' || last == 'E')
		last = r
		return ok
	})
	number, ok := spellAsJSON(text)
	switch {
	case ok:
	case text != "" && isDigit(rune(text[0])):
		p.failAt(start, `%.40q is no number; text goes in 'single quotes', and a key that starts with a digit in "double quotes"`, text)
	default:
		p.at = start
		p.failf("expected a value, found %s; text goes in 'single quotes', and a path can be compared only with values", p.found())
	}
	return Literal{Number, sign + number}
}

func spellAsJSON(text string) (number string, ok bool) {
	allDigits := func(s string) bool { return strings.TrimLeftFunc(s, isDigit) == "" }
	exponent := ""
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
		// Five digits reach past every Arrow type, and keep exact arithmetic cheap.
		if digits := strings.TrimLeft(exponent[1:], "+-"); digits == "" || len(digits) > 5 || !allDigits(digits) {
			return "", false
		}
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if whole+fraction == "" || !allDigits(whole+fraction) {
		return "", false
	}
	number = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		number += "." + fraction
	}
	return number + exponent, true
}

// timestamp reads the usual spellings of ISO 8601 into one.
func (p *parser) timestamp(start int) Literal {
	const local = "2006-01-02T15:04:05.999999999"
	text := p.quoted("'")
	iso := strings.Replace(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "", 1)
	_, fraction, _ := strings.Cut(strings.ReplaceAll(iso, ",", "."), ".")
	if len(fraction)-len(strings.TrimLeftFunc(fraction, isDigit)) > 9 {
		p.failAt(start, "%.60q is finer than a nanosecond", text)
	}
	for _, layout := range []string{local, "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, iso); err == nil {
			return Literal{Timestamp, t.Format(local)}
		}
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(layout+zone, iso); err == nil {
				return Literal{Timestamp, t.Format(time.RFC3339Nano)}
			}
		}
	}
	p.failAt(start, "%.60q is no timestamp; write one as TIMESTAMP '2026-03-04 05:06:07', with Z or +01:00 for an offset", text)
	return Literal{}
}

// canonical checks a literal that was made outside the parser, by reading it back.
func (l Literal) canonical() (Literal, bool) {
	if l.Kind == String {
		return l, utf8.ValidString(l.Text)
	}
	parsed, err := parse(l.String(), (*parser).literal)
	return parsed, err == nil && parsed.Kind == l.Kind
}

// compare orders two literals, if they are of one kind that has a plain order.
func (l Literal) compare(other Literal) (order int, ok bool) {
	switch {
	case l.Kind != other.Kind || l.Kind == Timestamp:
		return 0, false
	case l.Kind != Number:
		return strings.Compare(l.Text, other.Text), true
	}
	a, okA := new(big.Rat).SetString(l.Text)
	b, okB := new(big.Rat).SetString(other.Text)
	if !okA || !okB {
		return 0, false
	}
	return a.Cmp(b), true
}
