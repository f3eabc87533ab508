package column

import (
	"slices"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
)

const maxTemplateBytes = 128

// template appends strings that differ mostly in their digits, such as timestamps,
// addresses and serial numbers. Each becomes a skeleton, in which its last digits
// are zeros, and the number that those digits spell.
func (e *Encoder) template(t *Text) bool {
	count := t.Entries()
	if count < 32 || t.Size() > maxTemplateBytes*count {
		return false
	}
	ids, numbers := e.borrow(count), e.borrow(count)
	defer e.giveBack(ids, numbers)
	e.skeletons.Reset()
	var skeleton []byte
	var id int32
	for i := range ids {
		e.text = append(e.text[:0], t.Entry(i)...)
		numbers[i] = takeDigits(e.text)
		if i == 0 || string(e.text) != string(skeleton) {
			id = e.skeletons.Intern(e.text)
			if skeleton = e.skeletons.Entry(int(id)); int(id) > 32+i/4 {
				return false
			}
		}
		ids[i] = int64(id)
	}
	e.begin(template)
	e.Out = AppendInt(AppendInt(e.Out, e.skeletons.Entries()), e.skeletons.Size())
	e.plainText(&e.skeletons.Text)
	e.ints(ids, codeTransform)
	e.ints(numbers, anyTransform)
	return true
}

// takeDigits returns the number that the last digits of s spell, and zeroes them.
func takeDigits(s []byte) int64 {
	var number int64
	taken := 0
	for i := len(s) - 1; i >= 0 && taken < kernel.StampDigits; i-- {
		if digit := s[i] - '0'; digit <= 9 {
			number += int64(digit) * Pow10[taken]
			s[i] = '0'
			taken++
		}
	}
	return number
}

func (d *Decoder) template(c *Cursor, t *Text, size int) {
	kinds, skeletonBytes := c.Int(t.Entries()), c.Int(size)
	room := skeletonBytes + kernel.Slack
	d.text = resize(d.text, 2*room)
	skeletons, places := Text{Offsets: make([]int32, kinds+1), Data: d.text[:room:room]}, d.text[room:]
	c.Require(Encoding(c.Byte()) == plain)
	d.plainText(c, &skeletons, skeletonBytes)
	wide, numbers := d.next(c, t.Entries()), d.next(c, t.Entries())
	defer d.giveBack(wide, numbers)
	ids := arena.Cast[int32](wide)[:len(wide)]
	if kernel.Narrow(ids, wide); !c.Require(kernel.Below(ids, kinds)) {
		return
	}
	for id := range kinds {
		findDigits(places[skeletons.Offsets[id]:], skeletons.Entry(id))
	}

	done := 0
	for _, piece := range d.pieces {
		kernel.Fill(t.Offsets[done:piece.Lo+1], t.Offsets[done])
		to, picks := t.slice(piece.Lo, piece.Hi), ids[piece.Lo:piece.Hi]
		if size -= kernel.Measure(to.Offsets, skeletons.Strings(), picks); !c.Require(size >= 0) {
			return
		}
		kernel.Stamp(to.Strings(), skeletons.Strings(), picks, places, numbers[piece.Lo:])
		done = piece.Hi
	}
	kernel.Fill(t.Offsets[done:], t.Offsets[done])
}

// findDigits fills places with the digit of its number that each byte of a skeleton takes.
func findDigits(places, skeleton []byte) {
	left := byte(kernel.StampDigits)
	for i, b := range slices.Backward(skeleton) {
		if places[i] = kernel.NoDigit; b-'0' <= 9 && left > 0 {
			left--
			places[i] = left
		}
	}
}
