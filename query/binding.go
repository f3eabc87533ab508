package query

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/limits"
)

// Parameter says what a ? or $1 of a statement stands beside, from which its type follows.
type Parameter struct {
	// Path is the path that it is tested against, if any.
	Path Path
	// Kind is Number for LIMIT, String for a pattern, and otherwise Null.
	Kind LiteralKind
}

// binding is what a predicate needs to know of the statement around it.
// Outside SQL it is nil, and its methods then do nothing.
type binding struct {
	dataset, alias string
	schema         *arrow.Schema // nil if unknown
	values         []Literal     // empty before Bind

	parameters []Parameter
	uses       []int // for each ? or $n so far, its index in parameters
	numbered   bool
}

func (p *parser) seesParameter() bool {
	if p.sql == nil {
		return false
	}
	return p.sees("?") || p.sees("$") && p.at+1 < len(p.text) && isDigit(rune(p.text[p.at+1]))
}

// parameter reads a ? or $n and returns its value.
func (p *parser) parameter() Literal {
	b, start := p.sql, p.mark()
	index, numbered := len(b.uses), !p.take("?")
	if numbered {
		p.expect("$")
		index = int(p.integer("a parameter's number", 1, limits.Parameters)) - 1
	}
	switch {
	case len(b.uses) > 0 && numbered != b.numbered:
		p.failAt(start, "a statement takes ? or $1, but not both")
	case index >= limits.Parameters:
		p.failAt(start, "a statement may have %d parameters", limits.Parameters)
	}
	b.uses, b.numbered = append(b.uses, index), numbered
	for len(b.parameters) <= index {
		b.parameters = append(b.parameters, Parameter{})
	}
	if index < len(b.values) {
		return b.values[index]
	}
	return Literal{}
}

// seen counts the uses of parameters so far.
func (b *binding) seen() int {
	if b == nil {
		return 0
	}
	return len(b.uses)
}

// describe notes that the parameters used after the first seen belong to the test t.
func (b *binding) describe(seen int, t *Test) {
	if b != nil {
		b.expect(seen, Parameter{Path: t.Path, Kind: pick(t.Op == Match || t.Op == NotMatch, String, Null)})
	}
}

func (b *binding) expect(seen int, parameter Parameter) {
	for _, index := range b.uses[seen:] {
		b.parameters[index] = parameter
	}
}

// unqualified takes the dataset's alias or name off the start of a path.
func (b *binding) unqualified(path Path) Path {
	if b != nil && len(path) > 1 && path[1].Kind == Key && b.isQualifier(path[0].Key) {
		return path[1:]
	}
	return path
}

func (b *binding) isQualifier(key string) bool {
	if b.alias != "" {
		return key == b.alias
	}
	return key == b.dataset && (b.schema == nil || !b.schema.HasField(key))
}
