package column

import (
	"sort"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
)

const (
	dictionaryTrial = 1024 // values seen before giving up on a dictionary
	longString      = 48   // from this mean length on, hashing is cheap beside compressing
)

// Dictionary returns t with each distinct value stored once, in the given memory, or t itself if that would save little.
func (e *Encoder) Dictionary(t *Text, memory *arena.Arena) *Text {
	count := t.Entries()
	if t.Codes != nil || count < 2 {
		return t
	}
	codes, size := arena.Make[int32](memory, count), 0
	e.firsts, e.slots = e.firsts[:0], e.slots[:0]
	var previous []byte
	var code int32
	for i := range codes {
		value := t.Entry(i)
		if i > 0 && string(value) == string(previous) {
			codes[i] = code
			continue
		}
		if 2*len(e.firsts) >= len(e.slots) {
			e.slots, e.spareSlots = e.spareSlots, e.slots
			e.slots.refill(e.spareSlots, len(e.firsts))
		}
		hash := hashOf(value)
		if at := e.slots.probe(t, hash, value); at.id != 0 {
			code = codes[at.id-1]
		} else {
			*at, code = slot{hash, int32(i + 1)}, int32(len(e.firsts))
			e.firsts, size = append(e.firsts, int32(i)), size+len(value)
			if code == dictionaryTrial && i < dictionaryTrial+dictionaryTrial/256 && t.Size() < longString*count {
				return t
			}
		}
		codes[i], previous = code, value
	}
	if size >= t.Size()-t.Size()/8 {
		return t
	}
	distinct := &Text{arena.Make[int32](memory, len(e.firsts)+1), arena.Make[byte](memory, size+kernel.Slack), codes}
	distinct.Offsets[0] = 0
	kernel.Measure(distinct.Offsets, t.Strings(), e.firsts)
	kernel.Gather(distinct.Strings(), t.Strings(), e.firsts)
	return distinct
}

// EncodeText appends a column of byte strings. loan may be nil.
func EncodeText(e *Encoder, t *Text, loan *Loan) {
	if t.Codes == nil {
		e.begin(plain)
	} else {
		e.begin(dictionary)
	}
	e.Out = AppendInt(e.Out, t.Entries())
	if e.sized(func() { EncodeCodes(e, t.Codes) }); loan != nil {
		e.borrowed(loan)
	} else {
		e.textPages(t)
	}
}

// textPages appends the entries of t, in pages that end by count or by bytes.
func (e *Encoder) textPages(t *Text) {
	e.Out = AppendInt(e.Out, t.Size())
	for lo := 0; lo < t.Entries(); {
		ends := t.Offsets[lo+1 : min(lo+pageValues, t.Entries())+1]
		count := max(1, sort.Search(len(ends), func(i int) bool { return ends[i]-t.Offsets[lo] > pageBytes }))
		page := t.slice(lo, lo+count)
		e.Out = AppendInt(AppendInt(e.Out, count), page.Size())
		e.sized(func() {
			if !e.template(&page) && !e.prefixed(&page) {
				e.plainText(&page)
			}
		})
		lo += count
	}
}

func (e *Encoder) plainText(t *Text) {
	e.begin(plain)
	e.lengths(t.Offsets)
	e.Stream(t.Data[t.Offsets[0]:t.Offsets[t.Entries()]])
}
