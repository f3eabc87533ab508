package scan

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// strings builds an array of text or of JSON.
func (b *builder) strings(t *target, v vector) arrow.ArrayData {
	asJSON := spread.IsJSON(t.Type)
	if v = v.decoded(b.scratch); v.node != nil && v.node.Type != nil && spread.IsJSON(v.node.Type) {
		asJSON = false // it is that already
	} else if v = b.open(v); !asJSON {
		v = b.readAs(v, true)
	}
	natural := spread.String
	if asJSON {
		natural = spread.KindCount
	}
	picked, strays := v.pick(b.scratch, natural)
	if strays == nil {
		return b.copyText(t, picked, spread.String)
	}
	p := b.printer(v.node)
	return b.writeText(t, v, picked, strays, func(dst []byte, slot int) ([]byte, bool) {
		if asJSON {
			return p.appendJSON(dst, int(v.at[slot])), true
		}
		return p.appendText(dst, int(v.at[slot]), t.requested)
	})
}

func (b *builder) binaries(t *target, v vector) arrow.ArrayData {
	natural := spread.String
	if v.node != nil && v.node.Kinds.Has(spread.Binary) && !isInterval(bare(v.node.Type)) {
		natural = spread.Binary
	}
	picked, strays := v.pick(b.scratch, natural)
	b.refuse(t, v, strays...)
	return b.copyText(t, picked, natural)
}

// appendText appends a value that is not null as a string has it. Exact refuses bytes that are no text.
func (p *printer) appendText(dst []byte, i int, exact bool) ([]byte, bool) {
	kind, place := p.node.Locate(i)
	if data, ok := (value{p.node, kind, place}).bytes(); ok && (kind == spread.String || exact && !isUUID(p.node.Type)) {
		return append(dst, data...), kind == spread.String || utf8.Valid(data)
	}
	start := len(dst)
	if dst = p.appendJSON(dst, i); dst[start] == '"' { // a time, or base64: nothing in it is escaped
		dst = append(dst[:start], dst[start+1:len(dst)-1]...)
	}
	return dst, true
}

// writeText builds an array from what write appends for each picked or stray slot of v.
func (b *builder) writeText(t *target, v, picked vector, strays []int32, write func([]byte, int) ([]byte, bool)) arrow.ArrayData {
	for _, slot := range strays {
		picked.at[slot] = 0
	}
	offsets, data := b.appendEach(v.slots, func(dst []byte, slot int) []byte {
		if picked.at[slot] == missing {
			return dst
		}
		longer, ok := write(dst, slot)
		if !ok {
			picked.at[slot] = missing
			b.refuse(t, v, int32(slot))
			return dst
		}
		return longer
	})
	return b.layOut(t, b.validity(picked), offsets, data)
}

// appendEach returns, in the batch's memory, what write appends for each of some slots.
func (b *builder) appendEach(slots int, write func(dst []byte, slot int) []byte) (offsets []int32, data []byte) {
	if offsets = allocate[int32](b, slots+1); b.err != nil {
		return nil, nil
	}
	offsets[0] = 0
	text := textBuffers.Get().(*[]byte)
	defer textBuffers.Put(text)
	*text = (*text)[:0]
	for slot := 0; slot < slots && len(*text) <= b.limit; slot++ {
		*text = write(*text, slot)
		offsets[slot+1] = int32(len(*text))
	}
	data = allocate[byte](b, len(*text))
	copy(data, *text)
	return offsets, data
}

// copyText builds an array of the picked values of a column of text.
func (b *builder) copyText(t *target, picked vector, kind spread.Kind) arrow.ArrayData {
	if picked.node == nil {
		return b.nullText(t, picked.slots)
	}
	offsets, text := allocate[int32](b, picked.slots+1), picked.node.Text(kind)
	if b.err != nil {
		return nil
	}
	if picked.run && text.Codes == nil {
		from := text.Offsets[picked.at[0]:][:len(offsets)]
		for i, at := range from {
			offsets[i] = at - from[0]
		}
		data := allocate[byte](b, int(offsets[picked.slots]))
		copy(data, text.Data[from[0]:])
		return b.layOut(t, validity{}, offsets, data)
	}
	starts := arena.Make[int32](b.scratch, picked.slots)
	size := measureText(offsets, starts, text, picked.at)
	data := allocate[byte](b, size+column.Slack)
	if b.err != nil {
		return nil
	}
	gatherText(data, offsets, starts, text.Data)
	return b.layOut(t, b.validity(picked), offsets, data[:size])
}

// measureText fills in where each picked value is to go and where it comes from, and returns their size.
func measureText(offsets, starts []int32, text *column.Text, picked []int32) (size int) {
	offsets[0] = 0
	offsets, starts = offsets[1:][:len(picked)], starts[:len(picked)]
	bounds, codes := text.Offsets, text.Codes
	for slot, entry := range picked {
		if entry != missing {
			if codes != nil {
				entry = codes[entry]
			}
			start := bounds[entry]
			starts[slot], size = start, size+int(bounds[entry+1]-start)
		}
		offsets[slot] = int32(size)
	}
	return size
}

// gatherText copies strings into data, which has column.Slack bytes to spare.
func gatherText(data []byte, offsets, starts []int32, from []byte) {
	var at int32
	for slot, end := range offsets[1:] {
		if end != at {
			column.Move(data[at:end], from[starts[slot]:][:end-at])
			at = end
		}
	}
}

func (b *builder) nullText(t *target, slots int) arrow.ArrayData {
	valid := b.validity(absent(slots))
	if layout, ok := t.storage.(arrow.OffsetsDataType); ok {
		return b.array(t, slots, valid, nil, b.zeros(layout.OffsetTypeTraits().BytesRequired(slots+1)), b.zeros(0))
	}
	return b.array(t, slots, valid, nil, b.zeros(slots*arrow.ViewHeaderSizeBytes))
}

// layOut assembles an array of byte strings in the layout of its type.
func (b *builder) layOut(t *target, valid validity, offsets []int32, data []byte) arrow.ArrayData {
	if b.err != nil {
		return nil
	}
	var index *memory.Buffer
	switch t.storage.ID() {
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		index = bufferOf(b, b.views(offsets, data))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		index = b.offsets(offsets, true)
	default:
		index = bufferOf(b, offsets)
	}
	return b.array(t, len(offsets)-1, valid, nil, index, bufferOf(b, data))
}

// offsets returns a buffer of offsets that are in the batch's memory, widened if large.
func (b *builder) offsets(offsets []int32, large bool) *memory.Buffer {
	if !large {
		return bufferOf(b, offsets)
	}
	wide := allocate[int64](b, len(offsets))
	for i := range wide {
		wide[i] = int64(offsets[i])
	}
	return bufferOf(b, wide)
}

func (b *builder) views(offsets []int32, data []byte) []byte {
	const size = arrow.ViewHeaderSizeBytes
	views := allocate[byte](b, size*(len(offsets)-1))
	clear(views)
	for i := range len(views) / size {
		view, text := views[size*i:][:size], data[offsets[i]:offsets[i+1]]
		binary.LittleEndian.PutUint32(view, uint32(len(text)))
		if arrow.IsViewInline(len(text)) {
			copy(view[4:], text)
		} else {
			copy(view[4:8], text)
			binary.LittleEndian.PutUint32(view[12:], uint32(offsets[i]))
		}
	}
	return views
}
