package scan

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread"
)

var textBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, maxBatchBytes)) }}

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
	text, valid, offsets := picked.node.Text(kind), b.validity(picked), allocate[int32](b, picked.slots+1)
	if b.err != nil {
		return nil
	}
	var entries []int32
	switch lo, hi := picked.reach(); {
	case valid.nulls == picked.slots:
		return b.nullText(t, picked.slots)
	case picked.ordered && text.Codes == nil:
		kernel.SpreadOffsets(offsets, text.Offsets[lo:hi+1], valid.bits())
		return b.layOut(t, valid, offsets, share(b, text.Data[text.Offsets[lo]:text.Offsets[hi]]))
	case picked.ordered:
		entries = text.Codes[lo:hi]
	case text.Codes == nil:
		entries = picked.present(b.scratch)
	default:
		entries = lookUp(b.scratch, text.Codes, picked.present(b.scratch))
	}
	gathered := kernel.Strings{Bounds: offsets}
	if valid.nulls > 0 {
		gathered.Bounds = arena.Make[int32](b.scratch, len(entries)+1)
	}
	gathered.Bounds[0] = 0
	size := kernel.Measure(gathered.Bounds, text.Strings(), entries)
	if gathered.Data = allocate[byte](b, size+kernel.Slack); b.err != nil {
		return nil
	}
	if kernel.Gather(gathered, text.Strings(), entries); valid.nulls > 0 {
		kernel.SpreadOffsets(offsets, gathered.Bounds, valid.bits())
	}
	return b.layOut(t, valid, offsets, gathered.Data[:size])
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
