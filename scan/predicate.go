package scan

import (
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// truth is SQL's. In this order, AND is the least of its terms and OR the greatest.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// truths is a set of them.
type truths uint8

const anyTruth = truths(1<<no | 1<<unknown | 1<<yes)

func (t truth) set() truths       { return 1 << t }
func (s truths) has(t truth) bool { return s&t.set() != 0 }

// condition is a compiled predicate.
type condition interface {
	// decide gives the truth for each row.
	decide(b *builder, r rows, out []truth)
	// outcomes returns the truths that it may have, given those that each test may.
	outcomes(of func(*test) truths) truths
}

type (
	constant truth
	negation struct{ condition }
	junction struct {
		terms []condition
		and   bool
	}
)

func (c *compiler) condition(expr query.Expr) (condition, error) {
	var j junction
	var terms []query.Expr
	switch expr := expr.(type) {
	case query.Const:
		return constant(truthOf(bool(expr))), nil
	case query.Test:
		return c.test(expr)
	case query.Not:
		inner, err := c.condition(expr.X)
		return negation{inner}, err
	case query.And:
		terms, j.and = expr, true
	case query.Or:
		terms = expr
	}
	for _, term := range terms {
		compiled, err := c.condition(term)
		if err != nil {
			return nil, err
		}
		j.terms = append(j.terms, compiled)
	}
	return j, nil
}

func (c constant) decide(_ *builder, _ rows, out []truth) { kernel.Fill(out, truth(c)) }
func (c constant) outcomes(func(*test) truths) truths     { return truth(c).set() }

func (n negation) decide(b *builder, r rows, out []truth) {
	n.condition.decide(b, r, out)
	for i, t := range out {
		out[i] = yes - t
	}
}

func (n negation) outcomes(of func(*test) truths) truths {
	s := n.condition.outcomes(of)
	return s&unknown.set() | s&no.set()<<yes | s&yes.set()>>yes
}

func (j junction) combine(a, b truth) truth {
	if j.and {
		return min(a, b)
	}
	return max(a, b)
}

func (j junction) decide(b *builder, r rows, out []truth) {
	kernel.Fill(out, truthOf(j.and))
	term := arena.Make[truth](b.scratch, len(out))
	for _, c := range j.terms {
		c.decide(b, r, term)
		for i, t := range term {
			out[i] = j.combine(out[i], t)
		}
	}
}

func (j junction) outcomes(of func(*test) truths) truths {
	sofar := truthOf(j.and).set()
	for _, c := range j.terms {
		term, next := c.outcomes(of), truths(0)
		for a := range yes + 1 {
			for b := range yes + 1 {
				if sofar.has(a) && term.has(b) {
					next |= j.combine(a, b).set()
				}
			}
		}
		sofar = next
	}
	return sofar
}

// test is a compiled test of the values at one path.
type test struct {
	route
	judge  judge
	onNull truth
}

// judge tests values of one type.
type judge interface {
	// decide gives the truth for each slot.
	decide(b *builder, v vector, out []truth)
	// outcomes returns the truths that values of one kind, within some statistics, may have.
	// present tells whether a string may be among them.
	outcomes(kind spread.Kind, stats *spread.Stats, present func([]byte) bool) truths
}

func (t *test) decide(b *builder, r rows, out []truth) { t.walk(b, r.vectors[t.from], t.hops, out) }
func (t *test) outcomes(of func(*test) truths) truths  { return of(t) }

// walk follows some hops. Through [] the test holds if it does for any element.
func (t *test) walk(b *builder, v vector, hops []hop, out []truth) {
	for i, h := range hops {
		if h.Kind != query.Each {
			v = b.hop(v, h)
			continue
		}
		arrays := b.arrays(v)
		if kernel.Fill(out, unknown); arrays.node == nil {
			return
		}
		elements := b.elements(arrays)
		each := arena.Make[truth](b.scratch, elements.slots)
		t.walk(b, elements.vector, hops[i+1:], each)
		for slot, place := range arrays.at {
			if place != missing {
				out[slot] = no
				for _, element := range each[elements.offsets[slot]:elements.offsets[slot+1]] {
					out[slot] = max(out[slot], element)
				}
			}
		}
		return
	}
	t.judge.decide(b, v, out)
}

// whenMissing returns the truths of the test for rows that lack its path.
func (t *test) whenMissing() truths {
	if t.lists() > 0 {
		return t.onNull.set() | unknown.set() | no.set()
	}
	return t.onNull.set()
}

// within returns the truths that the test may have on values with these statistics.
func (t *test) within(stats *spread.Stats, present func([]byte) bool) truths {
	if stats.Kinds == 0 {
		return anyTruth
	}
	var possible truths
	for kind := range stats.Kinds.All() {
		if kind == spread.Null {
			possible |= t.whenMissing()
		} else {
			possible |= t.judge.outcomes(kind, stats, present)
		}
	}
	return possible
}
