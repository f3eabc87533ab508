package query

import (
	"regexp"
	"strings"
)

// Expr is a predicate: an [And], [Or], [Not], [Test] or [Const]. As in SQL, it
// is true, false or null for a row, and only true selects the row.
type Expr interface {
	// String spells the predicate so that it parses back.
	String() string
	isExpr()
}

type (
	// And holds if all its terms do.
	And []Expr
	// Or holds if any of its terms does.
	Or []Expr
	// Not holds if X is false.
	Not struct{ X Expr }
	// Const is a predicate that does not depend on the row, such as 1 = 0.
	Const bool
)

// Test examines the value at a path. Through [] it holds if any element passes,
// which is why the negative tests are operators of their own and no [Not].
type Test struct {
	Path Path
	Op   Op
	// Values holds one literal for a comparison, the bounds for Between, and the list for In.
	Values []Literal

	// Pattern is what Match and NotMatch look for. LIKE and ILIKE compile to it too.
	Pattern *regexp.Regexp
	// Match is Pattern.Match, but faster. It is safe for concurrent use.
	Match func(text []byte) bool
}

// Op is the operator of a [Test].
type Op uint8

// The operators.
const (
	Eq Op = iota
	Ne
	Lt
	Le
	Gt
	Ge
	In
	NotIn
	Between
	NotBetween
	IsNull
	NotNull
	Match
	NotMatch
)

func (op Op) String() string {
	return [...]string{
		"=", "!=", "<", "<=", ">", ">=", "IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "IS NULL", "IS NOT NULL", "~", "!~",
	}[op]
}

func (And) isExpr()   {}
func (Or) isExpr()    {}
func (Not) isExpr()   {}
func (Test) isExpr()  {}
func (Const) isExpr() {}

func (a And) String() string { return join(a, " AND ", operand) }
func (o Or) String() string  { return join(o, " OR ", Expr.String) }

func (n Not) String() string {
	if _, ok := n.X.(And); ok {
		return "NOT (" + n.X.String() + ")"
	}
	return "NOT " + operand(n.X)
}

func (c Const) String() string {
	if c {
		return "true"
	}
	return "false"
}

func (t Test) String() string {
	head := t.Path.String() + " " + t.Op.String()
	switch t.Op {
	case IsNull, NotNull:
		return head
	case In, NotIn:
		return head + " (" + join(t.Values, ", ", Literal.String) + ")"
	case Match, NotMatch:
		return head + " " + quote(t.Pattern.String(), "'")
	}
	return head + " " + join(t.Values, " AND ", Literal.String)
}

// operand spells e for a place that binds tighter than OR.
func operand(e Expr) string {
	if _, ok := e.(Or); ok {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func join[T any](items []T, separator string, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}
