package scan

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/spread"
)

// union builds a union array. A null goes to the first member.
func (b *builder) union(t *target, typ arrow.UnionType, v vector) arrow.ArrayData {
	chosen, members := b.members(t, v)
	codes := allocate[int8](b, v.slots)
	if len(members) == 0 && v.slots > 0 {
		b.err = &mismatch{t, "a union with no members holds no value"}
	}
	if b.err != nil {
		return nil
	}
	for slot, member := range chosen {
		codes[slot] = typ.TypeCodes()[member]
	}
	buffers := []*memory.Buffer{bufferOf(b, codes)}
	if typ.Mode() == arrow.DenseMode {
		offsets, slots := allocate[int32](b, v.slots), make([][]int32, len(members))
		for slot := range offsets {
			member := chosen[slot]
			offsets[slot], slots[member] = int32(len(slots[member])), append(slots[member], int32(slot))
		}
		for i := range members {
			members[i] = members[i].take(b.scratch, slots[i])
		}
		buffers = append(buffers, bufferOf(b, offsets))
	}
	children := make([]arrow.ArrayData, len(members))
	for i, member := range members {
		if children[i] = b.build(t.children[i], member); typ.Mode() == arrow.SparseMode && !t.requested {
			children[i] = b.settle(t.children[i], children[i], v.slots-countOf(chosen, int32(i)))
		}
	}
	return b.array(t, v.slots, validity{}, children, buffers...)
}

func countOf(values []int32, v int32) (count int) {
	for _, other := range values {
		if other == v {
			count++
		}
	}
	return count
}

// members returns the member that each slot goes to, and the vector of each member.
func (b *builder) members(t *target, v vector) (chosen []int32, members []vector) {
	chosen = repeated(b.scratch, v.slots, 0)
	if v = v.decoded(b.scratch); v.node != nil && v.node.Type != nil && arrow.TypeEqual(spread.Storage(v.node.Type), t.storage) {
		objects, _ := v.pick(b.scratch, spread.Object)
		members = b.fields(objects, t.fields)
		for i, member := range members {
			for slot, at := range member.at {
				if at != missing {
					chosen[slot] = int32(i)
				}
			}
		}
		return chosen, members
	}
	v = b.open(v)
	members = slices.Repeat([]vector{absent(v.slots)}, len(t.children))
	for slot, at := range v.at {
		if v.value(slot).kind == spread.Null {
			continue
		}
		i := b.memberFor(t, v, slot)
		if i < 0 {
			b.refuse(t, v, int32(slot))
			continue
		}
		if members[i].node == nil {
			members[i] = vectorOf(v.node, repeated(b.scratch, v.slots, missing))
		}
		chosen[slot], members[i].at[slot] = int32(i), at
	}
	return chosen, members
}

// memberFor returns the first member of a value's own sort that holds it; or else
// one that is JSON; or else any to which it converts; or -1.
func (b *builder) memberFor(t *target, v vector, slot int) int {
	val := v.value(slot)
	for _, suits := range []func(arrow.DataType) bool{val.suits, spread.IsJSON, func(arrow.DataType) bool { return true }} {
		for i, member := range t.children {
			if suits(member.Type) && b.converts(member, v.slice(slot, slot+1), val) {
				return i
			}
		}
	}
	return -1
}

// suits reports whether t is a type for values of v's kind.
func (v value) suits(t arrow.DataType) bool {
	f := familyOf(logical(t))
	switch v.kind {
	case spread.Bool:
		return f == booleans
	case spread.Int:
		return f == numbers && !arrow.IsFloating(t.ID())
	case spread.Decimal, spread.Float:
		return f == numbers && !arrow.IsInteger(t.ID())
	case spread.Number:
		n, _ := v.number(new(numberBuffer))
		return f == numbers && n.Fraction != arrow.IsInteger(t.ID()) && n.Fraction == arrow.IsFloating(t.ID())
	case spread.String:
		return f == texts
	case spread.Array:
		return f == lists
	case spread.Object:
		return f == objects
	}
	return f == familyOf(bare(v.Type))
}

func (b *builder) converts(t *target, v vector, val value) bool {
	if spread.IsJSON(t.Type) || val.kind == naturalKind(t, val.Node) || val.kind == spread.String && spread.IsString(t.storage) {
		return true
	}
	trial := b.newBuilder(math.MaxInt32, nil)
	defer trial.release()
	trial.lenient = false
	return trial.build(t, v) != nil
}
