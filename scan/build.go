package scan

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// errTooLarge means that the same rows may yet be built in smaller batches.
var errTooLarge = errors.New("more than its Arrow type can hold")

// mismatch is a value that does not convert to its target.
type mismatch struct {
	target *target
	cause  string
}

func (m *mismatch) Error() string { return m.cause }

// builder makes Arrow arrays of vectors. It keeps its first error, and builds nothing after it.
type builder struct {
	*frame
	loan    *arena.Loan
	shares  bool // whether the loan keeps the decoded rows alive
	made    []interface{ Release() }
	bytes   int // that the arrays take on the wire
	limit   int // of bytes
	lenient bool
	nulled  map[string]int64 // by column, the mismatches that lenience made null
	err     error

	zeroBytes int // the longest buffer of zeros
	lastAt    []int32
	lastValid validity // of lastAt, which the fields of a struct often share
}

// newBuilder returns a builder whose arrays may point into decoded, unless that is nil.
func (f *frame) newBuilder(limit int, decoded *arena.Loan) *builder {
	return &builder{frame: f, loan: arena.NewLoan(decoded), shares: decoded != nil, limit: limit, lenient: f.plan.lenient}
}

// release gives up the builder's hold on what it has made.
func (b *builder) release() {
	for _, made := range b.made {
		made.Release()
	}
	b.loan.Release()
}

// charge counts bytes that are about to be taken, and reports whether to go on.
func (b *builder) charge(bytes int) bool {
	const padding = 32
	if b.bytes += bytes + padding; b.bytes > b.limit && b.err == nil {
		b.err = errTooLarge
	}
	return b.err == nil
}

// allocate returns n values of the batch's memory, or nil after an error.
func allocate[T arena.Scalar](b *builder, n int) []T {
	if !b.charge(n * arena.Size[T]()) {
		return nil
	}
	return arena.Make[T](&b.loan.Arena, n)
}

// share returns decoded values as the batch's memory, uncopied if it can keep them alive; or nil after an error.
func share[T arena.Scalar](b *builder, values []T) []T {
	switch {
	case !b.charge(len(values) * arena.Size[T]()):
		return nil
	case !b.shares:
		return arena.Clone(&b.loan.Arena, values)
	}
	return values
}

func bufferOf[T arena.Scalar](b *builder, values []T) *memory.Buffer {
	buffer := b.loan.Buffer(arena.Bytes(values))
	b.made = append(b.made, buffer)
	return buffer
}

// validity is which slots of an array are not null.
type validity struct {
	bitmap *memory.Buffer // nil if all
	nulls  int
}

// validity returns the slots of v that are not missing. Its positions must not change afterwards.
func (b *builder) validity(v vector) validity {
	switch {
	case v.run || v.slots == 0:
		return validity{}
	case v.node == nil:
		return validity{b.zeros((v.slots + 7) / 8), v.slots}
	case len(b.lastAt) == len(v.at) && &b.lastAt[0] == &v.at[0]:
		return b.lastValid
	}
	b.lastAt, b.lastValid = v.at, validity{}
	if bitmap := allocate[byte](b, (v.slots+7)/8); bitmap != nil {
		if present := kernel.Presence(bitmap, v.at); present < v.slots {
			b.lastValid = validity{bufferOf(b, bitmap), v.slots - present}
		}
	}
	return b.lastValid
}

// bits returns the bitmap, or nil if all slots are valid.
func (v validity) bits() []byte {
	if v.bitmap == nil {
		return nil
	}
	return v.bitmap.Bytes()
}

func (b *builder) zeros(size int) *memory.Buffer {
	if b.needZeros(size); b.err != nil {
		return nil
	}
	return zeros(size)
}

func (b *builder) needZeros(size int) {
	if size > len(sharedZeros) {
		b.charge(size)
	} else if size > b.zeroBytes {
		b.charge(size - b.zeroBytes)
	}
	b.zeroBytes = max(b.zeroBytes, size)
}

// array assembles an array whose buffers follow its validity.
func (b *builder) array(t *target, slots int, valid validity, children []arrow.ArrayData, buffers ...*memory.Buffer) arrow.ArrayData {
	if b.err != nil {
		return nil
	}
	all := append(append(make([]*memory.Buffer, 0, 1+len(buffers)), valid.bitmap), buffers...)
	data := array.NewData(t.Type, slots, all, children, valid.nulls, 0)
	b.made = append(b.made, data)
	return data
}

// build returns the values of v as an array of t's type, or nil after an error.
func (b *builder) build(t *target, v vector) arrow.ArrayData {
	if b.err != nil {
		return nil
	}
	switch typ := t.storage.(type) {
	case *arrow.DictionaryType:
		return b.dictionary(t, v)
	case *arrow.RunEndEncodedType:
		return b.runs(t, v)
	case arrow.UnionType:
		return b.union(t, typ, v)
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return b.strings(t, v)
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return b.binaries(t, b.readAs(b.open(v), true))
	case *arrow.StructType:
		return b.structs(t, b.open(v))
	case *arrow.MapType:
		return b.maps(t, b.open(v))
	case *arrow.FixedSizeListType:
		return b.fixedLists(t, int(typ.Len()), b.open(v))
	case arrow.ListLikeType:
		return b.lists(t, b.open(v))
	case *arrow.NullType:
		v = b.open(v)
		_, strays := v.pick(b.scratch, spread.KindCount)
		b.refuse(t, v, strays...)
		return b.array(t, v.slots, validity{nulls: v.slots}, nil)
	case *arrow.FixedSizeBinaryType:
		return b.fixed(t, b.readAs(b.open(v), true))
	}
	return b.fixed(t, b.readAs(b.open(v), false))
}

// refuse takes note of slots whose values do not convert.
func (b *builder) refuse(t *target, v vector, slots ...int32) {
	switch {
	case len(slots) == 0 || b.err != nil:
	case b.lenient && t.Nullable:
		_, column := t.path()
		if b.nulled == nil {
			b.nulled = map[string]int64{}
		}
		b.nulled[column] += int64(len(slots))
	default:
		b.err = &mismatch{t, fmt.Sprintf(
			"%s does not convert to %s: ask for a type that holds it, such as string or json, or let the field be null and set on_mismatch to null (--on-mismatch null)",
			b.describe(v, int(slots[0])), query.FormatType(t.Type))}
	}
}

// describe spells a value for a message.
func (f *frame) describe(v vector, slot int) string {
	return shorten(string(f.printer(v.node).appendJSON(nil, int(v.at[slot]))))
}

// settle makes the array of a field fit its nullability, given how many of its slots lie under nulls.
func (b *builder) settle(t *target, data arrow.ArrayData, hidden int) arrow.ArrayData {
	switch {
	case t.Nullable || data == nil || data.NullN() == 0:
	case data.NullN() > hidden && t.requested && t.storage.ID() != arrow.NULL:
		b.err = &mismatch{t, "the value is null or missing, but the field is not nullable: make it nullable, or leave out such rows with where"}
	case data.NullN() == hidden && t.storage.ID() != arrow.NULL && t.storage.ID() != arrow.DICTIONARY:
		return b.array(t, data.Len(), validity{}, data.Children(), data.Buffers()[1:]...)
	}
	return data
}
