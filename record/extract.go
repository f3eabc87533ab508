package record

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/internal/scalar"
)

// Row maps the names of fields to their values. Where fields share a name, here
// or in a struct, the later ones get _2, _3 and so on, so that none is lost.
type Row = map[string]any

// Extractor turns batches into rows. It is not safe for concurrent use.
type Extractor struct {
	options Options

	// The include list, bound to the latest schema.
	schema  *arrow.Schema
	columns []int
	names   []string

	allowance int64 // how many more values may be made
}

// NewExtractor returns an extractor for batches of any schemas.
func NewExtractor(o Options) *Extractor {
	return &Extractor{options: o, allowance: math.MaxInt64}
}

// Rows returns the rows of a batch. They do not refer to its memory. Each entry
// of a dictionary is decoded once, so the rows that hold it share one value.
func (e *Extractor) Rows(batch arrow.RecordBatch) []Row {
	if batch.Schema() != e.schema {
		e.bind(batch.Schema())
	}
	readers := make([]reader, len(e.columns))
	for i, column := range e.columns {
		readers[i] = e.reader(batch.Column(column))
	}
	if !e.spend(batch.NumRows()) {
		return nil
	}
	rows := make([]Row, batch.NumRows())
	for i := range rows {
		rows[i] = e.object(e.names, readers, i)
	}
	return rows
}

func (e *Extractor) bind(schema *arrow.Schema) {
	e.schema, e.columns, e.names = schema, nil, nil
	included := make(map[string]bool, len(e.options.Include))
	for _, name := range e.options.Include {
		included[name] = true
	}
	for i, name := range distinctNames(schema.Fields()) {
		if e.options.Include == nil || included[schema.Field(i).Name] {
			e.columns, e.names = append(e.columns, i), append(e.names, name)
		}
	}
}

func distinctNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	repeats := make(map[string]int, len(fields))
	for _, f := range fields {
		repeats[f.Name] = 0
	}
	for i, f := range fields {
		names[i] = f.Name
		for repeats[f.Name]++; repeats[f.Name] > 1; repeats[f.Name]++ {
			names[i] = f.Name + "_" + strconv.Itoa(repeats[f.Name])
			if _, taken := repeats[names[i]]; !taken {
				break
			}
		}
	}
	return names
}

// spend reports whether so many more values may be made.
func (e *Extractor) spend(values int64) bool {
	e.allowance = max(e.allowance, -1) - values
	return e.allowance >= 0
}

// reader returns the value of an element of the array that it was made for.
type reader func(i int) any

func (e *Extractor) reader(a arrow.Array) reader {
	switch a := a.(type) {
	case *array.Null:
		return func(int) any { return nil }
	case *array.RunEndEncoded:
		values := once(e.reader(a.Values()))
		return func(i int) any { return values(runOf(a, i)) }
	case array.Union:
		members := e.readers(a.NumFields(), a.Field)
		return func(i int) any { return members[a.ChildID(i)](memberIndex(a, i)) }
	case array.ExtensionArray:
		return extensionReader(a.ExtensionType().ExtensionName(), e.reader(a.Storage()))
	}
	read := e.validReader(a)
	if a.NullN() == 0 {
		return read
	}
	return func(i int) any {
		if a.IsNull(i) {
			return nil
		}
		return read(i)
	}
}

func (e *Extractor) readers(n int, child func(int) arrow.Array) []reader {
	readers := make([]reader, n)
	for i := range readers {
		readers[i] = e.reader(child(i))
	}
	return readers
}

// once remembers values. A dictionary may be far larger than the batch that
// uses it, so only the entries asked for are decoded.
func once(read reader) reader {
	known := map[int]any{}
	return func(i int) any {
		value, ok := known[i]
		if !ok {
			value = read(i)
			known[i] = value
		}
		return value
	}
}

func extensionReader(name string, storage reader) reader {
	return func(i int) any {
		switch value := storage(i); {
		case value == nil:
			return nil
		case name == jsonExtension:
			return json.RawMessage(value.(string))
		case name == uuidExtension:
			return string(AppendUUID(nil, value.([]byte)))
		case name == bool8Extension:
			return value.(int64) != 0
		default:
			return value
		}
	}
}

