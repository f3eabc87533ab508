package scan

import (
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread"
)

// missing is the position of a slot that has no value.
const missing = -1

// vector is a series of slots, each with a value of one node or with none.
type vector struct {
	node  *spread.Node // nil if no slot has a value
	at    []int32      // by slot, the value's position; nil if node is
	slots int
	// ordered is whether the positions that are not missing count up by one. In a run none is missing either.
	ordered, run bool
}

func absent(slots int) vector { return vector{slots: slots} }

// runOf returns the vector of values lo to hi of a node.
func runOf(mem *arena.Arena, n *spread.Node, lo, hi int) vector {
	at := arena.Make[int32](mem, hi-lo)
	for i := range at {
		at[i] = int32(lo + i)
	}
	return vector{ordered: true, run: true, slots: len(at), at: at}.in(n)
}

// vectorOf returns the vector of the values of a node at some positions.
func vectorOf(n *spread.Node, at []int32) vector { return vector{slots: len(at), at: at}.in(n) }

// orderedIf returns v, marked as ordered if it is known to be.
func (v vector) orderedIf(known bool) vector {
	v.ordered = known
	return v
}

// reach returns the positions that an ordered vector covers.
func (v vector) reach() (lo, hi int32) {
	for _, at := range v.at {
		if at != missing {
			lo = at
			break
		}
	}
	for _, at := range slices.Backward(v.at) {
		if at != missing {
			return lo, at + 1
		}
	}
	return 0, 0
}

// present returns the positions that are not missing.
func (v vector) present(mem *arena.Arena) []int32 {
	if v.run {
		return v.at
	}
	kept, count := arena.Make[int32](mem, v.slots), 0
	for _, at := range v.at {
		kept[count] = at
		count += 1 + int(at>>31)
	}
	return kept[:count]
}

// through returns the entries of a table at v's positions, and missing where a position is.
func (v vector) through(mem *arena.Arena, table []int32) []int32 {
	if v.run {
		return table[v.at[0]:][:v.slots]
	}
	return lookUp(mem, table, v.at)
}

// in returns the vector of the same positions in another node.
func (v vector) in(n *spread.Node) vector {
	if v.node = n; n == nil || n.Len == 0 || v.slots == 0 {
		return absent(v.slots)
	}
	return v
}

// slice returns slots lo to hi.
func (v vector) slice(lo, hi int) vector {
	if v.slots = hi - lo; v.node != nil {
		v.at = v.at[lo:hi]
	}
	return v.in(v.node)
}

// take returns the vector of some slots, or of none where a slot is missing.
func (v vector) take(mem *arena.Arena, slots []int32) vector {
	if v.node == nil {
		return absent(len(slots))
	}
	return vectorOf(v.node, lookUp(mem, v.at, slots))
}

// lookUp returns the entries of a table at some positions, and missing where a position is.
func lookUp(mem *arena.Arena, table, positions []int32) []int32 {
	if len(table) == 0 {
		return repeated(mem, len(positions), missing)
	}
	out := arena.Make[int32](mem, len(positions))
	for i, at := range positions {
		out[i] = table[max(at, 0)] | at>>31
	}
	return out
}

// value is one value of a node.
type value struct {
	*spread.Node
	kind  spread.Kind
	place int // in the column of its kind
}

// value returns the value of a slot. A missing one is null.
func (v vector) value(slot int) value {
	if v.node == nil || v.at[slot] == missing {
		return value{kind: spread.Null}
	}
	kind, place := v.node.Locate(int(v.at[slot]))
	return value{v.node, kind, place}
}

// pick returns, as positions, the places in the column of kind k of the values of that kind.
// Strays are the slots that have a value of another kind but null. If there are any, the
// positions are the caller's to change.
func (v vector) pick(mem *arena.Arena, k spread.Kind) (picked vector, strays []int32) {
	n := v.node
	if n == nil || n.Kinds == k.Set() {
		return v, nil
	}
	if n.Kinds == spread.Null.Set() {
		return absent(v.slots), nil
	}
	if n.Kinds == k.Set()|spread.Null.Set() {
		places := v.through(mem, n.Places())
		if !slices.ContainsFunc(places, func(at int32) bool { return at != missing }) {
			return absent(v.slots), nil
		}
		return vectorOf(n, places).orderedIf(v.ordered), nil
	}
	places, ranks, found := arena.Make[int32](mem, v.slots), n.Ranks(), false
	for slot, at := range v.at {
		places[slot] = missing
		if at == missing {
			continue
		}
		switch kind := n.Kind(int(at)); {
		case kind == k:
			places[slot], found = ranks[at], true
		case kind != spread.Null:
			if strays == nil {
				strays = arena.Make[int32](mem, v.slots-slot)[:0]
			}
			strays = append(strays, int32(slot))
		}
	}
	if !found && strays == nil {
		return absent(v.slots), nil
	}
	return vectorOf(n, places).orderedIf(v.ordered && strays == nil), strays
}

// decoded returns v with each code replaced by the value that it stands for.
func (v vector) decoded(mem *arena.Arena) vector {
	for v.node != nil && v.node.Kinds.Has(spread.Coded) {
		codes, _ := v.pick(mem, spread.Coded)
		if codes.node == nil {
			return codes
		}
		v = vectorOf(v.node.Elem, lookUp(mem, v.node.Codes, codes.at))
	}
	return v
}

// asNode returns a node whose values are those of the slots of v, without copying them.
func (v vector) asNode() *spread.Node {
	n := &spread.Node{Elem: v.node}
	if v.node == nil {
		n.MarkMany(spread.Null, v.slots)
	}
	for _, at := range v.at {
		if at == missing {
			n.Mark(spread.Null)
		} else {
			n.Codes = append(n.Codes, at)
			n.Mark(spread.Coded)
		}
	}
	return n
}

// extents is where the elements of some lists are: those of slot i are at[offsets[i]:offsets[i+1]].
type extents struct {
	offsets []int32
	vector
}

// spanned returns how many elements lie in the picked spans of bounds.
func spanned(picked vector, bounds []int32) (total int) {
	if picked.ordered {
		lo, hi := picked.reach()
		return int(bounds[hi] - bounds[lo])
	}
	for _, place := range picked.at {
		if place != missing {
			total += int(bounds[place+1] - bounds[place])
		}
	}
	return total
}

// extentsOf returns the elements, in elem, of the picked spans of bounds. Its offsets come from out.
func extentsOf(mem, out *arena.Arena, picked vector, bounds []int32, elem *spread.Node) extents {
	offsets := arena.Make[int32](out, picked.slots+1)
	if picked.ordered {
		lo, hi := picked.reach()
		bitmap := arena.Make[byte](mem, (picked.slots+7)/8)
		kernel.Presence(bitmap, picked.at)
		kernel.SpreadOffsets(offsets, bounds[lo:hi+1], bitmap)
		return extents{offsets, runOf(mem, elem, int(bounds[lo]), int(bounds[hi]))}
	}
	offsets[0] = 0
	at := arena.Make[int32](mem, spanned(picked, bounds))[:0]
	for slot, place := range picked.at {
		if place != missing {
			for e := bounds[place]; e < bounds[place+1]; e++ {
				at = append(at, e)
			}
		}
		offsets[slot+1] = int32(len(at))
	}
	return extents{offsets, vectorOf(elem, at)}
}

func repeated(mem *arena.Arena, count int, v int32) []int32 {
	s := arena.Make[int32](mem, count)
	kernel.Fill(s, v)
	return s
}
