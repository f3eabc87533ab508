package spread

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread/column"
)

var decoders = sync.Pool{New: func() any { return new(column.Decoder) }}

// Decode returns a tree of the rows in spans, which are in order, with the paths of a
// fetched projection. Its objects have no other keys, and arrays whose elements are
// not projected have a nil Elem. It is valid until r.Release.
func (r *Reader) Decode(p *Projection, spans []Span) (*Node, error) {
	r.prepare()
	d := decoder{Reader: r, columns: decoders.Get().(*column.Decoder)}
	defer decoders.Put(d.columns)
	// The columns hold no more than the spread weighs, but a lender is decoded for each borrower.
	d.columns.Memory, d.columns.Allowance = &r.memory, int(min(128*r.Weight+1<<20, maxValues))
	d.columns.PagesRead, d.columns.PagesSkipped = 0, 0
	root := d.node(r.Root, p, spans)
	r.PagesRead += d.columns.PagesRead
	r.PagesSkipped += d.columns.PagesSkipped
	if d.columns.Memory = nil; d.err != nil {
		return nil, d.err
	}
	root.bindOrigin(r.Origin)
	return root, nil
}

// All returns the spans of every row.
func (h *Header) All() []Span { return all(h.Root.Len) }

func all(count int) []Span { return column.Extend(nil, 0, count) }

// noValues stands for every projected node of which nothing is wanted. It is never changed.
var noValues Node

type decoder struct {
	*Reader
	columns   *column.Decoder
	path      []step // to the node being decoded
	lastGroup decodedGroup
	err       error
}

type step struct {
	parent *Outline
	child  int // or one of these
}

const (
	toRest = -1
	toElem = -2
)

// column runs decode on the bytes of a column. It reports whether all has gone well so far.
func (d *decoder) column(o *Outline, r role, decode func(*column.Cursor)) bool {
	if d.err != nil {
		return false
	}
	c, offset := column.Cursor{Err: column.ErrMalformed}, d.start
	if col := o.column(r); col != nil {
		c.Rest, c.Err = d.columnBytes(col)
		offset += d.blocks[col.block].offset
	}
	if c.Err == nil {
		decode(&c)
	}
	if err := c.End(); err != nil {
		d.err = damaged(d.file.Name(), "column "+d.pathText(), offset, err)
	}
	return d.err == nil
}

func (d *decoder) pathText() string {
	var text strings.Builder
	text.WriteString("$")
	for _, s := range d.path {
		switch s.child {
		case toRest:
			text.WriteString(".*")
		case toElem:
			text.WriteString("[]")
		default:
			text.WriteString("." + strconv.Quote(s.parent.Key(s.child)))
		}
	}
	return text.String()
}

func (d *decoder) under(s step, o *Outline, p *Projection, spans []Span) *Node {
	if p == nil {
		return nil
	}
	d.path = append(d.path, s)
	n := d.node(o, p, spans)
	d.path = d.path[:len(d.path)-1]
	return n
}

func (d *decoder) node(o *Outline, p *Projection, spans []Span) *Node {
	if len(spans) == 0 && len(d.path) > 0 {
		return &noValues
	}
	n := &Node{Len: column.Total(spans), Kinds: o.kinds, memory: &d.memory}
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
	if len(d.path) == 0 && n.Len == 0 {
		n.Kinds = 0
	}
	return n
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
	var next [KindCount]int
	end := 0
	for _, s := range spans {
		for k := range o.kinds.All() {
			lo := next[k] + n.countIn(k, Span{Lo: end, Hi: s.Lo})
			next[k] = lo + n.countIn(k, s)
			if byKind[k] = column.Extend(byKind[k], lo, next[k]); lo < next[k] {
				n.Kinds |= k.Set()
			}
		}
		end = s.Hi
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
			c.Require(column.Below(n.Codes, o.Elem.Len))
		}) {
			n.Elem = d.under(step{o, toElem}, o.Elem, p.elem(o), elements)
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
			c.Require(column.Below(n.Bools, 2))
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
	offsets := arena.Make[int32](&d.memory, count+1)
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
	offsets = append(arena.Make[int32](&d.memory, column.Total(spans)+1)[:0], 0)
	for _, s := range spans {
		elements = column.Extend(elements, int(stored[s.Lo]), int(stored[s.Hi]))
		shift := offsets[len(offsets)-1] - stored[s.Lo]
		for _, end := range stored[s.Lo+1 : s.Hi+1] {
			offsets = append(offsets, end+shift)
		}
	}
	return offsets, elements
}
