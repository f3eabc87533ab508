package spread

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

// place is where a node lies in its tree.
type place struct {
	arrays int  // how many lie above it
	loose  bool // whether a row may have several of its values
}

// sealing is what encoding a node found out that its summary needs too.
type sealing struct {
	strings   *column.Text // with their dictionary; valid while it is sealed
	bounded   bool         // whether low and high bound its integers
	low, high int64
}

func (s *sealing) admit(low, high int64) {
	if s.bounded {
		low, high = min(low, s.low), max(high, s.high)
	}
	s.bounded, s.low, s.high = true, low, high
}

// only encodes a node that has no siblings.
func (e *Encoder) only(n *Node, at place) *Outline { return e.node(e.siblings(n)[0], at) }

// node encodes the columns of a node and of all under it.
func (e *Encoder) node(s sibling, at place) *Outline {
	n := s.Node
	if n == nil {
		return new(Outline)
	}
	o := &Outline{Len: n.Len, cells: n.Cells != nil, opaque: IsOpaque(n.Type), names: n.Keys.Text}
	for k := range n.Kinds.All() {
		if count := n.Count(k); count > 0 {
			o.Counts[k], o.kinds = int32(count), o.kinds|k.Set()
		}
	}
	if o.kinds.Mixed() {
		o.add(tagsRole, e.column(n.Len/2, func(out *column.Encoder) { column.EncodeCodes(out, n.Tags) }))
	}
	for k := range (o.kinds &^ Null.Set()).All() {
		switch {
		case s.group != nil && k == s.kind:
			e.member(o, s)
		case k == String:
			e.text(o, k, s.strings)
			e.filter(o, s.strings)
		default:
			e.values(o, n, k)
		}
	}
	n.sealing = sealing{strings: s.strings}
	e.header.Weight += int64(n.Len + ValueBytes*(n.Len-int(o.Counts[Null])) + n.Strings.Size() + n.Numbers.Size() + n.Binaries.Size())
	e.measure(o, n, s.strings, at)

	for _, child := range e.siblings(n.Children...) {
		o.Children = append(o.Children, e.node(child, at))
	}
	if n.Rest != nil {
		o.Rest = e.only(n.Rest, place{at.arrays, true})
	}
	switch {
	case o.kinds.Has(Array):
		o.Elem = e.only(n.Elem, place{at.arrays + 1, true})
	case o.kinds.Has(Coded):
		o.Elem = e.only(n.Elem, place{at.arrays, true})
		o.Stats = o.Elem.Stats
	}
	return o
}

// IsOpaque reports whether values of t, which may be nil, mean something other than what is stored.
func IsOpaque(t arrow.DataType) bool {
	return t != nil && (IsJSON(t) || arrow.IsUnion(Storage(t).ID()))
}

func (e *Encoder) values(o *Outline, n *Node, k Kind) {
	count := n.Count(k)
	add := func(size int, encode func(*column.Encoder)) { o.add(role(k), e.column(size, encode)) }
	switch k {
	case Bool:
		add(count/8, func(out *column.Encoder) { column.EncodeInts(out, n.Bools) })
	case Int:
		add(2*count, func(out *column.Encoder) { column.EncodeInts(out, n.Ints) })
	case Temporal:
		add(4*count, func(out *column.Encoder) { column.EncodeInts(out, n.Times) })
	case Decimal:
		add(3*count, func(out *column.Encoder) { column.EncodeDecimals(out, n.Mantissas, n.Scales) })
	case Float:
		add(4*count, func(out *column.Encoder) { column.EncodeFloats(out, n.Floats) })
	case Coded:
		add(count, func(out *column.Encoder) { column.EncodeCodes(out, n.Codes) })
	case Array:
		add(count/2, func(out *column.Encoder) { column.EncodeLengths(out, n.Offsets) })
	case Number, Binary:
		e.text(o, k, e.columns.Dictionary(n.Text(k), &e.memory))
	case Object:
		add(count/2, func(out *column.Encoder) { column.EncodeCodes(out, n.ShapeIDs) })
		e.shapes(o, n)
	}
}

func (e *Encoder) shapes(o *Outline, n *Node) {
	keys := arena.Cast[int32](n.Shapes.Data)
	o.shapes, o.shapeKeys, o.keyCount = n.Shapes.Entries(), len(keys), n.Keys.Entries()
	e.header.Weight += int64(len(keys))
	o.add(shapesRole, e.column(len(keys), func(out *column.Encoder) {
		column.EncodeLengths(out, n.Shapes.Offsets)
		column.EncodeCodes(out, keys)
	}))
	if o.keyCount > len(n.Children) {
		e.header.Weight += int64(n.Keys.Size() + o.keyCount)
		o.add(keysRole, e.column(n.Keys.Size(), func(out *column.Encoder) { column.EncodeText(out, &n.Keys.Text, nil) }))
	}
}

// text adds a column of byte strings.
func (e *Encoder) text(o *Outline, k Kind, t *column.Text) {
	lending := k == String && t.Size() > smallColumn
	var loan *column.Loan
	if lending {
		if from := e.lenders.find(t); from != nil {
			loan = column.Borrow(t, &from.entries)
			o.add(lenderRole, from.stored)
		}
	}
	stored := e.column(t.Size()+t.Len()/2, func(out *column.Encoder) { column.EncodeText(out, t, loan) })
	if o.add(role(k), stored); lending && loan == nil {
		e.lenders.add(t, stored)
	}
}

// filter adds a membership filter for strings that people look rows up by, if it is small beside them.
func (e *Encoder) filter(o *Outline, t *column.Text) {
	entries, size := t.Entries(), t.Entries()*column.FilterBits/8
	if entries < 256 || 2*entries < e.rows || 4*entries < 3*t.Len() || t.Size() > 48*entries || 8*size > o.column(role(String)).size {
		return
	}
	o.add(filterRole, e.column(smallColumn+1, func(out *column.Encoder) { out.Out = column.AppendFilter(out.Out, t) }))
}
