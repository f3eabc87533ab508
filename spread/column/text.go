package column

import "github.com/flightd/flightd/internal/kernel"

// Text is a column of byte strings in Arrow's layout. The zero value is empty.
//
// It holds entries, end to end. Without Codes each entry is one value. With
// Codes the entries are a dictionary, and each code picks one.
type Text struct {
	Offsets []int32 // entry i is Data[Offsets[i]:Offsets[i+1]]; the first need not be 0
	Data    []byte
	Codes   []int32
}

// Entries returns the number of entries.
func (t *Text) Entries() int { return max(len(t.Offsets)-1, 0) }

// Entry returns entry i, uncopied.
func (t *Text) Entry(i int) []byte { return t.Data[t.Offsets[i]:t.Offsets[i+1]] }

// Len returns the number of values.
func (t *Text) Len() int {
	if t.Codes != nil {
		return len(t.Codes)
	}
	return t.Entries()
}

// At returns value i, uncopied.
func (t *Text) At(i int) []byte {
	if t.Codes != nil {
		i = int(t.Codes[i])
	}
	return t.Entry(i)
}

// Append adds an entry.
func (t *Text) Append(value []byte) {
	at := len(t.Data)
	t.Data = Room(t.Data, len(value))[:at+len(value)]
	kernel.Move(t.Data[at:], value)
	t.End()
}

// AppendEntries adds all entries of another text.
func (t *Text) AppendEntries(other *Text) {
	if other.Entries() > 0 {
		AppendPacked(t, other.Offsets, other.Data)
	}
}

// AppendPacked adds to t the one or more entries that lie between offsets in data.
func AppendPacked[T int32 | int64](t *Text, offsets []T, data []byte) {
	shift, data := T(len(t.Data))-offsets[0], data[offsets[0]:offsets[len(offsets)-1]]
	t.Data = kernel.Append(Room(t.Data, len(data)), data)
	for _, end := range offsets[1:] {
		t.Offsets = AppendOffset(t.Offsets, int(end+shift))
	}
}

// End adds the entry that was written straight to the end of Data.
func (t *Text) End() {
	t.Offsets = AppendOffset(t.Offsets, len(t.Data))
}

// AppendOffset appends an end to offsets, which start at 0.
func AppendOffset(offsets []int32, end int) []int32 {
	if uint(len(offsets)-1) >= uint(cap(offsets)-1) { // empty or full
		offsets = growOffsets(offsets)
	}
	return append(offsets, int32(end))
}

//go:noinline
func growOffsets(offsets []int32) []int32 {
	if offsets = Room(offsets, 2); len(offsets) == 0 {
		return append(offsets, 0)
	}
	return offsets
}

// Pop removes the last entry.
func (t *Text) Pop() {
	t.Offsets = t.Offsets[:len(t.Offsets)-1]
	t.Data = t.Data[:t.Offsets[len(t.Offsets)-1]]
}

// Reset empties t and keeps its memory.
func (t *Text) Reset() { *t = Text{Offsets: t.Offsets[:0], Data: t.Data[:0]} }

// Size returns the bytes of all entries.
func (t *Text) Size() int {
	if len(t.Offsets) == 0 {
		return 0
	}
	return int(t.Offsets[len(t.Offsets)-1] - t.Offsets[0])
}

// Weight estimates the bytes of all values.
func (t *Text) Weight() int { return t.Size() * t.Len() / max(t.Entries(), 1) }

// slice returns entries lo to hi, uncopied.
func (t *Text) slice(lo, hi int) Text { return Text{Offsets: t.Offsets[lo : hi+1], Data: t.Data} }

// Strings returns the entries, uncopied.
func (t *Text) Strings() kernel.Strings { return kernel.Strings{Bounds: t.Offsets, Data: t.Data} }
