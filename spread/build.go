package spread

import (
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

// The bounds on columns. A key past them has no node of its own, and shares Node.Rest.
const (
	freeKeys   = 64      // keys that every node may name
	sparseness = 32      // past those, named keys per key of the average object
	maxNodes   = 1 << 14 // in one spread
)

// growth is what a node needs only while it is being filled.
type growth struct {
	nodes   *int // shared by the whole tree
	entries int  // keys of all objects so far

	lastShape   []int32 // nil if there is none
	lastShapeID int32

	// The nodes from before Reset, whose buffers already have the right sizes.
	spareKeys     column.Table
	spareChildren []*Node
	spareElem     *Node
	spareRest     *Node

	dictionary *dictionaryMerge
}

// Key returns the id of a key, which it adds if new. pending is the number of
// keys that the object being added has so far.
func (n *Node) Key(name []byte, pending int) int32 {
	id := n.Keys.Intern(name)
	if int(id) < len(n.Children) || n.Rest != nil {
		return id
	}
	named := len(n.Children)
	dense := named*(len(n.ShapeIDs)+1) <= sparseness*(n.growth.entries+pending)
	if (named < freeKeys || dense) && *n.treeSize() < maxNodes {
		n.addChild(name)
	} else {
		n.Rest = n.adopt(n.growth.spareRest)
	}
	return id
}

// AddField returns the id of a key that always has a node of its own, which it adds if new.
// A node that has a Rest takes no more fields.
func (n *Node) AddField(name string) int32 {
	id := n.Keys.Intern([]byte(name))
	if int(id) == len(n.Children) {
		n.addChild([]byte(name))
	}
	return id
}

// RestKey returns the id of a key whose values go to Rest, which it adds if new.
func (n *Node) RestKey(name []byte) int32 {
	if n.Rest == nil {
		n.Rest = n.adopt(n.growth.spareRest)
	}
	return n.Keys.Intern(name)
}

// Elements returns Elem, which it adds if absent.
func (n *Node) Elements() *Node {
	if n.Elem == nil {
		n.Elem = n.adopt(n.growth.spareElem)
	}
	return n.Elem
}

// AppendObjects adds count objects that have these keys. Their values go to each key's [Node.Child].
func (n *Node) AppendObjects(keys []int32, count int) {
	n.ShapeIDs = column.AppendRepeated(n.ShapeIDs, n.shapeID(keys), count)
	n.growth.entries += len(keys) * count
	n.MarkMany(Object, count)
}

// AppendObject is [Node.AppendObjects] for one object.
func (n *Node) AppendObject(keys []int32) {
	n.ShapeIDs = append(column.Room(n.ShapeIDs, 1), n.shapeID(keys))
	n.growth.entries += len(keys)
	n.Mark(Object)
}

func (n *Node) shapeID(keys []int32) int32 {
	if g := &n.growth; g.lastShape == nil || !slices.Equal(g.lastShape, keys) {
		g.lastShapeID = n.Shapes.Intern(arena.Bytes(keys))
		g.lastShape = n.Shape(g.lastShapeID)
	}
	return n.growth.lastShapeID
}

// AppendArray adds an array of the values that [Node.Elements] gained since the last one.
func (n *Node) AppendArray() {
	n.Offsets = column.AppendOffset(n.Offsets, n.Elements().Len)
	n.Mark(Array)
}

// Pop removes the last value, which is of a kind that JSON has, and all that is under it.
func (n *Node) Pop() {
	switch k := n.Kind(n.Len - 1); k {
	case Bool:
		pop(&n.Bools)
	case Int:
		pop(&n.Ints)
	case Decimal:
		pop(&n.Mantissas)
		pop(&n.Scales)
	case Number, String:
		n.Text(k).Pop()
	case Array:
		for end := pop(&n.Offsets); end > n.Offsets[len(n.Offsets)-1]; end-- {
			n.Elem.Pop()
		}
	case Object:
		for _, key := range n.Shape(pop(&n.ShapeIDs)) {
			n.Child(key).Pop()
		}
	}
	if len(n.Tags) > 0 {
		pop(&n.Tags)
	}
	if n.Len--; n.Len == 0 {
		n.Kinds = 0
	}
}

func pop[T any](s *[]T) T {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}

// Reserve makes room in the larger columns of a tree for so many times what they hold.
// Growing to that by steps would touch twice the memory.
func (n *Node) Reserve(times int) {
	if n == nil {
		return
	}
	reserve(&n.Ints, times)
	reserve(&n.Mantissas, times)
	reserve(&n.Strings.Data, times)
	reserve(&n.Strings.Offsets, times)
	reserve(&n.Offsets, times)
	reserve(&n.ShapeIDs, times)
	for _, child := range n.Children {
		child.Reserve(times)
	}
	n.Elem.Reserve(times)
	n.Rest.Reserve(times)
}

func reserve[T any](s *[]T, times int) {
	if want := len(*s) * times; len(*s) >= 64 && cap(*s) < want/2 {
		*s = append(make([]T, 0, want+want/4), *s...)
	}
}

// Reset empties a root. Each path's buffers are used again when that path comes back,
// so a tree that wraps others' memory must not be reset.
func (n *Node) Reset() {
	old := *n
	old.growth.spareKeys.Reset()
	clear(old.growth.spareChildren)
	*n = Node{
		Tags: old.Tags[:0], Ints: old.Ints[:0], Mantissas: old.Mantissas[:0], Scales: old.Scales[:0],
		Bools: old.Bools[:0], Floats: old.Floats[:0], Times: old.Times[:0], Codes: old.Codes[:0],
		Offsets: old.Offsets[:0], ShapeIDs: old.ShapeIDs[:0],
		Strings: old.Strings, Numbers: old.Numbers, Binaries: old.Binaries, Shapes: old.Shapes,
		Keys: old.growth.spareKeys, Children: old.growth.spareChildren[:0],
		growth: growth{spareKeys: old.Keys, spareChildren: old.Children, spareElem: old.Elem, spareRest: old.Rest},
	}
	n.Strings.Reset()
	n.Numbers.Reset()
	n.Binaries.Reset()
	n.Shapes.Reset()
}

func (n *Node) addChild(name []byte) {
	var spare *Node
	if spares := n.growth.spareChildren; len(spares) > 0 {
		if id := n.growth.spareKeys.Find(name); id >= 0 && int(id) < len(spares) {
			spare = spares[id]
		}
	}
	n.Children = append(n.Children, n.adopt(spare))
}

// adopt returns an empty node of n's tree, in the memory of spare if there is one.
func (n *Node) adopt(spare *Node) *Node {
	if spare == nil {
		spare = new(Node)
	} else {
		spare.Reset()
	}
	spare.growth.nodes = n.treeSize()
	*spare.growth.nodes++
	return spare
}

func (n *Node) treeSize() *int {
	if n.growth.nodes == nil {
		n.growth.nodes = new(int)
	}
	return n.growth.nodes
}
