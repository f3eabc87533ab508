package ingest

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// keysOf is [spread.FieldKeys], once a type.
func (l *lowering) keysOf(t arrow.NestedType) []string {
	keys, ok := l.fieldKeys[t]
	if !ok {
		if l.fieldKeys == nil {
			l.fieldKeys = map[arrow.DataType][]string{}
		}
		keys = spread.FieldKeys(t.Fields())
		l.fieldKeys[t] = keys
	}
	return keys
}

// structs leaves out of the shape each field that has only nulls here.
func (l *lowering) structs(n *spread.Node, t *arrow.StructType, data arrow.ArrayData, spans []spread.Span) {
	hull := spans[0]
	for _, s := range spans {
		hull = spread.Span{Lo: min(hull.Lo, s.Lo), Hi: max(hull.Hi, s.Hi)}
	}
	keys := l.keysOf(t)
	shape := make([]int32, 0, len(keys))
	for i, child := range data.Children() {
		if isAllNull(child) || countValid(child, child.Offset()+hull.Lo, child.Offset()+hull.Hi) == 0 {
			continue
		}
		key := n.AddField(keys[i])
		l.lower(n.Child(key), child, spans)
		shape = append(shape, key)
	}
	n.ShapeIDs = column.AppendRepeated(n.ShapeIDs, n.Shapes.Intern(arena.Bytes(shape)), column.Total(spans))
}

func (l *lowering) unions(n *spread.Node, t arrow.UnionType, data arrow.ArrayData, spans []spread.Span) {
	type member struct {
		key, shape int32
		spans      []spread.Span
	}
	members := make([]member, len(data.Children()))
	codes, children, keys := buffer[int8](data, 1), t.ChildIDs(), l.keysOf(t)
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			m, at := &members[children[codes[i]]], i
			if m.spans == nil {
				m.key = n.AddField(keys[children[codes[i]]])
				m.shape = n.Shapes.Intern(arena.Bytes([]int32{m.key}))
			}
			if t.Mode() == arrow.DenseMode {
				at = int(buffer[int32](data, 2)[i])
			}
			m.spans = extend(m.spans, 0, spread.Span{Lo: at, Hi: at + 1})
			n.ShapeIDs = append(n.ShapeIDs, m.shape)
		}
	}
	for i, m := range members {
		if m.spans != nil {
			l.lower(n.Child(m.key), data.Children()[i], m.spans)
		}
	}
}

func (l *lowering) lists(n *spread.Node, data arrow.ArrayData, spans []spread.Span) {
	elements, floor := listSpans(data), len(l.spans)
	if n.Offsets = column.Room(n.Offsets, column.Total(spans)+1); len(n.Offsets) == 0 {
		n.Offsets = append(n.Offsets, 0)
	}
	end := n.Elements().Len
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			list := elements(i)
			l.spans, end = extend(l.spans, floor, list), end+list.Hi-list.Lo
			n.Offsets = append(n.Offsets, int32(end))
		}
	}
	l.lower(n.Elem, data.Children()[0], l.spans[floor:])
}

// maps lowers maps whose keys are strings.
func (l *lowering) maps(n *spread.Node, data arrow.ArrayData, spans []spread.Span) {
	entries := data.Children()[0]
	keys, items := entries.Children()[0], entries.Children()[1]
	elements, keyAt, floor := listSpans(data), byteValues(keys), len(l.spans)
	var shape []int32
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			m := elements(i)
			m.Lo, m.Hi, shape = m.Lo+entries.Offset(), m.Hi+entries.Offset(), shape[:0]
			for e := m.Lo; e < m.Hi; e++ {
				shape = append(shape, n.RestKey(keyAt(keys.Offset()+e)))
			}
			n.ShapeIDs = append(n.ShapeIDs, n.Shapes.Intern(arena.Bytes(shape)))
			l.spans = extend(l.spans, floor, m)
		}
	}
	if n.Rest != nil {
		l.lower(n.Rest, items, l.spans[floor:])
	}
}

// wholeDictionary is the size up to which a dictionary keeps entries that a spread does not use.
const wholeDictionary = 4 << 10

// loweredDictionary spares batches that share a dictionary its lowering and merging.
type loweredDictionary struct {
	data arrow.ArrayData
	node *spread.Node
}

// dictionary returns the codes of some values of n, and the entries that they pick.
func (l *lowering) dictionary(n *spread.Node, t *arrow.DictionaryType, data arrow.ArrayData, spans []spread.Span) ([]int32, *spread.Node) {
	codes, values := appendIntegers([]int32(nil), t.IndexType.ID(), data, spans), data.Dictionary()
	if last := l.dictionaries[n]; last.data == values {
		return codes, last.node
	}
	entries := new(spread.Node)
	if values.Len() <= max(wholeDictionary, len(codes)) {
		l.lower(entries, values, []spread.Span{{Hi: values.Len()}})
		if l.dictionaries == nil {
			l.dictionaries = map[*spread.Node]loweredDictionary{}
		}
		l.dictionaries[n] = loweredDictionary{values, entries}
		return codes, entries
	}
	used := slices.Compact(slices.Sorted(slices.Values(codes)))
	var kept []spread.Span
	for _, code := range used {
		kept = extend(kept, 0, spread.Span{Lo: int(code), Hi: int(code) + 1})
	}
	for i, code := range codes {
		rank, _ := slices.BinarySearch(used, code)
		codes[i] = int32(rank)
	}
	l.lower(entries, values, kept)
	return codes, entries
}

// runs returns the run number of each of some values, and the values of those runs.
func (l *lowering) runs(data arrow.ArrayData, spans []spread.Span) (codes []int32, _ *spread.Node) {
	var kept []spread.Span
	ends, number, last := data.Children()[0], int32(-1), -1
	for _, s := range spans {
		for run, _ := arrowipc.RunsOf(ends, s.Lo, s.Hi); s.Lo < s.Hi; run++ {
			if run != last {
				kept, number, last = extend(kept, 0, spread.Span{Lo: run, Hi: run + 1}), number+1, run
			}
			count := min(arrowipc.RunEnd(ends, run), s.Hi) - s.Lo
			codes, s.Lo = column.AppendRepeated(codes, number, count), s.Lo+count
		}
	}
	values := new(spread.Node)
	l.lower(values, data.Children()[1], kept)
	return codes, values
}
