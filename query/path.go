package query

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// StepKind is a way to go from a value to what it holds.
type StepKind uint8

// The kinds of step.
const (
	Key   StepKind = iota // .key: one member of an object
	Each                  // []: every element of an array
	Index                 // [3]: one element, counted from 0
)

// Step is one part of a [Path].
type Step struct {
	Kind  StepKind
	Key   string
	Index int
}

// Path leads from a row to values in it. The empty path, written $, is the row itself.
type Path []Step

// ParsePath reads a path such as user.name, "id.orig_h", items[].sku or items[0].
func ParsePath(text string) (Path, error) {
	return parse(text, func(p *parser) Path {
		path := p.path()
		p.endOfPath()
		return path
	})
}

// String spells the path so that it parses back, also inside a predicate.
func (path Path) String() string {
	return path.spell(func(i int, key string) string {
		if i == 0 && startsLikeValue(key) {
			return quote(key, `"`)
		}
		return quoteName(key)
	})
}

// startsLikeValue reports whether a predicate would take this first key for something else.
func startsLikeValue(key string) bool {
	return key != "" && isDigit(rune(key[0])) ||
		slices.Contains([]string{"NOT", "NULL", "TRUE", "FALSE"}, strings.ToUpper(key))
}

func (path Path) spell(spellKey func(i int, key string) string) string {
	var b strings.Builder
	if len(path) == 0 || path[0].Kind != Key {
		b.WriteByte('$')
	}
	for i, step := range path {
		switch step.Kind {
		case Key:
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(spellKey(i, step.Key))
		case Each:
			b.WriteString("[]")
		case Index:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		}
	}
	return b.String()
}

// path reads a path, and stops before a closing ".*".
func (p *parser) path() Path {
	var path Path
	if !p.take("$") {
		path = Path{{Key: p.name("a path")}}
	}
	for {
		switch {
		case p.sees(".*"):
			return path
		case p.take("."):
			path = append(path, Step{Key: p.name("a key")})
		case len(path) > 0 && p.take("["):
			path = append(path, p.subscript())
		default:
			return path
		}
	}
}

func (p *parser) subscript() Step {
	if p.take("]") {
		return Step{Kind: Each}
	}
	index := p.integer("] or an index", 0, math.MaxInt32)
	p.expect("]")
	return Step{Kind: Index, Index: int(index)}
}

// endOfPath explains leftovers, which mostly are the rest of an unquoted odd key.
func (p *parser) endOfPath() {
	if !p.atEnd() {
		p.failf("unexpected %s; %s", p.found(), oddNameAdvice)
	}
}

// Output is an entry of select or unnest.
type Output struct {
	Path Path
	// Name is the one given with AS, or else the path without its quotes.
	Name string
	// Lift, written path.*, stands for each field of the object at Path.
	// A lone * lifts the fields of the row.
	Lift bool
}

// ParseOutput reads "path", "path AS name" or "path.*".
func ParseOutput(text string) (Output, error) {
	return parse(text, func(p *parser) Output {
		out := p.outputPath()
		out.Name = out.Path.defaultName()
		if start := p.mark(); p.keyword("AS") {
			if out.Lift {
				p.failAt(start, "* stands for several columns, so it takes no name")
			}
			out.Name = p.name("a name")
		}
		if p.sees(",") {
			p.failf("an entry holds one path: give each its own entry")
		}
		p.endOfPath()
		return out
	})
}

func (p *parser) outputPath() Output {
	if p.take("*") {
		return Output{Lift: true}
	}
	path := p.path()
	return Output{Path: path, Lift: p.take(".*")}
}

func (path Path) defaultName() string {
	return path.spell(func(_ int, key string) string { return key })
}

// String spells the entry so that it parses back.
func (o Output) String() string {
	switch {
	case o.Lift:
		return o.Path.String() + ".*"
	case o.Name == o.Path.defaultName():
		return o.Path.String()
	}
	return o.Path.String() + " AS " + quoteName(o.Name)
}
