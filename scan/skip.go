package scan

import (
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// mayMatchFile reports whether the bounds of a file leave room for a row that passes.
func (p *Plan) mayMatchFile(bounds spread.Bounds) bool {
	return p.where == nil || p.where.outcomes(func(t *test) truths {
		keys := make([]string, len(t.whole))
		for i, h := range t.whole {
			if keys[i] = h.Key; h.Kind != query.Key || h.rest {
				return anyTruth
			}
		}
		return t.within(new(bounds.Find(keys)), nil)
	}).has(yes)
}

// outline returns the node that holds the values at the test's path, or nil if no row has any.
// It fails if the header does not tell.
func (t *test) outline(h *spread.Header) (o *spread.Outline, ok bool) {
	o = h.Root
	for _, step := range t.whole {
		switch {
		case !o.Transparent() || step.rest:
			return nil, false
		case step.Kind != query.Key:
			o = o.Elem
		case o.Child(step.Key) != nil:
			o = o.Child(step.Key)
		default:
			o = o.Rest
		}
		if o == nil {
			return nil, true
		}
	}
	return o, true
}

// filtered returns the nodes whose membership filters may rule a spread out.
func (p *Plan) filtered(h *spread.Header) []*spread.Outline {
	var nodes []*spread.Outline
	for _, t := range p.tests {
		if o, _ := t.outline(h); o != nil && t.within(&o.Stats, nil) != t.within(&o.Stats, func([]byte) bool { return false }) {
			nodes = append(nodes, o)
		}
	}
	return nodes
}

// candidates returns the rows, from first on, that a spread's statistics and fetched filters do not rule out.
func (p *Plan) candidates(r *spread.Reader, first int) (spans []spread.Span) {
	outlines, zones := make(map[*test]*spread.Outline, len(p.tests)), 1
	for _, t := range p.tests {
		if o, ok := t.outline(r.Header); ok {
			if outlines[t] = o; o != nil {
				zones = max(zones, len(o.Zones))
			}
		}
	}
	for zone := range zones {
		possible := p.where.outcomes(func(t *test) truths {
			o, ok := outlines[t]
			switch {
			case !ok:
				return anyTruth
			case o == nil:
				return t.whenMissing()
			}
			stats := &o.Stats
			if len(o.Zones) == zones {
				stats = &o.Zones[zone]
			}
			return t.within(stats, func(s []byte) bool { return r.MayContain(o, s) })
		})
		if span := r.Zone(zone, zones); possible.has(yes) && span.Hi > first {
			spans = column.Extend(spans, max(span.Lo, first), span.Hi)
		}
	}
	return spans
}
