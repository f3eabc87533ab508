package spread

import (
	"bytes"
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread/column"
)

// Decode returns a tree of the rows in spans, which are in order, with the paths of a
// fetched projection. Its objects have no other keys, and arrays whose elements are
// not projected have a nil Elem. It is valid until r.Release.
func (r *Reader) Decode(p *Projection, spans []Span) (*Node, error) {
	r.prepare()
	root := new(Node)
	if err := r.decodeAll(subtree{root, r.Root, p, spans}); err != nil {
		return nil, err
	}
	if root.Len == 0 {
		root.Kinds = 0
	}
	root.bindOrigin(r.Origin)
	return root, nil
}

// All returns the spans of every row.
func (h *Header) All() []Span { return all(h.Root.Len) }

func all(count int) []Span { return column.Extend(nil, 0, count) }

// noValues stands for every projected node of which nothing is wanted. It is never changed.
var noValues Node

// decoder decodes nodes, on one goroutine.
type decoder struct {
	*Reader
	columns   *column.Decoder
	memory    *arena.Arena
	found     []subtree // under the node being decoded
	lastGroup decodedGroup
	err       error
}

// column runs decode on the bytes of a column. It reports whether all has gone well so far.
func (d *decoder) column(o *Outline, r role, decode func(*column.Cursor)) bool {
	if d.err != nil {
		return false
	}
	c, offset := column.Cursor{Err: column.ErrMalformed}, d.start
	if col := o.column(r); col != nil {
		c.Rest, c.Err = d.columnBytes(col, d.columns)
		offset += d.blocks[col.block].offset
	}
	if c.Err == nil {
		decode(&c)
	}
	if err := c.End(); err != nil {
		path, _ := d.Root.pathTo(o)
		d.err = damaged(d.file.Name(), "column $"+path, offset, err)
	}
	return d.err == nil
}

// under returns the node for some values under the one being decoded, to be filled later.
func (d *decoder) under(o *Outline, p *Projection, spans []Span) *Node {
	switch {
	case p == nil:
		return nil
	case len(spans) == 0:
		return &noValues
	}
	d.found = append(d.found, subtree{new(Node), o, p, spans})
	return d.found[len(d.found)-1].node
}

// node fills the root of a subtree, and leaves the subtrees under it in d.found.
func (d *decoder) node(t subtree) {
	n, o, p, spans := t.node, t.outline, t.projection, t.spans
	n.Len, n.Kinds, n.memory = column.Total(spans), o.kinds, &d.Reader.memory
	if o.cells {
		n.Cells = &d.Origin.Dialect
	}
	var byKind [KindCount][]Span
	if o.kinds.Mixed() {
		d.tags(n, o, spans, &byKind)
	} else if o.kinds != 0 {
		byKind[o.kinds.First()] = spans
	}
	for k := range (o.kinds &^ Null.Set()).All() {
		if len(byKind[k]) > 0 {
			d.values(n, o, k, p, byKind[k])
		}
	}
}

// tags decodes the kinds of the values in spans, and finds those values in the column of each kind.
func (d *decoder) tags(n *Node, o *Outline, spans []Span, byKind *[KindCount][]Span) {
	var tags []Kind
	if !d.column(o, tagsRole, func(c *column.Cursor) {
		tags = column.DecodeInts[Kind](d.columns, c, o.Len, all(o.Len))
		for k := range o.kinds.All() {
			c.Require(bytes.Count(arena.Bytes(tags), []byte{byte(k)}) == int(o.Counts[k]))
		}
	}) {
		return
	}
	if n.Tags = tags; n.Len == o.Len {
		for k := range o.kinds.All() {
			byKind[k] = all(int(o.Counts[k]))
		}
		return
	}
	n.Kinds = 0
	nulls := n.Len
	for k := range (o.kinds &^ Null.Set()).All() {
		next, end := 0, 0
		for _, s := range spans {
			lo := next + n.CountIn(k, Span{Lo: end, Hi: s.Lo})
			next, end = lo+n.CountIn(k, s), s.Hi
			byKind[k], nulls = column.Extend(byKind[k], lo, next), nulls-(next-lo)
		}
		if len(byKind[k]) > 0 {
			n.Kinds |= k.Set()
		}
	}
	if nulls > 0 {
		n.Kinds |= Null.Set()
	}
	if n.Tags = keep(tags, spans); !n.Kinds.Mixed() {
		n.Tags = nil
	}
}

