package column

import (
	"sort"

	"github.com/flightd/flightd/internal/arena"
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
	e.entries.Reset()
	codes := arena.Make[int32](memory, count)
	var previous []byte
	var code int32
	for i := range codes {
		if value := t.Entry(i); i == 0 || string(value) != string(previous) {
			code, previous = e.entries.Intern(value), value
		}
		codes[i] = code
		if i == dictionaryTrial && e.entries.Entries() > i-i/256 && t.Size() < longString*count {
			return t
		}
	}
	if e.entries.Size() >= t.Size()-t.Size()/8 {
		return t
	}
	return &Text{Offsets: arena.Clone(memory, e.entries.Offsets), Data: arena.Clone(memory, e.entries.Data), Codes: codes}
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
