package scan

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// test compiles a test for the type that its path is served as.
func (c *compiler) test(q query.Test) (condition, error) {
	r, err := c.routeOrAlias(q.Path)
	if err != nil {
		return nil, err
	}
	at := r.site(c.root)
	typ := logical(inference{mixed: jsonType}.deeper(1).typeOf(at))
	served := newTarget(arrow.Field{Name: q.Path.String(), Type: typ, Nullable: true}, at.chosenType() != nil, func() site { return at })
	t, needed := &test{route: r, onNull: unknown}, spread.Everything
	switch f := familyOf(bare(typ)); {
	case q.Op == query.IsNull || q.Op == query.NotNull:
		t.onNull = truthOf(q.Op == query.IsNull)
		t.judge = nullJudge{served, t.onNull}
		if f == lists || f == objects || spread.IsOpaque(typ) {
			t.judge, needed = nullJudge{nil, t.onNull}, new(spread.Projection)
		}
	case spread.IsOpaque(typ) || at.chosenType() == nil && at.Len() == at.Counts[spread.Null] && len(at.declared) == 0:
		t.judge, needed = newMixedJudge(q), new(spread.Projection)
	case f == texts || f == binaries:
		t.judge, err = newTextJudge(q, served)
	case q.Match != nil:
		err = fault.Invalid.Errorf("a pattern tests strings, but %s is %s: compare it instead, or give it the type string", q.Path, query.FormatType(typ))
	case f == lists:
		err = fault.Invalid.Errorf("%s is a list: test its elements, as %s[]", q.Path, q.Path)
	case f == objects || f == loners && typ.ID() != arrow.NULL:
		err = fault.Invalid.Errorf("%s is a %s, which can only be tested with IS NULL: test a path under it", q.Path, typ.Name())
	case f == loners:
		t.judge = newMixedJudge(q)
	default:
		t.judge, err = newFixedJudge(q, served)
	}
	c.plan.tested = c.plan.tested.Union(r.projection(needed))
	c.plan.tests = append(c.plan.tests, t)
	return t, err
}

func unfit(q query.Test, literal query.Literal, t *target) error {
	return fault.Invalid.Errorf("%s is %s, and %s does not convert to that: mend the literal, or give the path another type",
		q.Path, query.FormatType(t.Type), literal)
}

// marksOf places each literal that is not null by place, which reports whether it converts.
func marksOf[T any](q query.Test, place func(query.Literal) (mark[T], bool)) (marks []mark[T], unplaced []query.Literal) {
	for _, literal := range q.Values {
		m, ok := mark[T]{null: true}, true
		if literal.Kind != query.Null {
			m, ok = place(literal)
		}
		if !ok {
			m, unplaced = mark[T]{null: true}, append(unplaced, literal)
		}
		marks = append(marks, m)
	}
	return marks, unplaced
}

// nullJudge is IS NULL and its opposite.
type nullJudge struct {
	served *target // nil if no value can become null by conversion
	onNull truth
}

func (j nullJudge) decide(b *builder, v vector, out []truth) {
	kernel.Fill(out, j.onNull)
	if j.served != nil && j.served.requested {
		if data := b.build(j.served, v); data != nil && j.served.storage.ID() != arrow.NULL {
			values := array.MakeFromData(data)
			defer values.Release()
			for slot := range out {
				out[slot] = j.of(values.IsNull(slot))
			}
		}
		return
	}
	if v = v.decoded(b.scratch); v.node != nil && v.node.Type != nil && arrow.IsUnion(spread.Storage(v.node.Type).ID()) {
		v = b.open(v)
	}
	for slot, at := range v.at {
		out[slot] = j.of(at == missing || v.node.Kind(int(at)) == spread.Null)
	}
}

func (j nullJudge) of(null bool) truth {
	if null {
		return j.onNull
	}
	return yes - j.onNull
}

func (j nullJudge) outcomes(kind spread.Kind, stats *spread.Stats, _ func([]byte) bool) truths {
	if j.served != nil && j.served.requested || stats.Cells && kind == spread.String {
		return anyTruth
	}
	return j.of(false).set()
}

// mixedJudge tests each value by its own kind. A literal of another kind is null to it.
type mixedJudge struct {
	numbers *ruler[scalar.Number]
	bools   *ruler[int64]
	texts   *textTest
}

func newMixedJudge(q query.Test) *mixedJudge {
	j := &mixedJudge{}
	j.texts, _ = newTextTest(q, func(l query.Literal) bool { return l.Kind == query.String })
	if q.Match != nil {
		return j
	}
	numbers, _ := marksOf(q, func(l query.Literal) (mark[scalar.Number], bool) {
		m, ok := numberMark(l)
		return m, ok && l.Kind == query.Number
	})
	bools, _ := marksOf(q, func(l query.Literal) (mark[int64], bool) {
		m, ok := boolMark(l)
		return m, ok && l.Kind == query.Bool
	})
	j.numbers, j.bools = newRuler(q.Op, numbers, scalar.Compare), newRuler(q.Op, bools, cmp.Compare[int64])
	return j
}

func (j *mixedJudge) decide(b *builder, v vector, out []truth) {
	v = b.open(v)
	strings, strays := v.pick(b.scratch, spread.String)
	j.texts.decide(b, strings, spread.String, out)
	var buffer numberBuffer
	var text []byte
	for _, slot := range strays {
		switch val := v.value(int(slot)); {
		case val.kind == spread.Temporal:
			text, _ = b.printer(v.node).appendText(text[:0], int(v.at[slot]), false)
			out[slot] = j.texts.of(text)
		case j.numbers == nil:
		case val.kind == spread.Bool:
			out[slot] = j.bools.decide(int64(val.Bools[val.place]))
		case slices.Contains(numberKinds, val.kind):
			n, _ := val.number(&buffer)
			out[slot] = j.numbers.decide(n)
		}
	}
}

var numberKinds = []spread.Kind{spread.Int, spread.Decimal, spread.Number, spread.Float}

func (j *mixedJudge) outcomes(kind spread.Kind, stats *spread.Stats, present func([]byte) bool) truths {
	switch {
	case stats.Cells || kind == spread.Temporal:
		return anyTruth
	case kind == spread.String:
		return j.texts.outcomes(stats, present)
	case j.numbers == nil:
	case kind == spread.Bool:
		return j.bools.between(0, 1)
	case slices.Contains(numberKinds, kind):
		return j.numbers.between(numberBounds(stats))
	}
	return unknown.set()
}
