package spread

import (
	"cmp"
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread/column"
)

// Rows often repeat one record whole: an id, with its name and its country. The
// columns of such a group share one column of codes, and keep one value for each code.

const (
	minGrouped = 512 // values in a column
	maxGroups  = 4   // that are tried under one node
)

// group is a numbering of slots, such that those with the same number have the same values in its members.
type group struct {
	codes  []int32
	firsts []int32 // by code, its first slot
	stored *Column // the codes, once a member has been encoded
}

// sibling is a child of an object, as it is about to be encoded.
type sibling struct {
	*Node
	strings *column.Text // with a dictionary, if one pays
	group   *group
	kind    Kind // of the column that is in the group
}

// siblings prepares some nodes that lie side by side, and finds the groups among them.
func (e *Encoder) siblings(nodes ...*Node) []sibling {
	siblings := make([]sibling, len(nodes))
	var keys []*sibling
	for i, n := range nodes {
		s := &siblings[i]
		if s.Node = n; n == nil || n.Strings.Len() == 0 {
			continue
		}
		s.strings = e.columns.Dictionary(&n.Strings, &e.memory)
		if count, entries := len(s.strings.Codes), s.strings.Entries(); count >= minGrouped && entries > 2 && entries <= count/3 {
			keys = append(keys, s)
		}
	}
	slices.SortStableFunc(keys, func(a, b *sibling) int { return cmp.Compare(b.strings.Entries(), a.strings.Entries()) })
	for tried := 0; len(keys) > 0 && tried < maxGroups && len(nodes) > 1; keys = keys[1:] {
		if keys[0].group == nil {
			e.gather(keys[0], siblings)
			tried++
		}
	}
	return siblings
}

// gather makes a group of a key and the siblings whose values nearly follow from it.
func (e *Encoder) gather(key *sibling, siblings []sibling) {
	g := &group{codes: arena.Clone(&e.memory, key.strings.Codes)}
	g.renumber(key.strings.Entries())
	for i := range siblings {
		switch s := &siblings[i]; {
		case s == key || s.Node == nil || s.group != nil:
		case s.strings != nil && len(s.strings.Codes) == len(g.codes) && refine(g, s.strings.Codes):
			s.group, s.kind, key.group, key.kind = g, String, g, String
		case len(s.Ints) == len(g.codes) && refine(g, s.Ints):
			s.group, s.kind, key.group, key.kind = g, Int, g, String
		}
	}
}

// refine splits codes until each has one of the values. It declines if that takes
// many more codes, or if the values change so seldom that they are cheap alone.
func refine[T int32 | int64](g *group, values []T) bool {
	type pair struct {
		code  int32
		value T
	}
	broken, varied := 0, false // in a sample, which spares most columns the full pass
	for slot := len(values) - 1; slot >= 0; slot -= len(values)/32 + 1 {
		if varied = varied || values[slot] != values[0]; values[slot] != values[g.firsts[g.codes[slot]]] {
			broken++
		}
	}
	if broken > 6 || !varied {
		return false
	}
	var strays []int32
	changes, previous := 0, values[0]
	for slot, code := range g.codes {
		v := values[slot]
		if v != previous {
			changes, previous = changes+1, v
		}
		if v != values[g.firsts[code]] {
			if strays = append(strays, int32(slot)); len(strays) > 16+changes/4 {
				return false
			}
		}
	}
	if changes < 2*len(g.firsts) {
		return false
	}
	added := map[pair]int32{}
	for _, slot := range strays {
		if p := (pair{g.codes[slot], values[slot]}); added[p] == 0 {
			if added[p] = int32(len(g.firsts) + len(added)); len(added) > len(g.firsts)/8 {
				return false
			}
		}
	}
	for _, slot := range strays {
		g.codes[slot] = added[pair{g.codes[slot], values[slot]}]
	}
	if len(added) > 0 {
		g.renumber(len(g.firsts) + len(added))
	}
	return true
}

// renumber numbers so many codes in the order first seen.
func (g *group) renumber(count int) {
	numbers := make([]int32, count) // plus one
	g.firsts = g.firsts[:0]
	for slot, code := range g.codes {
		if numbers[code] == 0 {
			g.firsts = append(g.firsts, int32(slot))
			numbers[code] = int32(len(g.firsts))
		}
		g.codes[slot] = numbers[code] - 1
	}
}

// member encodes the column of a sibling that is in a group.
func (e *Encoder) member(o *Outline, s sibling) {
	g, values := s.group, new(Node)
	o.grouped, o.groupSize = s.kind, len(g.firsts)
	if g.stored == nil {
		g.stored = new(e.column(len(g.codes), func(out *column.Encoder) { column.EncodeCodes(out, g.codes) }))
	}
	o.add(groupRole, *g.stored)
	for _, slot := range g.firsts {
		values.appendRun(s.Node, s.kind, int(slot), int(slot)+1)
	}
	if s.kind == String {
		e.text(o, String, e.columns.Dictionary(&values.Strings, &e.memory))
	} else {
		e.values(o, values, s.kind)
	}
}

// member decodes the values in spans of a column that is in a group.
func (d *decoder) member(n *Node, o *Outline, spans []Span) {
	col := o.column(groupRole)
	if last := &d.lastGroup; col == nil || *col != last.column || !slices.Equal(spans, last.spans) || o.groupSize != last.size {
		if !d.column(o, groupRole, func(c *column.Cursor) {
			last.codes = column.DecodeInts[int32](d.columns, c, int(o.Counts[o.grouped]), spans)
			c.Require(kernel.Below(last.codes, o.groupSize))
		}) {
			return
		}
		last.column, last.spans, last.size = *col, spans, o.groupSize
	}
	if !d.scalars(n, o, o.grouped, o.groupSize, all(o.groupSize)) {
		return
	}
	switch codes := d.lastGroup.codes; {
	case o.grouped == Int:
		n.Ints = lookUp(d.memory, n.Ints, codes)
	case n.Strings.Codes != nil:
		n.Strings.Codes = lookUp(d.memory, n.Strings.Codes, codes)
	default:
		n.Strings.Codes = codes
	}
}

// decodedGroup is the codes of the group last met, which its next member will want too.
type decodedGroup struct {
	column Column
	spans  []Span
	size   int
	codes  []int32
}

func lookUp[T arena.Scalar](memory *arena.Arena, values []T, codes []int32) []T {
	out := arena.Make[T](memory, len(codes))
	for i, code := range codes {
		out[i] = values[code]
	}
	return out
}
