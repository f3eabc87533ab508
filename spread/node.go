package spread

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

// Node holds, in row order, the values at one path: a dense column per kind, and
// a tag per value only where kinds differ. The root's values are the rows, all
// objects. The zero value is an empty root.
//
// To add a value, append it to its kind's column and call [Node.Mark]. To add
// many, append or wrap them and call [Node.MarkMany] or [Node.MarkEach].
//
// Arrow data takes this form:
//
//	integers, decimals     Int or Decimal if the digits fit an int64, else Number
//	structs, record batch  Object, its keys by FieldKeys and added with AddField
//	maps with string keys  Object, its keys added with RestKey
//	other maps, all lists  Array; a map's elements are its key-value structs
//	unions                 Object that has only the chosen member, keyed like a struct
//	dictionaries, runs     Coded, with the dictionary or the runs' values in Elem
//	extensions             as their storage
//
// What lies under a null is left out. A struct's shape may leave out a field that is null.
type Node struct {
	Len   int
	Kinds KindSet
	Tags  []Kind // the kind of each value; empty unless Kinds is mixed

	Ints      []int64
	Strings   column.Text
	Mantissas []int64 // a Decimal is its mantissa over ten to its scale
	Scales    []uint8
	Bools     []uint8 // 0 or 1
	Numbers   column.Text
	Floats    []float64
	Times     []int64
	Binaries  column.Text
	Codes     []int32

	Offsets []int32 // array i is values Offsets[i] to Offsets[i+1] of Elem; the first is 0
	Elem    *Node

	ShapeIDs []int32      // of each object
	Shapes   column.Table // each a list of key ids; see Shape
	Keys     column.Table
	Children []*Node // the values of the first keys, by key id
	Rest     *Node   // the values of all further keys, in the order of the shapes

	// Cells is set where the values are the cells of delimited text, whose type is decided on reading.
	Cells *cell.Dialect
	// Type is the Arrow type that the values came with. Sealing and decoding set it from the Origin.
	Type arrow.DataType

	sealing sealing
	growth  growth
	index   index
	memory  *arena.Arena // of a decoded node
}

// Mark counts the value just appended to the column of kind k.
func (n *Node) Mark(k Kind) {
	if n.Kinds != k.Set() {
		n.markOther(k)
	}
	n.Len++
}

func (n *Node) markOther(k Kind) {
	if len(n.Tags) == 0 {
		if n.Len == 0 {
			n.Kinds = k.Set()
			return
		}
		n.tagSoFar()
	}
	n.Kinds |= k.Set()
	n.Tags = append(column.Room(n.Tags, 1), k)
}

// MarkMany counts the values just appended to the column of kind k.
func (n *Node) MarkMany(k Kind, count int) {
	if count == 0 {
		return
	}
	n.Mark(k)
	if len(n.Tags) > 0 {
		n.Tags = column.AppendRepeated(n.Tags, k, count-1)
	}
	n.Len += count - 1
}

// MarkEach counts the values just appended, given the kind of each and the set of those kinds.
func (n *Node) MarkEach(tags []Kind, kinds KindSet) {
	if !kinds.Mixed() {
		n.MarkMany(kinds.First(), len(tags))
		return
	}
	if len(n.Tags) == 0 {
		n.tagSoFar()
	}
	n.Kinds |= kinds
	n.Tags = append(column.Room(n.Tags, len(tags)), tags...)
	n.Len += len(tags)
}

func (n *Node) tagSoFar() { n.Tags = column.AppendRepeated(n.Tags, n.Kinds.First(), n.Len) }

// Kind returns the kind of value i.
func (n *Node) Kind(i int) Kind {
	if len(n.Tags) > 0 {
		return n.Tags[i]
	}
	return n.Kinds.First()
}

// Count returns the number of values of kind k.
func (n *Node) Count(k Kind) int {
	switch k {
	case Bool:
		return len(n.Bools)
	case Int:
		return len(n.Ints)
	case Decimal:
		return len(n.Mantissas)
	case Number:
		return n.Numbers.Len()
	case String:
		return n.Strings.Len()
	case Array:
		return max(len(n.Offsets)-1, 0)
	case Object:
		return len(n.ShapeIDs)
	case Float:
		return len(n.Floats)
	case Temporal:
		return len(n.Times)
	case Binary:
		return n.Binaries.Len()
	case Coded:
		return len(n.Codes)
	}
	nulls := n.Len
	for k := range (n.Kinds &^ Null.Set()).All() {
		nulls -= n.Count(k)
	}
	return nulls
}

// ValueBytes is about what a value takes in columns, besides any text.
const ValueBytes = 8

// Weight estimates the bytes of all values, with what is under them. A nil node has none.
func (n *Node) Weight() int {
	if n == nil || n.Len == 0 {
		return 0
	}
	total := ValueBytes*n.Len + n.Strings.Weight() + n.Numbers.Weight() + n.Binaries.Weight() + n.Elem.Weight() + n.Rest.Weight()
	for _, child := range n.Children {
		total += child.Weight()
	}
	return total
}

// Text returns the column of kind Number, String or Binary.
func (n *Node) Text(k Kind) *column.Text {
	switch k {
	case Number:
		return &n.Numbers
	case Binary:
		return &n.Binaries
	default:
		return &n.Strings
	}
}

// Shape returns the key ids of a shape, in order.
func (n *Node) Shape(id int32) []int32 { return arena.Cast[int32](n.Shapes.Entry(int(id))) }

// Child returns the node that holds the values of a key.
func (n *Node) Child(key int32) *Node {
	if int(key) < len(n.Children) {
		return n.Children[key]
	}
	return n.Rest
}
