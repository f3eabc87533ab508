package arrowipc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/limits"
)

// Decoder turns untrusted messages into validated batches. The zero value is ready.
// A schema message may come at any time, and starts a new stream.
type Decoder struct {
	// Reserve, if set, is asked before memory is allocated to decompress a message.
	Reserve func(bytes int64) error

	schema          *arrow.Schema
	columns         []column
	dictionaries    map[int64]*dictionary
	dictionaryBytes int64
	inflater        inflater
}

// dictionary is the current values of one dictionary id.
type dictionary struct {
	column column
	parts  []arrow.Array // the values and the deltas not yet joined to them
	bytes  int64
}

// Schema returns the latest schema, or nil before the first.
func (d *Decoder) Schema() *arrow.Schema { return d.schema }

// DictionaryBytes returns the size of the dictionaries that the decoder keeps.
func (d *Decoder) DictionaryBytes() int64 { return d.dictionaryBytes }

// Decode takes the next message, and returns its batch, or nil if it held a schema or a dictionary.
//
// Batches and dictionaries point into body, which must not change afterwards. Their memory
// is the collector's, so releasing a batch is optional.
func (d *Decoder) Decode(header, body []byte) (arrow.RecordBatch, error) {
	return d.DecodeLent(header, body, nil)
}

// DecodeLent is Decode for a body that lies in a loan. The batch holds that until it is
// released, and a dictionary holds it for good.
func (d *Decoder) DecodeLent(header, body []byte, loan *arena.Loan) (batch arrow.RecordBatch, err error) {
	defer func() {
		// Extension types and array.Concatenate are not ours, and refuse some input by panicking.
		if r := recover(); r != nil {
			batch, err = nil, fault.Unsupported.Errorf("cannot read this Arrow data: %v", r)
		}
	}()
	message := rootOf(header)
	version, kind, content := message.int(messageVersion, 2, 0), message.int(messageKind, 1, 0), message.table(messageHeader)
	switch {
	case message.err != nil:
		return nil, message.err
	case !content.present():
		return nil, malformed("a message has no content")
	case version != versionV4 && version != versionV5:
		return nil, fault.Unsupported.Errorf("Arrow metadata version %d is not supported: only 4 and 5 are", version+1)
	case kind == schemaMessage:
		return nil, d.setSchema(content)
	case kind != batchMessage && kind != dictionaryMessage:
		return nil, fault.Unsupported.Errorf("an Arrow message of kind %d is neither a schema, a dictionary nor a record batch", kind)
	case d.schema == nil:
		return nil, malformed("a batch comes before any schema")
	case kind == dictionaryMessage:
		return nil, d.addDictionary(content, body, loan, version)
	}
	arrays, rows, _, err := d.load(content, body, loan, version, d.columns)
	if err != nil {
		return nil, err
	}
	defer release(arrays)
	return array.NewRecordBatch(d.schema, arrays, rows), nil
}

func (d *Decoder) addDictionary(t table, body []byte, loan *arena.Loan, version int64) error {
	id, isDelta := t.int(dictionaryID, 8, 0), t.bool(dictionaryIsDelta)
	dict := d.dictionaries[id]
	if dict == nil {
		return malformed("dictionary %d is not in the schema", id)
	}
	arrays, _, bytes, err := d.load(t.table(dictionaryData), body, loan, version, []column{dict.column})
	if err != nil {
		return err
	}
	if !isDelta {
		d.dictionaryBytes -= dict.bytes
		dict.parts, dict.bytes = nil, 0
	}
	bytes += int64(len(t.bytes))
	dict.parts, dict.bytes = append(dict.parts, arrays[0]), dict.bytes+bytes
	if d.dictionaryBytes += bytes; d.dictionaryBytes > limits.ArrowMessageBytes {
		return fault.Exhausted.Errorf("the stream's dictionaries exceed %d bytes: replace them, or send plain values", limits.ArrowMessageBytes)
	}
	return nil
}

// current returns the dictionary's values. One never sent is empty, which suits a column of nulls.
func (dict *dictionary) current() (arrow.ArrayData, error) {
	switch len(dict.parts) {
	case 0:
		return emptyData(dict.column.dataType), nil
	case 1:
		return dict.parts[0].Data(), nil
	}
	joined, err := array.Concatenate(dict.parts, memory.DefaultAllocator)
	if err == nil {
		err = newValidator(true).array(joined.Data())
	}
	if err != nil {
		return nil, fault.Unsupported.Errorf("cannot add a delta to the dictionary of %q: %w", dict.column.name, err)
	}
	dict.parts = []arrow.Array{joined}
	return joined.Data(), nil
}

// EmptyBatch returns a batch of no rows.
func EmptyBatch(schema *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, schema.NumFields())
	for i := range columns {
		columns[i] = array.MakeFromData(emptyData(schema.Field(i).Type))
	}
	return array.NewRecordBatch(schema, columns, 0)
}

func emptyData(dt arrow.DataType) *array.Data {
	storage := Storage(dt)
	buffers := make([]*memory.Buffer, bufferCount(storage.ID()))
	for i := 1; i < len(buffers); i++ {
		buffers[i] = emptyBuffer(storage, i)
	}
	if dict, ok := storage.(*arrow.DictionaryType); ok {
		return array.NewDataWithDictionary(dt, 0, buffers, 0, 0, emptyData(dict.ValueType))
	}
	var children []arrow.ArrayData
	for _, f := range fieldsOf(storage) {
		children = append(children, emptyData(f.Type))
	}
	return array.NewData(dt, 0, buffers, children, 0, 0)
}

// emptyBuffer returns the i-th buffer of an array of no values, where offsets still have their first.
func emptyBuffer(storage arrow.DataType, i int) *memory.Buffer {
	if i == 1 {
		switch storage.ID() {
		case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
			return memory.NewBufferBytes(aligned(4))
		case arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LARGE_LIST:
			return memory.NewBufferBytes(aligned(8))
		}
	}
	return memory.NewBufferBytes(nil)
}
