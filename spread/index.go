package spread

import (
	"slices"

	"github.com/flightd/flightd/internal/arena"
)

// index gives random access to a node that no longer changes. Its tables are made on first use.
type index struct {
	ranks   []int32
	places  []int32
	members Members
}

// Ranks returns each value's place in the column of its kind, or nil if that is its place in the node.
func (n *Node) Ranks() []int32 {
	if n.index.ranks == nil && len(n.Tags) > 0 {
		ranks := arena.Make[int32](n.memory, len(n.Tags))
		var next [16]int32
		for i, k := range n.Tags {
			ranks[i] = next[k&15]
			next[k&15]++
		}
		n.index.ranks = ranks
	}
	return n.index.ranks
}

// Places is [Node.Ranks] for a node of nulls and one other kind, with -1 for each null.
func (n *Node) Places() []int32 {
	if n.index.places == nil {
		places := arena.Make[int32](n.memory, len(n.Tags))
		var next int32
		for i, k := range n.Tags {
			null := (int32(k) - 1) >> 31
			places[i] = next | null
			next += 1 + null
		}
		n.index.places = places
	}
	return n.index.places
}

// Locate returns the kind of value i and its place in the column of that kind.
func (n *Node) Locate(i int) (Kind, int) {
	if len(n.Tags) == 0 {
		return n.Kinds.First(), i
	}
	return n.Tags[i], int(n.Ranks()[i])
}

// Members says where the values of a node's objects are.
type Members struct {
	Starts []int32 // object i has the entries Starts[i] to Starts[i+1], in the order of its shape
	At     []int32 // each entry's place in its key's Node.Child
}

// Of returns the places of the values of an object.
func (m *Members) Of(object int) []int32 { return m.At[m.Starts[object]:m.Starts[object+1]] }

// Dense reports whether every object has the key, in a node of its own. Value i of
// that node then belongs to object i, and [Node.Members] is not needed to find it.
func (n *Node) Dense(key int32) bool {
	return int(key) < len(n.Children) && n.Children[key] != nil && n.Children[key].Len == len(n.ShapeIDs)
}

// Without returns a node of n's objects alone, less the keys that drop picks. It shares their values.
func (n *Node) Without(drop func(key []byte) bool) *Node {
	dropped := make([]bool, n.Keys.Entries())
	for id := range dropped {
		dropped[id] = drop(n.Keys.Entry(id))
	}
	if n.Kinds == Object.Set() && n.Type == nil && !slices.Contains(dropped, true) {
		return n
	}
	view, kept := Node{ShapeIDs: n.ShapeIDs, Keys: n.Keys, Children: n.Children, Rest: n.Rest}, Members{Starts: []int32{0}}
	view.MarkMany(Object, len(n.ShapeIDs))
	for id := range int32(n.Shapes.Entries()) {
		view.Shapes.Append(arena.Bytes(slices.DeleteFunc(slices.Clone(n.Shape(id)), func(key int32) bool { return dropped[key] })))
	}
	members := n.Members()
	for i, id := range n.ShapeIDs {
		if len(view.Shape(id)) > 0 {
			for slot, key := range n.Shape(id) {
				if !dropped[key] {
					kept.At = append(kept.At, members.Of(i)[slot])
				}
			}
		}
		kept.Starts = append(kept.Starts, int32(len(kept.At)))
	}
	view.index.members = kept
	return &view
}

// Members returns where the values of n's objects are.
func (n *Node) Members() *Members {
	m := &n.index.members
	if m.Starts != nil {
		return m
	}
	m.Starts = arena.Make[int32](n.memory, len(n.ShapeIDs)+1)
	var total int32
	for i, id := range n.ShapeIDs {
		m.Starts[i] = total
		total += (n.Shapes.Offsets[id+1] - n.Shapes.Offsets[id]) / 4
	}
	m.Starts[len(n.ShapeIDs)] = total

	m.At = arena.Make[int32](n.memory, int(total))
	rest := int32(len(n.Children))
	next, at := make([]int32, rest+1), m.At
	for ids := n.ShapeIDs; len(ids) > 0; {
		shape, run := n.Shape(ids[0]), sameShape(ids)
		for range run {
			places := at[:len(shape)]
			for slot, key := range shape {
				child := &next[min(key, rest)]
				places[slot] = *child
				*child++
			}
			at = at[len(shape):]
		}
		ids = ids[run:]
	}
	return m
}

// sameShape returns how many of one or more shape ids are the same as the first, in a row.
func sameShape(ids []int32) int {
	run := 1
	for run < len(ids) && ids[run] == ids[0] {
		run++
	}
	return run
}
