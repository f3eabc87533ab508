package scan

import (
	"math/bits"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread"
)

// split says where some fields are in the objects of one node.
type split struct {
	children []*spread.Node // by field; nil if no object has it
	dense    []bool         // by field, whether every object has it, in a node of its own
	fieldOf  []int32        // by key, its field if that is not dense, or missing; nil if all are

	// If each such field has a node of its own, objects that come in order need no index:
	// the field's values are counted off. object is the next one to come.
	counted []countedFields
	object  int32

	// For other objects, the entries of shape i that are such fields are sparse[starts[i]:starts[i+1]].
	starts []int32
	sparse []sparseEntry
}

type sparseEntry struct{ slot, field int32 }

// countedFields is up to 32 fields that are not dense.
type countedFields struct {
	fields [32]int32
	masks  []uint32  // by shape, a bit for each of the fields that it has
	next   [32]int32 // the position of each one's next value
}

func newSplit(n *spread.Node, set *fieldSet) *split {
	s := &split{children: make([]*spread.Node, len(set.keys)), dense: make([]bool, len(set.keys))}
	fieldOf := repeated(nil, n.Keys.Entries(), missing)
	var sparseKeys []int32
	for id := range int32(len(fieldOf)) {
		child := n.Child(id)
		if child == nil || child.Len == 0 {
			continue
		}
		if field, ok := set.find(n.Keys.Entry(int(id))); ok {
			if s.children[field], s.dense[field] = child, n.Dense(id); !s.dense[field] {
				s.fieldOf, fieldOf[id], sparseKeys = fieldOf, int32(field), append(sparseKeys, id)
			}
		}
	}
	if len(sparseKeys) > 0 && int(sparseKeys[len(sparseKeys)-1]) < len(n.Children) {
		s.prepareCounting(n, sparseKeys)
	}
	return s
}

func (s *split) prepareCounting(n *spread.Node, keys []int32) {
	bitOf := repeated(nil, len(s.fieldOf), missing)
	for bit, key := range keys {
		if bit%32 == 0 {
			s.counted = append(s.counted, countedFields{masks: make([]uint32, n.Shapes.Entries())})
		}
		bitOf[key], s.counted[bit/32].fields[bit%32] = int32(bit), s.fieldOf[key]
	}
	for shape := range int32(n.Shapes.Entries()) {
		for _, key := range n.Shape(shape) {
			if bit := bitOf[key]; bit != missing {
				s.counted[bit>>5].masks[shape] |= 1 << (bit & 31)
			}
		}
	}
}

func (s *split) prepareLookUp(n *spread.Node) {
	s.starts = make([]int32, n.Shapes.Entries()+1)
	for shape := range int32(n.Shapes.Entries()) {
		for slot, key := range n.Shape(shape) {
			if s.fieldOf[key] != missing {
				s.sparse = append(s.sparse, sparseEntry{int32(slot), s.fieldOf[key]})
			}
		}
		s.starts[shape+1] = int32(len(s.sparse))
	}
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
	switch lo, hi := objects.reach(); {
	case s.fieldOf == nil || hi == 0:
	case s.counted != nil && objects.ordered && lo == s.object:
		s.count(f.scratch, objects, fields)
		s.object = hi
	default:
		s.lookUp(f.scratch, objects, fields)
	}
	return fields
}

// count fills in the sparse fields of the objects that come next.
func (s *split) count(mem *arena.Arena, objects vector, fields []vector) {
	shapes, masks := objects.through(mem, objects.node.ShapeIDs), arena.Make[uint32](mem, objects.slots)
	for i := range s.counted {
		c := &s.counted[i]
		for seen := maskShapes(masks, c.masks, shapes); seen != 0; seen &= seen - 1 {
			bit := bits.TrailingZeros32(seen)
			field, first, at := c.fields[bit], c.next[bit], arena.Make[int32](mem, objects.slots)
			c.next[bit] = kernel.Number(at, masks, bit, first)
			fields[field] = vector{node: s.children[field], at: at, slots: len(at), ordered: true, run: int(c.next[bit]-first) == len(at)}
		}
	}
}

// maskShapes fills masks with that of each shape, or 0 where it is missing, and returns their union.
func maskShapes(masks, byShape []uint32, shapes []int32) (union uint32) {
	masks = masks[:len(shapes)]
	for slot, shape := range shapes {
		mask := byShape[max(shape, 0)] &^ uint32(shape>>31)
		masks[slot], union = mask, union|mask
	}
	return union
}

// lookUp fills in the sparse fields of any objects.
func (s *split) lookUp(mem *arena.Arena, objects vector, fields []vector) {
	n := objects.node
	if s.starts == nil {
		s.prepareLookUp(n)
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
				field.node, field.at = s.children[entry.field], repeated(mem, objects.slots, missing)
				field.ordered = objects.ordered && field.node != n.Rest
			}
			field.at[slot] = places[entry.slot]
		}
	}
}
