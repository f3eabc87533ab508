package scan

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/spread"
)

// only returns the picked values of one kind, and refuses all others.
func (b *builder) only(t *target, v vector, kind spread.Kind) vector {
	picked, strays := v.pick(b.scratch, kind)
	if b.refuse(t, v, strays...); picked.node != nil && picked.node.Count(kind) == 0 {
		return absent(v.slots)
	}
	return picked
}

func (b *builder) structs(t *target, v vector) arrow.ArrayData {
	var objects vector
	var valid validity
	if t.lifted { // as with a path, what is no object has no keys
		objects = b.objects(v)
	} else {
		objects = b.only(t, v, spread.Object)
		valid = b.validity(objects)
	}
	children := make([]arrow.ArrayData, len(t.children))
	for i, field := range b.fields(objects, t.fields) {
		if i == t.rest {
			field = b.without(objects, t.fields)
		}
		children[i] = b.settle(t.children[i], b.child(t.children[i], field), valid.nulls)
	}
	return b.array(t, v.slots, valid, children)
}

// child is build, but makes an array of nulls once a frame: in sparse data most arrays are that.
func (b *builder) child(t *target, v vector) arrow.ArrayData {
	if v.node != nil || !t.plain || b.err != nil {
		return b.build(t, v)
	}
	key := nullArray{t.Type, v.slots}
	null, ok := b.nulls[key]
	if !ok {
		// It holds no memory of the batch, so it may outlive it.
		own := &builder{frame: b.frame, loan: b.loan, limit: b.limit}
		if null.data, b.err = own.build(t, v), own.err; b.err != nil {
			return nil
		}
		if null.zeroBytes = own.zeroBytes; b.nulls == nil || len(b.nulls) > maxNullArrays {
			b.nulls = map[nullArray]sharedArray{}
		}
		b.nulls[key] = null
	}
	b.needZeros(null.zeroBytes)
	return null.data
}

const maxNullArrays = 1 << 12

type nullArray struct {
	typ   arrow.DataType
	slots int
}

type sharedArray struct {
	data      arrow.ArrayData
	zeroBytes int
}

// extents returns the elements of the picked spans of bounds, and a buffer of their offsets.
func (b *builder) extents(picked vector, bounds []int32, elem *spread.Node, large bool) (extents, *memory.Buffer) {
	if picked.node == nil {
		size := 4 * (picked.slots + 1)
		if large {
			size *= 2
		}
		return extents{}, b.zeros(size)
	}
	// Elements that are all null take no bytes, but their positions take memory.
	if !b.charge(4*(picked.slots+1) + spanned(picked, bounds)/4) {
		return extents{}, nil
	}
	elements := extentsOf(b.scratch, &b.loan.Arena, picked, bounds, elem)
	return elements, b.offsets(elements.offsets, large)
}

func (b *builder) lists(t *target, v vector) arrow.ArrayData {
	arrays, id := b.only(t, v, spread.Array), t.storage.ID()
	large := id == arrow.LARGE_LIST || id == arrow.LARGE_LIST_VIEW
	var bounds []int32
	var elem *spread.Node
	if arrays.node != nil {
		bounds, elem = arrays.node.Offsets, arrays.node.Elem
	}
	valid := b.validity(arrays)
	elements, offsets := b.extents(arrays, bounds, elem, large)
	children := []arrow.ArrayData{b.settle(t.children[0], b.child(t.children[0], elements.vector), 0)}
	if id == arrow.LIST || id == arrow.LARGE_LIST {
		return b.array(t, v.slots, valid, children, offsets)
	}
	sizes := allocate[int32](b, v.slots)
	for i := range sizes {
		if sizes[i] = 0; arrays.node != nil {
			sizes[i] = elements.offsets[i+1] - elements.offsets[i]
		}
	}
	return b.array(t, v.slots, valid, children, offsets, b.offsets(sizes, large))
}

func (b *builder) fixedLists(t *target, size int, v vector) arrow.ArrayData {
	arrays, elements := b.only(t, v, spread.Array), absent(v.slots*size)
	if arrays.node != nil && b.charge(elements.slots/4) {
		bounds := arrays.node.Offsets
		arrays = vectorOf(arrays.node, append(arrays.at[:0:0], arrays.at...))
		at := repeated(b.scratch, elements.slots, missing)
		for slot, place := range arrays.at {
			switch {
			case place == missing:
			case int(bounds[place+1]-bounds[place]) != size:
				arrays.at[slot] = missing
				b.refuse(t, v, int32(slot))
			default:
				for i := range size {
					at[slot*size+i] = bounds[place] + int32(i)
				}
			}
		}
		elements = vectorOf(arrays.node.Elem, at)
	}
	valid := b.validity(arrays)
	child := b.settle(t.children[0], b.build(t.children[0], elements), valid.nulls*size)
	return b.array(t, v.slots, valid, []arrow.ArrayData{child})
}

func (b *builder) maps(t *target, v vector) arrow.ArrayData {
	kind, m := spread.Object, mapColumns{}
	if n := v.node; n != nil && n.Type != nil && bare(n.Type).ID() == arrow.MAP && n.Kinds.Has(spread.Array) {
		kind = spread.Array
	}
	maps := b.only(t, v, kind)
	switch {
	case maps.node == nil:
	case kind == spread.Array:
		m = mapColumns{bounds: maps.node.Offsets, keys: maps.node.Elem}
	default:
		m = b.mapColumns(maps.node)
	}
	valid := b.validity(maps)
	entries, offsets := b.extents(maps, m.bounds, m.keys, false)
	keys, values := entries.vector, entries.in(m.values)
	if kind == spread.Array && entries.node != nil {
		pair := b.fields(entries.vector, newFieldSet(spread.FieldKeys(entries.node.Type.(*arrow.StructType).Fields())))
		keys, values = pair[0], pair[1]
	}
	pair := []arrow.ArrayData{
		b.settle(t.children[0], b.child(t.children[0], keys), 0),
		b.settle(t.children[1], b.child(t.children[1], values), 0),
	}
	if b.err != nil {
		return nil
	}
	entryData := array.NewData(t.storage.(*arrow.MapType).Elem(), entries.slots, []*memory.Buffer{nil}, pair, 0, 0)
	b.made = append(b.made, entryData)
	return b.array(t, v.slots, valid, []arrow.ArrayData{entryData}, offsets)
}
