package scan

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// storedDictionary is a dictionary as it was loaded, which all batches of a spread share.
type storedDictionary struct {
	node *spread.Node
	data arrow.ArrayData // nil if it cannot be served whole
}

// dictionary builds a dictionary array. Values that were loaded as one keep its order and its unused entries.
func (b *builder) dictionary(t *target, v vector) arrow.ArrayData {
	typ := t.storage.(*arrow.DictionaryType)
	var codes vector
	values := b.storedDictionary(t, v.node)
	if values != nil {
		if codes, _ = v.pick(b.scratch, spread.Coded); codes.node != nil {
			codes = vectorOf(v.node, lookUp(b.scratch, v.node.Codes, codes.at))
		}
	} else {
		var distinct vector
		codes, distinct = b.distinct(t, v)
		if values = b.build(t.children[0], distinct); values != nil && values.NullN() > 0 && codes.node != nil {
			codes = b.dropNullEntries(codes, values)
		}
		if int64(distinct.slots) > capacity(typ.IndexType) && b.err == nil {
			b.err = errTooLarge
		}
	}
	width := typ.IndexType.(arrow.FixedWidthDataType).Bytes()
	indices := allocate[byte](b, width*v.slots)
	clear(indices)
	valid := b.validity(codes)
	if b.err != nil {
		return nil
	}
	for slot, code := range codes.at {
		put(indices[slot*width:][:width], uint64(max(code, 0)))
	}
	data := array.NewDataWithDictionary(t.Type, v.slots, []*memory.Buffer{valid.bitmap, bufferOf(b, indices)}, valid.nulls, 0, values.(*array.Data))
	b.made = append(b.made, data)
	return data
}

// capacity returns the greatest count that an integer type can index.
func capacity(t arrow.DataType) int64 {
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	if arrow.IsSignedInteger(t.ID()) {
		bits--
	}
	return 1 << min(bits, 32)
}

func (b *builder) storedDictionary(t *target, n *spread.Node) arrow.ArrayData {
	if n == nil || n.Type == nil || n.Elem == nil || !arrow.TypeEqual(spread.Storage(n.Type), t.storage) {
		return nil
	}
	if stored := b.dictionaries[t]; stored.node == n {
		return stored.data
	}
	stored := storedDictionary{node: n}
	if typ := t.storage.(*arrow.DictionaryType); int64(n.Elem.Len) <= capacity(typ.IndexType) {
		own := b.newBuilder(maxBatchBytes, nil) // never released, so its memory is the collector's
		if typ.Ordered {
			own.limit = math.MaxInt32
		}
		stored.data = own.build(t.children[0], runOf(b.scratch, n.Elem, 0, n.Elem.Len))
	}
	if b.dictionaries == nil {
		b.dictionaries = map[*target]storedDictionary{}
	}
	b.dictionaries[t] = stored
	return stored.data
}

// distinct numbers the values of v in the order first seen. It returns each slot's number, and one value for each.
func (b *builder) distinct(t *target, v vector) (codes, values vector) {
	if v = v.decoded(b.scratch); v.node == nil {
		return v, absent(0)
	}
	asText := spread.IsString(t.children[0].Type) && !spread.IsOpaque(v.node.Type)
	if asText {
		v = b.readAs(v, true)
	}
	n := v.node
	var known []int32 // by the code of a stored string, its number
	if asText && n.Strings.Codes != nil && n.Strings.Entries() <= 8*v.slots {
		known = repeated(b.scratch, n.Strings.Entries(), missing)
	}
	numbers, firsts := arena.Make[int32](b.scratch, v.slots), arena.Make[int32](b.scratch, v.slots)[:0]
	var seen column.Table
	var identity []byte
	for slot, at := range v.at {
		val := v.value(slot)
		switch {
		case val.kind == spread.Null:
			numbers[slot] = missing
			continue
		case known != nil && val.kind == spread.String && known[n.Strings.Codes[val.place]] != missing:
			numbers[slot] = known[n.Strings.Codes[val.place]]
			continue
		case asText:
			identity, _ = b.printer(n).appendText(identity[:0], int(at), t.requested)
		default:
			identity = n.AppendIdentity(identity[:0], int(at))
		}
		if numbers[slot] = seen.Intern(identity); int(numbers[slot]) == len(firsts) {
			firsts = append(firsts, at)
		}
		if known != nil && val.kind == spread.String {
			known[n.Strings.Codes[val.place]] = numbers[slot]
		}
	}
	return vectorOf(n, numbers), vectorOf(n, firsts)
}

// dropNullEntries makes null the slots whose values did not convert.
func (b *builder) dropNullEntries(codes vector, values arrow.ArrayData) vector {
	entries := array.MakeFromData(values)
	defer entries.Release()
	for slot, code := range codes.at {
		if code != missing && entries.IsNull(int(code)) {
			codes.at[slot] = missing
		}
	}
	return codes
}

// runs builds a run-end encoded array.
func (b *builder) runs(t *target, v vector) arrow.ArrayData {
	endType := t.storage.(*arrow.RunEndEncodedType).RunEnds()
	if int64(v.slots) >= capacity(endType) {
		b.err = errTooLarge
		return nil
	}
	codes, _ := b.distinct(t, v)
	var heads []int32
	for slot := range v.slots {
		if slot == 0 || codes.node != nil && codes.at[slot] != codes.at[slot-1] {
			heads = append(heads, int32(slot))
		}
	}
	width := endType.(arrow.FixedWidthDataType).Bytes()
	ends := allocate[byte](b, width*len(heads))
	if b.err != nil {
		return nil
	}
	for run, end := range append(heads, int32(v.slots))[1:] {
		put(ends[run*width:][:width], uint64(end))
	}
	return b.array(t, v.slots, validity{}, []arrow.ArrayData{
		b.array(&target{Field: arrow.Field{Type: endType}}, len(heads), validity{}, nil, bufferOf(b, ends)),
		b.build(t.children[0], v.take(b.scratch, heads)),
	})
}
