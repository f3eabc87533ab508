package arrowipc

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/flightd/flightd/internal/arena"
)

// Message is an encoded batch or dictionary.
type Message struct {
	Header []byte
	// Body is a run of pieces. The large ones are the batch's own memory.
	Body      [][]byte
	BodyBytes int

	scratch arena.Arena
}

// Release lets the message's memory be reused. Calling it is optional.
func (m *Message) Release() { m.scratch.Release() }

// Encoder turns the batches of one stream into messages, to follow the one that
// [EncodeSchema] makes. The zero value does not compress.
type Encoder struct {
	Compression Compression

	sent [][]byte // by id, each dictionary as it was last sent
}

// Encode returns the messages of a batch: any dictionaries that changed, then the batch itself.
// They are valid only as long as the batch is.
func (e *Encoder) Encode(batch arrow.RecordBatch) []*Message {
	f := newFlattener()
	defer f.recycle()
	for _, c := range batch.Columns() {
		f.array(c.Data(), 0, int(batch.NumRows()))
	}
	next := 0
	messages := e.appendDictionaries(nil, f.dictionaries, &next)
	return append(messages, f.finish(int(batch.NumRows()), e.Compression, noDictionary))
}

// appendDictionaries numbers dictionaries from *next as the schema does, and appends those that changed.
func (e *Encoder) appendDictionaries(messages []*Message, dictionaries []arrow.ArrayData, next *int) []*Message {
	for _, values := range dictionaries {
		id := *next
		if *next++; id == len(e.sent) {
			e.sent = append(e.sent, nil)
		}
		f := newFlattener()
		f.array(values, 0, values.Len())
		before := len(messages)
		messages = e.appendDictionaries(messages, f.dictionaries, next)
		// A reader resolves an inner dictionary when it meets the outer, so both go again.
		if image := f.image(); len(messages) > before || !bytes.Equal(image, e.sent[id]) {
			e.sent[id] = append(e.sent[id][:0], image...)
			messages = append(messages, f.finish(values.Len(), e.Compression, id))
		} else {
			f.message.Release()
		}
		f.recycle()
	}
	return messages
}

// image returns bytes that are equal only for equal arrays. They last until f is next used.
func (f *flattener) image() []byte {
	f.spare = append(f.spare[:0], rawBytes(f.nodes)...)
	for _, b := range f.buffers {
		f.spare = append(le.AppendUint64(f.spare, uint64(len(b))), b...)
	}
	return f.spare
}

const noDictionary = -1

// finish lays the flattened arrays out as a batch, or as the dictionary of the given id.
func (f *flattener) finish(rows int, c Compression, id int) *Message {
	f.layOut(c)
	b := f.builder
	b.Reset()
	nodes, buffers := structVector(b, rawBytes(f.nodes), 16), structVector(b, rawBytes(f.places), 16)
	var variadic, compression offset
	if len(f.variadic) > 0 {
		variadic = structVector(b, arrow.GetBytes(f.variadic), 8)
	}
	if c != Uncompressed {
		b.StartObject(1)
		b.PrependByteSlot(0, byte(c-LZ4), 0)
		compression = b.EndObject()
	}
	b.StartObject(5)
	b.PrependInt64Slot(batchLength, int64(rows), 0)
	b.PrependUOffsetTSlot(batchNodes, nodes, 0)
	b.PrependUOffsetTSlot(batchBuffers, buffers, 0)
	b.PrependUOffsetTSlot(batchCompression, compression, 0)
	b.PrependUOffsetTSlot(batchVariadicCounts, variadic, 0)
	kind, content := byte(batchMessage), b.EndObject()
	if id != noDictionary {
		b.StartObject(2)
		b.PrependInt64Slot(dictionaryID, int64(id), 0)
		b.PrependUOffsetTSlot(dictionaryData, content, 0)
		kind, content = dictionaryMessage, b.EndObject()
	}
	m := f.message
	m.Header = f.copyOf(finishMessage(b, kind, content, m.BodyBytes))
	return m
}

// structVector writes a vector of 8-aligned structs in one copy.
func structVector(b *flatbuffers.Builder, raw []byte, size int) offset {
	b.Prep(8, len(raw))
	vector := b.CreateByteVector(raw)
	le.PutUint32(b.Bytes[b.Head():], uint32(len(raw)/size))
	return vector
}