// validReader reads the elements that are not null.
func (e *Extractor) validReader(a arrow.Array) reader {
	switch class := classOf(a); {
	case class == integer, class == moment && e.options.RawTime:
		return func(i int) any { return integerAt(a, i) }
	case class == moment:
		return momentReader(a)
	case class == decimal:
		return func(i int) any { return decimalAt(a, i) }
	case class == text:
		return func(i int) any { return string(e.bytesAt(a, i)) }
	case class == blob:
		return func(i int) any { return append([]byte{}, e.bytesAt(a, i)...) }
	case class == duration, class == interval:
		return func(i int) any { return e.textAt(a, i) }
	}
	switch a := a.(type) {
	case *array.Boolean:
		return func(i int) any { return a.Value(i) }
	case *array.Uint64:
		return func(i int) any { return a.Value(i) }
	case *array.Float64:
		return func(i int) any { return a.Value(i) }
	case *array.Float32:
		return func(i int) any { return a.Value(i) }
	case *array.Float16:
		return func(i int) any { return scalar.Half(a.Value(i).Uint16()) }
	case *array.Dictionary:
		entries := once(e.reader(a.Dictionary()))
		return func(i int) any { return entries(a.GetValueIndex(i)) }
	case *array.Struct:
		names, fields := distinctNames(a.DataType().(*arrow.StructType).Fields()), e.readers(a.NumField(), a.Field)
		return func(i int) any { return e.object(names, fields, i) }
	case *array.Map:
		return e.mapReader(a)
	}
	return e.listReader(a.(array.ListLike))
}

func (e *Extractor) bytesAt(a arrow.Array, i int) []byte {
	const bytesPerValue = 16
	if b := bytesAt(a, i); e.spend(int64(len(b) / bytesPerValue)) {
		return b
	}
	return make([]byte, bytesPerValue) // never seen, since Decode fails; long enough for a UUID
}

func (e *Extractor) textAt(a arrow.Array, i int) string {
	text, _ := AppendText(nil, a, i, e.options)
	return string(text)
}

func momentReader(a arrow.Array) reader {
	switch t := a.DataType().(type) {
	case *arrow.TimestampType:
		zone := ZoneOf(t)
		return func(i int) any {
			at := scalar.InstantOf(integerAt(a, i), int64(t.Unit.Multiplier()))
			return time.Unix(at.Seconds, at.Nanos).In(zone)
		}
	case arrow.TemporalWithUnit:
		return func(i int) any { return TimeOfDay(time.Duration(integerAt(a, i)) * t.TimeUnit().Multiplier()) }
	case *arrow.Date32Type:
		return func(i int) any { return dateOf(integerAt(a, i)) }
	}
	return func(i int) any {
		days, _ := scalar.FloorDivide(integerAt(a, i), millisPerDay)
		return dateOf(days)
	}
}

func (e *Extractor) object(names []string, fields []reader, i int) map[string]any {
	if !e.spend(int64(len(names))) {
		return nil
	}
	object := make(map[string]any, len(names))
	for f, name := range names {
		object[name] = fields[f](i)
	}
	return object
}

// mapReader keys each map by the text of its keys. As in JSON, a repeated key keeps its last value.
func (e *Extractor) mapReader(a *array.Map) reader {
	keys, items := e.reader(a.Keys()), e.reader(a.Items())
	return func(i int) any {
		start, end := a.ValueOffsets(i)
		if !e.spend(end - start) {
			return nil
		}
		entries := make(map[string]any, end-start)
		for entry := int(start); entry < int(end); entry++ {
			key, ok := keys(entry).(string)
			if !ok && e.spend(0) {
				key = e.textAt(a.Keys(), entry)
			}
			entries[key] = items(entry)
		}
		return entries
	}
}

func (e *Extractor) listReader(a array.ListLike) reader {
	elements := e.reader(a.ListValues())
	return func(i int) any {
		start, end := a.ValueOffsets(i)
		if !e.spend(end - start) {
			return nil
		}
		list := make([]any, end-start)
		for j := range list {
			list[j] = elements(int(start) + j)
		}
		return list
	}
}
