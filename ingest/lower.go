package ingest

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// lowering moves Arrow arrays into nodes, a column at a time, in the form that
// [spread.Node] documents. What to move is given as spans of an array, which
// leave out all that lies under a null.
type lowering struct {
	wrap    bool     // each node gets values only once, so it may borrow their buffers
	unwraps []func() // give the nodes their own buffers back

	// Stacks of scratch memory. A caller's part stays valid if a callee makes one grow.
	spans []spread.Span
	tags  []spread.Kind

	fieldKeys    map[arrow.DataType][]string
	dictionaries map[*spread.Node]loweredDictionary
}

// finish lets go of the job's arrays.
func (l *lowering) finish() {
	for _, unwrap := range l.unwraps {
		unwrap()
	}
	*l = lowering{spans: l.spans[:0], tags: l.tags[:0]}
}

// lower appends to n the values of data in spans.
func (l *lowering) lower(n *spread.Node, data arrow.ArrayData, spans []spread.Span) {
	n.Type = data.DataType()
	count := column.Total(spans)
	if count == 0 || isAllNull(data) {
		n.MarkMany(spread.Null, count)
		return
	}
	spansFloor, tagsFloor := len(l.spans), len(l.tags)
	valid, tags := l.validSpans(data, spans, count)

	target := n
	if id := spread.Storage(n.Type).ID(); id == arrow.DICTIONARY || id == arrow.RUN_END_ENCODED {
		target = &spread.Node{Type: n.Type} // to be appended, which unifies dictionaries
	}
	var kinds []spread.Kind
	kind := spread.Null
	if len(valid) > 0 {
		kind, kinds = l.values(n, target, data, valid)
	}
	mark(target, count, tags, kind, kinds)
	if target != n {
		n.Append(target, 0, target.Len)
	}
	l.spans, l.tags = l.spans[:spansFloor], l.tags[:tagsFloor]
}

// validSpans returns the parts of spans that are not null, moved by the array's offset.
// If there are nulls, it also returns a tag for each value: 0 for a null and otherwise 1.
func (l *lowering) validSpans(data arrow.ArrayData, spans []spread.Span, count int) ([]spread.Span, []spread.Kind) {
	offset, bitmap, floor := data.Offset(), validity(data), len(l.spans)
	if bitmap == nil {
		if offset == 0 {
			return spans, nil
		}
		for _, s := range spans {
			l.spans = append(l.spans, spread.Span{Lo: s.Lo + offset, Hi: s.Hi + offset})
		}
		return l.spans[floor:], nil
	}
	l.tags = append(l.tags, make([]spread.Kind, count)...)
	tags, done := l.tags[len(l.tags)-count:], 0
	for _, s := range spans {
		for at, end := s.Lo+offset, s.Hi+offset; at < end; {
			size := min(end-at, 56)
			for word := bitsAt(bitmap, at) & (1<<size - 1); word != 0; {
				lo := bits.TrailingZeros64(word)
				hi := lo + bits.TrailingZeros64(^(word >> lo))
				l.spans = extend(l.spans, floor, spread.Span{Lo: at + lo, Hi: at + hi})
				for i := lo; i < hi; i++ {
					tags[done+i] = 1
				}
				word &^= 1<<hi - 1
			}
			at, done = at+size, done+size
		}
	}
	if column.Total(l.spans[floor:]) == count {
		tags = nil
	}
	return l.spans[floor:], tags
}

// bitsAt returns at least 56 bits of a bitmap, from bit i on.
func bitsAt(bitmap []byte, i int) uint64 {
	if len(bitmap)-i/8 >= 8 {
		return binary.LittleEndian.Uint64(bitmap[i/8:]) >> (i % 8)
	}
	var last [8]byte
	copy(last[:], bitmap[i/8:])
	return binary.LittleEndian.Uint64(last[:]) >> (i % 8)
}

// mark counts the values just appended to n. Those that tags does not show as
// null are all of one kind, unless kinds gives each its own.
func mark(n *spread.Node, count int, tags []spread.Kind, kind spread.Kind, kinds []spread.Kind) {
	switch {
	case kinds != nil:
		for i := range count {
			if tags != nil && tags[i] == 0 {
				n.Mark(spread.Null)
			} else {
				n.Mark(kinds[0])
				kinds = kinds[1:]
			}
		}
	case tags != nil:
		words := arena.Bytes(tags)
		for ; len(words) >= 8; words = words[8:] {
			binary.LittleEndian.PutUint64(words, binary.LittleEndian.Uint64(words)*uint64(kind))
		}
		for i := range words {
			words[i] *= byte(kind)
		}
		n.MarkEach(tags, spread.Null.Set()|kind.Set())
	default:
		n.MarkMany(kind, count)
	}
}

// values appends values, none of them null, to their columns in target, which is n
// or stands in for it. It returns their kind, or the kind of each.
func (l *lowering) values(n, target *spread.Node, data arrow.ArrayData, spans []spread.Span) (spread.Kind, []spread.Kind) {
	switch t := spread.Storage(data.DataType()).(type) {
	case *arrow.DictionaryType:
		target.Codes, target.Elem = l.dictionary(n, t, data, spans)
		return spread.Coded, nil
	case *arrow.RunEndEncodedType:
		target.Codes, target.Elem = l.runs(data, spans)
		return spread.Coded, nil
	case *arrow.StructType:
		l.structs(n, t, data, spans)
		return spread.Object, nil
	case arrow.UnionType:
		l.unions(n, t, data, spans)
		return spread.Object, nil
	case arrow.ListLikeType:
		if m, ok := t.(*arrow.MapType); ok && spread.IsString(m.KeyType()) {
			l.maps(n, data, spans)
			return spread.Object, nil
		}
		l.lists(n, data, spans)
		return spread.Array, nil
	}
	return l.scalars(n, data, spans)
}
