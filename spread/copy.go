package spread

import (
	"encoding/binary"
	"math"

	"github.com/flightd/flightd/spread/column"
)

// Append copies values lo to hi of src, which no longer changes, and all that is under them.
// The two nodes must have the same Origin.
func (n *Node) Append(src *Node, lo, hi int) {
	if lo < hi {
		n.Cells, n.Type = src.Cells, src.Type
	}
	for lo < hi {
		kind, at := src.Locate(lo)
		end := hi
		if len(src.Tags) > 0 {
			for end = lo + 1; end < hi && src.Tags[end] == kind; end++ {
			}
		}
		n.appendRun(src, kind, at, at+end-lo)
		lo = end
	}
}

// appendRun copies values lo to hi of src's column of one kind.
func (n *Node) appendRun(src *Node, kind Kind, lo, hi int) {
	switch kind {
	case Bool:
		n.Bools = append(n.Bools, src.Bools[lo:hi]...)
	case Int:
		n.Ints = append(column.Room(n.Ints, hi-lo), src.Ints[lo:hi]...)
	case Decimal:
		n.Mantissas = append(column.Room(n.Mantissas, hi-lo), src.Mantissas[lo:hi]...)
		n.Scales = append(n.Scales, src.Scales[lo:hi]...)
	case Float:
		n.Floats = append(column.Room(n.Floats, hi-lo), src.Floats[lo:hi]...)
	case Temporal:
		n.Times = append(column.Room(n.Times, hi-lo), src.Times[lo:hi]...)
	case Number, String, Binary:
		to, from := n.Text(kind), src.Text(kind)
		for i := lo; i < hi; i++ {
			to.Append(from.At(i))
		}
	case Coded:
		n.appendCodes(src, lo, hi)
	case Array:
		n.appendArrays(src, lo, hi)
	case Object:
		n.appendObjects(src, lo, hi)
		return
	}
	n.MarkMany(kind, hi-lo)
}

func (n *Node) appendArrays(src *Node, lo, hi int) {
	if len(n.Offsets) == 0 {
		n.Offsets = append(n.Offsets, 0)
	}
	shift := int32(n.Elements().Len) - src.Offsets[lo]
	for _, end := range src.Offsets[lo+1 : hi+1] {
		n.Offsets = append(n.Offsets, end+shift)
	}
	if src.Elem != nil {
		n.Elem.Append(src.Elem, int(src.Offsets[lo]), int(src.Offsets[hi]))
	} else {
		n.Elem.MarkMany(Null, int(src.Offsets[hi]-src.Offsets[lo])) // not projected
	}
}

func (n *Node) appendObjects(src *Node, lo, hi int) {
	keys := make([]int32, 0, 32)
	members := src.Members()
	for lo < hi {
		shape := src.Shape(src.ShapeIDs[lo])
		keys = keys[:0]
		separate := true // whether each key has a node to itself on both sides, so that runs can be copied
		for _, key := range shape {
			keys = append(keys, n.keyLike(src, key, len(keys)))
			separate = separate && int(key) < len(src.Children) && int(keys[len(keys)-1]) < len(n.Children)
		}
		count := 1
		for separate && lo+count < hi && src.ShapeIDs[lo+count] == src.ShapeIDs[lo] {
			count++
		}
		for slot, at := range members.Of(lo) {
			n.Child(keys[slot]).Append(src.Child(shape[slot]), int(at), int(at)+count)
		}
		n.AppendObjects(keys, count)
		lo += count
	}
}

// keyLike returns n's id for a key of src. Arrow fields and map entries keep their form.
func (n *Node) keyLike(src *Node, key int32, pending int) int32 {
	name := src.Keys.Entry(int(key))
	switch {
	case src.Type != nil && int(key) >= len(src.Children):
		return n.RestKey(name)
	case src.Type != nil:
		return n.AddField(string(name))
	default:
		return n.Key(name, pending)
	}
}

// dictionaryMerge maps the dictionary last copied from to the one being built.
type dictionaryMerge struct {
	from   *Node
	codes  []int32      // by code of from
	values column.Table // the identities of the values of Elem
	first  []int32      // by identity, its first place in Elem
	ids    []int32      // by place in Elem, its identity
}

func (n *Node) appendCodes(src *Node, lo, hi int) {
	if n.growth.dictionary == nil {
		n.growth.dictionary = new(dictionaryMerge)
	}
	d := n.growth.dictionary
	if d.from != src.Elem {
		d.merge(n.Elements(), src.Elem)
	}
	for _, code := range src.Codes[lo:hi] {
		n.Codes = append(n.Codes, d.codes[code])
	}
}

// merge adds to a dictionary the values that it lacks. The first dictionary is
// kept whole, and one that repeats it keeps its codes.
func (d *dictionaryMerge) merge(into, from *Node) {
	var identity []byte
	identify := func(n *Node, i int) int32 {
		identity = n.AppendIdentity(identity[:0], i)
		id := d.values.Intern(identity)
		if int(id) == len(d.first) {
			d.first = append(d.first, int32(len(d.ids)))
		}
		return id
	}
	d.from, d.codes = from, d.codes[:0]
	whole := into.Len == 0
	for i := range from.Len {
		id := identify(from, i)
		switch {
		case i < len(d.ids) && d.ids[i] == id:
			d.codes = append(d.codes, int32(i))
		case whole || int(d.first[id]) == len(d.ids):
			d.codes = append(d.codes, int32(len(d.ids)))
			d.ids = append(d.ids, id)
			into.Append(from, i, i+1)
		default:
			d.codes = append(d.codes, d.first[id])
		}
	}
}

// AppendIdentity appends bytes that are equal for two values only if they are the same.
func (n *Node) AppendIdentity(dst []byte, i int) []byte {
	kind, at := n.Locate(i)
	if kind == Coded {
		return n.Elem.AppendIdentity(dst, int(n.Codes[at]))
	}
	dst = append(dst, byte(kind))
	switch kind {
	case Bool:
		dst = append(dst, n.Bools[at])
	case Int:
		dst = binary.AppendVarint(dst, n.Ints[at])
	case Decimal:
		dst = binary.AppendVarint(append(dst, n.Scales[at]), n.Mantissas[at])
	case Float:
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(n.Floats[at]))
	case Temporal:
		dst = binary.AppendVarint(dst, n.Times[at])
	case Number, String, Binary:
		dst = column.AppendBytes(dst, n.Text(kind).At(at))
	case Array:
		dst = column.AppendInt(dst, n.Offsets[at+1]-n.Offsets[at])
		for e := n.Offsets[at]; e < n.Offsets[at+1] && n.Elem != nil; e++ {
			dst = n.Elem.AppendIdentity(dst, int(e))
		}
	case Object:
		places := n.Members().Of(at)
		for slot, key := range n.Shape(n.ShapeIDs[at]) {
			dst = column.AppendBytes(append(dst, 1), n.Keys.Entry(int(key)))
			dst = n.Child(key).AppendIdentity(dst, int(places[slot]))
		}
		dst = append(dst, 0)
	}
	return dst
}
