package scan

import (
	"slices"

	"github.com/flightd/flightd/spread"
)

// split says where some fields are in the objects of one node.
type split struct {
	children []*spread.Node // by field; nil if no object has it
	dense    []bool         // by field, whether every object has it, in a node of its own
	// The entries of shape i that are fields but not dense are sparse[starts[i]:starts[i+1]].
	starts []int32
	sparse []sparseEntry
	// If only one field is not dense, and it has a node of its own, places has its value for each object.
	places []int32
}

type sparseEntry struct{ slot, field int32 }

func newSplit(n *spread.Node, set *fieldSet) *split {
	s := &split{children: make([]*spread.Node, len(set.keys)), dense: make([]bool, len(set.keys))}
	fieldOf := repeated(nil, n.Keys.Entries(), missing)
	for id := range int32(len(fieldOf)) {
		child := n.Child(id)
		if child == nil || child.Len == 0 {
			continue
		}
		if field, ok := set.index[string(n.Keys.Entry(int(id)))]; ok {
			if s.children[field], s.dense[field] = child, n.Dense(id); !s.dense[field] {
				fieldOf[id] = int32(field)
			}
		}
	}
	s.starts = make([]int32, n.Shapes.Entries()+1)
	for id := range int32(n.Shapes.Entries()) {
		for slot, key := range n.Shape(id) {
			if fieldOf[key] != missing {
				s.sparse = append(s.sparse, sparseEntry{int32(slot), fieldOf[key]})
			}
		}
		s.starts[id+1] = int32(len(s.sparse))
	}
	if len(s.sparse) > 0 && n.Rest == nil && len(set.keys) <= 2 && !slices.ContainsFunc(s.sparse, func(e sparseEntry) bool { return e.field != s.sparse[0].field }) {
		s.places = make([]int32, len(n.ShapeIDs))
		var next int32
		for object, shape := range n.ShapeIDs {
			has := s.starts[shape+1] - s.starts[shape]
			s.places[object] = next | (has - 1)
			next += has
		}
	}
	return s
}

// fields returns the vector of each field of some picked objects.
func (f *frame) fields(objects vector, set *fieldSet) []vector {
	fields := make([]vector, len(set.keys))
	for i := range fields {
		fields[i].slots = objects.slots
	}
	n := objects.node
	if n == nil {
		return fields
	}
	s := memo(&f.splits, nodeKeys{n, set}, func() *split { return newSplit(n, set) })
	for i, dense := range s.dense {
		if dense {
			fields[i] = objects.in(s.children[i])
		}
	}
	if len(s.sparse) == 0 {
		return fields
	}
	if lone := s.sparse[0].field; s.places != nil {
		if objects.run {
			fields[lone] = vectorOf(s.children[lone], s.places[objects.at[0]:][:objects.slots])
		} else {
			fields[lone] = vectorOf(s.children[lone], lookUp(f.scratch, s.places, objects.at))
		}
		return fields
	}
	members := n.Members()
	for slot, object := range objects.at {
		if object == missing {
			continue
		}
		shape, places := n.ShapeIDs[object], members.At[members.Starts[object]:]
		for _, entry := range s.sparse[s.starts[shape]:s.starts[shape+1]] {
			field := &fields[entry.field]
			if field.at == nil {
				field.node, field.at = s.children[entry.field], repeated(f.scratch, objects.slots, missing)
			}
			field.at[slot] = places[entry.slot]
		}
	}
	return fields
}
