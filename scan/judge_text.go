package scan

import (
	"bytes"
	"slices"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// textTest tests strings: against a pattern, as instants if a literal is a date or a time, or else as bytes.
type textTest struct {
	of    func([]byte) truth
	ruler *ruler[[]byte] // if as bytes
}

// newTextTest compiles a test in which the literals that isText picks stand for their text.
func newTextTest(q query.Test, isText func(query.Literal) bool) (*textTest, []query.Literal) {
	if q.Match != nil {
		return &textTest{of: func(text []byte) truth { return truthOf(q.Match(text) == (q.Op == query.Match)) }}, nil
	}
	if slices.ContainsFunc(q.Values, func(l query.Literal) bool { return l.Kind == query.Date || l.Kind == query.Timestamp }) {
		marks, unplaced := marksOf(q, func(l query.Literal) (mark[scalar.Instant], bool) {
			at, ok := scalar.ParseInstant([]byte(l.Text), nil)
			return mark[scalar.Instant]{at: at}, ok
		})
		instants := newRuler(q.Op, marks, scalar.Instant.Compare)
		return &textTest{of: func(text []byte) truth {
			if at, ok := scalar.ParseInstant(text, nil); ok {
				return instants.decide(at)
			}
			return unknown
		}}, unplaced
	}
	marks, _ := marksOf(q, func(l query.Literal) (mark[[]byte], bool) { return mark[[]byte]{at: []byte(l.Text)}, isText(l) })
	r := newRuler(q.Op, marks, bytes.Compare)
	t := &textTest{r.decide, r}
	if len(r.points) == 1 && r.regions[0] == r.regions[2] { // most strings differ in length, which is quicker to see
		t.of = func(text []byte) truth {
			if bytes.Equal(text, r.points[0]) {
				return r.regions[1]
			}
			return r.regions[0]
		}
	}
	return t, nil
}

// verdictKey names the truths of one test for the entries of one dictionary.
type verdictKey struct {
	test *textTest
	node *spread.Node
}

// untested marks an entry of a dictionary that no row has led to yet.
const untested = yes + 1

// decide tests the picked values of a column of text, and each entry of a dictionary only once.
func (t *textTest) decide(b *builder, picked vector, kind spread.Kind, out []truth) {
	if kernel.Fill(out, unknown); picked.node == nil {
		return
	}
	text := picked.node.Text(kind)
	var verdicts []truth
	if text.Codes != nil {
		verdicts = memo(&b.verdicts, verdictKey{t, picked.node}, func() []truth { return slices.Repeat([]truth{untested}, text.Entries()) })
	}
	for slot, place := range picked.at {
		switch {
		case place == missing:
		case verdicts == nil:
			out[slot] = t.of(text.Entry(int(place)))
		default:
			code := text.Codes[place]
			if verdicts[code] == untested {
				verdicts[code] = t.of(text.Entry(int(code)))
			}
			out[slot] = verdicts[code]
		}
	}
}

func (t *textTest) outcomes(stats *spread.Stats, present func([]byte) bool) truths {
	r := t.ruler
	if r == nil {
		return anyTruth
	}
	high := []byte(stats.MaxText)
	if len(high) == spread.StatsPrefix { // it may have been cut, and no UTF-8 is above this
		high = append(high, 0xff)
	}
	return r.across(r.region([]byte(stats.MinText)), r.region(high), present)
}

// textJudge tests a path that is served as strings or bytes.
type textJudge struct {
	*textTest
	served *target
}

func newTextJudge(q query.Test, served *target) (judge, error) {
	t, unplaced := newTextTest(q, func(query.Literal) bool { return true })
	if len(unplaced) > 0 {
		return nil, fault.Invalid.Errorf("%s is tested against a date or a time, so %s must be one too", q.Path, unplaced[0])
	}
	return textJudge{t, served}, nil
}

func (j textJudge) decide(b *builder, v vector, out []truth) {
	if v = v.decoded(b.scratch); v.node != nil && spread.IsOpaque(v.node.Type) && !spread.IsJSON(v.node.Type) {
		v = b.open(v)
	}
	v = b.readAs(v, true)
	kind := spread.String
	if v.node != nil && v.node.Kinds.Has(spread.Binary) && familyOf(j.served.storage) == binaries {
		kind = spread.Binary
	}
	picked, strays := v.pick(b.scratch, kind)
	j.textTest.decide(b, picked, kind, out)
	var text []byte
	for _, slot := range strays {
		var ok bool
		if text, ok = b.printer(v.node).appendText(text[:0], int(v.at[slot]), true); ok && familyOf(j.served.storage) == texts {
			out[slot] = j.of(text)
		} else {
			b.refuse(j.served, v, slot)
		}
	}
}

func (j textJudge) outcomes(kind spread.Kind, stats *spread.Stats, present func([]byte) bool) truths {
	if kind != spread.String {
		return anyTruth
	}
	return j.textTest.outcomes(stats, present)
}
