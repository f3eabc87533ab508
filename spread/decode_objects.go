package spread

import (
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread/column"
)

// objects decodes the objects in spans, and the projected values under them.
func (d *decoder) objects(n *Node, o *Outline, p *Projection, spans []Span) {
	if !d.shapes(n, o) {
		return
	}
	// Rest counts as one more child, after the others.
	outlines := append(slices.Clip(o.Children), o.Rest)
	rest := len(o.Children)
	wanted := make([]*Projection, rest+1)
	for i := range o.Children {
		wanted[i] = p.child(o, i)
	}
	wanted[rest] = p.rest(o)
	if !p.Whole {
		pruneShapes(n, wanted)
	}

	var sparse [][]Span
	for i, child := range outlines {
		if wanted[i] == nil {
			continue
		}
		values := spans
		switch {
		case n.Len == o.Len:
			values = all(child.Len)
		case i == rest || child.Len != len(n.ShapeIDs):
			if sparse == nil {
				sparse = childSpans(n, spans)
			}
			values = sparse[i]
		}
		if i == rest {
			n.Rest = d.under(child, wanted[i], values)
		} else {
			n.Children[i] = d.under(child, wanted[i], values)
		}
	}
	n.ShapeIDs = keep(n.ShapeIDs, spans)
}

// pruneShapes takes out of n's shapes the keys of the children that are not wanted.
func pruneShapes(n *Node, wanted []*Projection) {
	keys, rest := arena.Cast[int32](n.Shapes.Data), int32(len(wanted)-1)
	var start, kept int32
	for id, end := range n.Shapes.Offsets[1:] {
		for _, key := range keys[start/4 : end/4] {
			if wanted[min(key, rest)] != nil {
				keys[kept] = key
				kept++
			}
		}
		start, n.Shapes.Offsets[id+1] = end, 4*kept
	}
}

// shapes decodes the keys and shapes of all of a node's objects.
func (d *decoder) shapes(n *Node, o *Outline) bool {
	n.Children, n.Keys.Text = make([]*Node, len(o.Children)), o.names
	if o.keyCount > len(o.Children) {
		d.column(o, keysRole, func(c *column.Cursor) {
			n.Keys.Text = column.DecodeText(d.columns, c, o.keyCount, all(o.keyCount), nil)
			c.Require(n.Keys.Codes == nil && o.Rest != nil)
		})
	}
	d.column(o, shapesRole, func(c *column.Cursor) {
		n.Shapes.Offsets = d.offsets(c, o.shapes, 4*o.shapeKeys)
		keys := column.DecodeInts[int32](d.columns, c, o.shapeKeys, all(o.shapeKeys))
		n.Shapes.Data = arena.Bytes(keys)
		unaligned := slices.ContainsFunc(n.Shapes.Offsets, func(at int32) bool { return at%4 != 0 })
		c.Require(kernel.Below(keys, n.Keys.Entries()) && !unaligned)
	})
	return d.column(o, role(Object), func(c *column.Cursor) {
		count := int(o.Counts[Object])
		n.ShapeIDs = column.DecodeInts[int32](d.columns, c, count, all(count))
		if c.Require(kernel.Below(n.ShapeIDs, o.shapes)) {
			c.Require(childrenMatchShapes(n, o))
		}
	})
}

// childrenMatchShapes reports whether each child has as many values as the shapes give it, and at most one an object.
func childrenMatchShapes(n *Node, o *Outline) bool {
	rest := int32(len(o.Children))
	counts, lastShape := make([]int, rest+1), make([]int, rest+1)
	for id, uses := range shapeUses(n.ShapeIDs, o.shapes) {
		for _, key := range n.Shape(int32(id)) {
			child := min(key, rest)
			if uses > 0 && child < rest && lastShape[child] == id+1 {
				return false
			}
			counts[child], lastShape[child] = counts[child]+int(uses), id+1
		}
	}
	for i, child := range o.Children {
		if child.Len != counts[i] {
			return false
		}
	}
	return o.Rest == nil || o.Rest.Len == counts[rest]
}

// childSpans returns, for each child and then Rest, the spans of its values that belong to the objects in spans.
func childSpans(n *Node, spans []Span) [][]Span {
	rest := int32(len(n.Children))
	values, next := make([][]Span, rest+1), make([]int, rest+1)
	advance := func(ids []int32, selected bool) {
		for len(ids) > 0 {
			run := sameShape(ids)
			for _, key := range n.Shape(ids[0]) {
				child := min(key, rest)
				if selected {
					values[child] = column.Extend(values[child], next[child], next[child]+run)
				}
				next[child] += run
			}
			ids = ids[run:]
		}
	}
	end := 0
	for _, s := range spans {
		advance(n.ShapeIDs[end:s.Lo], false)
		advance(n.ShapeIDs[s.Lo:s.Hi], true)
		end = s.Hi
	}
	return values
}