// keep moves the values in spans to the front, and returns them.
func keep[T any](values []T, spans []Span) []T {
	kept := 0
	for _, s := range spans {
		if s.Lo != kept {
			copy(values[kept:], values[s.Lo:s.Hi])
		}
		kept += s.Hi - s.Lo
	}
	return values[:kept]
}

// values decodes the values in spans of the column of one kind.
func (d *decoder) values(n *Node, o *Outline, k Kind, p *Projection, spans []Span) {
	count := int(o.Counts[k])
	switch k {
	case o.grouped:
		d.member(n, o, spans)
	case Object:
		d.objects(n, o, p, spans)
	case Array, Coded:
		elements := all(o.Elem.Len)
		if d.column(o, role(k), func(c *column.Cursor) {
			if k == Array {
				n.Offsets, elements = d.arrays(c, count, o.Elem.Len, spans)
				return
			}
			n.Codes = column.DecodeInts[int32](d.columns, c, count, spans)
			c.Require(kernel.Below(n.Codes, o.Elem.Len))
		}) {
			n.Elem = d.under(o.Elem, p.elem(o), elements)
		}
	default:
		d.scalars(n, o, k, count, spans)
	}
}

// scalars decodes the values in spans of a column of count values that have none under them.
func (d *decoder) scalars(n *Node, o *Outline, k Kind, count int, spans []Span) bool {
	var lender []byte
	if k == String && o.column(lenderRole) != nil {
		d.column(o, lenderRole, func(c *column.Cursor) { lender = c.Take(len(c.Rest)) })
	}
	return d.column(o, role(k), func(c *column.Cursor) {
		switch k {
		case Bool:
			n.Bools = column.DecodeInts[uint8](d.columns, c, count, spans)
			c.Require(len(n.Bools) == 0 || slices.Max(n.Bools) < 2)
		case Int:
			n.Ints = column.DecodeInts[int64](d.columns, c, count, spans)
		case Temporal:
			n.Times = column.DecodeInts[int64](d.columns, c, count, spans)
		case Decimal:
			n.Mantissas, n.Scales = column.DecodeDecimals(d.columns, c, count, spans, MaxScale)
		case Float:
			n.Floats = arena.Cast[float64](column.DecodeFloats(d.columns, c, count, spans))
		default:
			*n.Text(k) = column.DecodeText(d.columns, c, count, spans, lender)
		}
	})
}

// offsets decodes count lengths that must add up to total.
func (d *decoder) offsets(c *column.Cursor, count, total int) []int32 {
	lengths := column.DecodeInts[int32](d.columns, c, count, all(count))
	if c.Err != nil {
		return nil
	}
	offsets := arena.Make[int32](d.memory, count+1)
	offsets[0] = 0
	c.Require(column.Accumulate(offsets, lengths) == int64(total))
	return offsets
}

// arrays returns the offsets of the arrays in spans, and the spans of their elements.
func (d *decoder) arrays(c *column.Cursor, count, total int, spans []Span) (offsets []int32, elements []Span) {
	stored := d.offsets(c, count, total)
	if c.Err != nil || column.Total(spans) == count {
		return stored, all(total)
	}
	offsets = append(arena.Make[int32](d.memory, column.Total(spans)+1)[:0], 0)
	for _, s := range spans {
		elements = column.Extend(elements, int(stored[s.Lo]), int(stored[s.Hi]))
		shift := offsets[len(offsets)-1] - stored[s.Lo]
		for _, end := range stored[s.Lo+1 : s.Hi+1] {
			offsets = append(offsets, end+shift)
		}
	}
	return offsets, elements
}
