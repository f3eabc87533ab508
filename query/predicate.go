package query

import "github.com/flightd/flightd/internal/limits"

// ParsePredicate reads a predicate in SQL's manner, such as
//
//	status >= 500 AND (user.name ILIKE 'a%' OR tags[] IN ('x', 'y'))
//
// A syntax error shows its position.
func ParsePredicate(text string) (Expr, error) {
	return parse(text, func(p *parser) Expr {
		e := p.or()
		if !p.atEnd() {
			p.expected("AND, OR or the end")
		}
		return e
	})
}

func (p *parser) or() Expr  { return chain[Or](p, "OR", p.and) }
func (p *parser) and() Expr { return chain[And](p, "AND", p.not) }

// chain reads terms joined by a keyword into one flat list, so that a long
// chain costs no depth.
func chain[List interface {
	~[]Expr
	Expr
}](p *parser, keyword string, term func() Expr) Expr {
	var terms List
	for more := true; more; more = p.keyword(keyword) {
		e := term()
		if inner, ok := e.(List); ok {
			terms = append(terms, inner...)
		} else {
			terms = append(terms, e)
		}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return terms
}

func (p *parser) not() Expr {
	defer p.nest(limits.PredicateDepth)()
	switch {
	case p.keyword("NOT"):
		p.negated = !p.negated
		x := p.not()
		p.negated = !p.negated
		return Not{x}
	case p.take("("):
		e := p.or()
		if !p.take(")") {
			p.expected(`AND, OR or ")"`)
		}
		return e
	case p.seesLiteral():
		return p.valueFirst()
	}
	return p.pathFirst()
}

// unknown stands in for a term that is null in every row. A row is selected
// only if the whole is true, so such a term acts as whichever constant works
// against that.
func (p *parser) unknown() Expr { return Const(p.negated) }

func (p *parser) testedPath() Path {
	start := p.mark()
	path := p.path()
	if p.sees("(") {
		p.unsupported(start, "functions")
	}
	return p.sql.unqualified(path)
}

func (p *parser) pathFirst() Expr {
	t := Test{Path: p.testedPath()}
	defer p.sql.describe(p.sql.seen(), &t)
	if op, ok := p.comparison(); ok {
		t.Op, t.Values = op, []Literal{p.literal()}
		return t
	}
	switch {
	case p.take("~"):
		t.Op = Match
		return p.pattern(t, asRegexp)
	case p.take("!~"):
		t.Op = NotMatch
		return p.pattern(t, asRegexp)
	case p.keyword("IS"):
		return p.is(t.Path)
	}
	not := p.keyword("NOT")
	switch {
	case p.keyword("IN"):
		t.Op, t.Values = pick(not, NotIn, In), p.list()
	case p.keyword("BETWEEN"):
		low := p.literal()
		p.expectKeyword("AND")
		t.Op, t.Values = pick(not, NotBetween, Between), []Literal{low, p.literal()}
	case p.keyword("LIKE"):
		t.Op = pick(not, NotMatch, Match)
		return p.pattern(t, asLike)
	case p.keyword("ILIKE"):
		t.Op = pick(not, NotMatch, Match)
		return p.pattern(t, asILike)
	case not:
		p.expected("IN, BETWEEN, LIKE or ILIKE")
	case p.endsTerm():
		t.Values = []Literal{{Bool, "true"}}
	default:
		p.failf("expected an operator (= != < <= > >= IN BETWEEN IS LIKE ILIKE ~), found %s; %s", p.found(), oddNameAdvice)
	}
	return t
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (p *parser) endsTerm() bool {
	word := p.peekWord()
	return p.atEnd() || p.sees(")") || word == "AND" || word == "OR" || p.sql != nil && p.endsClause()
}

func (p *parser) comparison() (Op, bool) {
	for _, c := range []struct {
		text string
		op   Op
	}{{"==", Eq}, {"=", Eq}, {"!=", Ne}, {"<>", Ne}, {"<=", Le}, {"<", Lt}, {">=", Ge}, {">", Gt}} {
		if p.take(c.text) {
			return c.op, true
		}
	}
	return 0, false
}

func (p *parser) is(path Path) Expr {
	not := p.keyword("NOT")
	if p.keyword("NULL") {
		return Test{Path: path, Op: pick(not, NotNull, IsNull)}
	}
	if word := p.peekWord(); word != "TRUE" && word != "FALSE" {
		p.expected("NULL, TRUE or FALSE")
	}
	// Unlike "= true", IS TRUE is never null.
	holds := And{Test{Path: path, Values: []Literal{p.literal()}}, Test{Path: path, Op: NotNull}}
	return pick[Expr](not, Not{holds}, holds)
}

func (p *parser) list() []Literal {
	p.expect("(")
	var values []Literal
	for more := true; more; more = p.take(",") {
		if p.peekWord() == "SELECT" {
			p.unsupported(p.at, "subqueries")
		}
		values = append(values, p.literal())
	}
	if !p.take(")") {
		p.expected(`"," or ")"`)
	}
	return values
}

// valueFirst reads a test such as 5 < a, or one without a path, such as the
// 1 = 0 by which SQL tools ask for a schema.
func (p *parser) valueFirst() Expr {
	start, seen := p.mark(), p.sql.seen()
	left := p.literal()
	op, compares := p.comparison()
	switch {
	case compares && !p.seesLiteral():
		mirrored := [...]Op{Eq: Eq, Ne: Ne, Lt: Gt, Le: Ge, Gt: Lt, Ge: Le}[op]
		t := Test{Path: p.testedPath(), Op: mirrored, Values: []Literal{left}}
		p.sql.describe(seen, &t)
		return t
	case compares:
		right := p.literal()
		if left.Kind == Null || right.Kind == Null {
			return p.unknown()
		}
		order, ok := left.compare(right)
		if !ok {
			p.failAt(start, "these two values cannot be compared; one side should be a path")
		}
		return Const([...]bool{Eq: order == 0, Ne: order != 0, Lt: order < 0, Le: order <= 0, Gt: order > 0, Ge: order >= 0}[op])
	case p.keyword("IS"):
		not := p.keyword("NOT")
		p.expectKeyword("NULL")
		return Const((left.Kind == Null) != not)
	case left.Kind == Null:
		return p.unknown()
	case left.Kind != Bool:
		p.failf(`expected a comparison (= != < <= > >=) after a value, found %s; a key goes in "double quotes"`, p.found())
	}
	return Const(left.Text == "true")
}
