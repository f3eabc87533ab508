package scan

import (
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// missing is the position of a slot that has no value.
const missing = -1

// vector is a series of slots, each with a value of one node or with none.
type vector struct {
	node  *spread.Node // nil if no slot has a value
	at    []int32      // by slot, the value's position; nil if node is
	slots int
	run   bool // whether the positions count up by one, and none is missing
}

func absent(slots int) vector { return vector{slots: slots} }

// runOf returns the vector of values lo to hi of a node.
func runOf(mem *arena.Arena, n *spread.Node, lo, hi int) vector {
	at := arena.Make[int32](mem, hi-lo)
	for i := range at {
		at[i] = int32(lo + i)
	}
	return vector{run: true, slots: len(at), at: at}.in(n)
}

// vectorOf returns the vector of the values of a node at some positions.
func vectorOf(n *spread.Node, at []int32) vector { return vector{slots: len(at), at: at}.in(n) }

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
	out := arena.Make[int32](mem, len(positions))
	for i, at := range positions {
		if out[i] = missing; at != missing {
			out[i] = table[at]
		}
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
	return vectorOf(n, places), strays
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
	if picked.run {
		return int(bounds[picked.at[picked.slots-1]+1] - bounds[picked.at[0]])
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
	offsets[0] = 0
	var total, next int32
	adjacent := true
	for slot, place := range picked.at {
		if place != missing {
			lo, hi := bounds[place], bounds[place+1]
			adjacent = adjacent && (lo == next || total == 0)
			total, next = total+hi-lo, hi
		}
		offsets[slot+1] = total
	}
	if adjacent {
		return extents{offsets, runOf(mem, elem, int(next-total), int(next))}
	}
	at := arena.Make[int32](mem, int(total))[:0]
	for _, place := range picked.at {
		if place != missing {
			for e := bounds[place]; e < bounds[place+1]; e++ {
				at = append(at, e)
			}
		}
	}
	return extents{offsets, vectorOf(elem, at)}
}

func repeated(mem *arena.Arena, count int, v int32) []int32 {
	s := arena.Make[int32](mem, count)
	column.Fill(s, v)
	return s
}
