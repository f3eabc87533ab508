package arrowipc

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/apache/arrow-go/v18/arrow/extensions" // registers arrow.json and its kin

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// DecodeSchema reads a serialized schema, as [EncodeSchema] and pyarrow's Schema.serialize write it.
//
// A registered extension type is returned as such. Any other keeps its storage type,
// with its name and metadata in the field's metadata, so that it is written back unchanged.
func DecodeSchema(b []byte) (*arrow.Schema, error) {
	if len(b) >= 4 && le.Uint32(b) == continuation {
		b = b[4:]
	}
	if len(b) < 4 || int64(le.Uint32(b)) > int64(len(b)-4) {
		return nil, malformed("this is no serialized schema, or it is cut short")
	}
	var d Decoder
	_, err := d.Decode(b[4:4+le.Uint32(b)], nil)
	return d.Schema(), err
}

// column is a field as batches lay it out.
type column struct {
	name     string
	dataType arrow.DataType
	children []column
	values   *dictionary // set if the column is dictionary-encoded
}

// schemaDecoder turns a Schema table into a schema and its columns.
type schemaDecoder struct {
	dictionaries map[int64]*dictionary
	fields       int
	// allowance is the bytes still to be spent on names and fields. Tables may point
	// to the same child or string many times, so a header's size alone bounds nothing.
	allowance int
}

func (d *Decoder) setSchema(t table) error {
	if t.int(schemaEndianness, 2, 0) != 0 {
		return fault.Unsupported.Errorf("this Arrow data is big-endian: rewrite it on a little-endian machine, as with pyarrow")
	}
	s := schemaDecoder{dictionaries: map[int64]*dictionary{}, allowance: 1<<16 + 16*len(t.bytes)}
	fields, columns := s.children(t, schemaFields, 0)
	metadata := arrow.NewMetadata(s.metadata(t, schemaMetadata))
	if t.err != nil {
		return t.err
	}
	d.schema, d.columns = arrow.NewSchema(fields, &metadata), columns
	d.dictionaries, d.dictionaryBytes = s.dictionaries, 0
	return nil
}

func (s *schemaDecoder) spend(t table, bytes int) bool {
	if s.allowance -= bytes; s.allowance < 0 {
		t.fail("the schema describes far more than its %d bytes can hold", len(t.bytes))
	}
	return t.err == nil
}

func (s *schemaDecoder) text(t table, slot int) string {
	if b := t.vector(slot, 1); s.spend(t, 16+len(b)) {
		return string(b)
	}
	return ""
}

func (s *schemaDecoder) metadata(t table, slot int) (keys, values []string) {
	for entry := range t.tables(slot) {
		keys, values = append(keys, s.text(entry, 0)), append(values, s.text(entry, 1))
	}
	return keys, values
}

func (s *schemaDecoder) children(t table, slot, depth int) (fields []arrow.Field, columns []column) {
	for child := range t.tables(slot) {
		switch s.fields++; {
		case depth > limits.Nesting:
			t.err = fault.Invalid.Errorf("the Arrow schema nests deeper than %d levels", limits.Nesting)
		case s.fields > limits.ArrowFields:
			t.err = fault.Invalid.Errorf("the Arrow schema has more than %d fields", limits.ArrowFields)
		case s.spend(t, 128):
			f, c := s.field(child, depth)
			fields, columns = append(fields, f), append(columns, c)
		}
	}
	return fields, columns
}

func (s *schemaDecoder) field(t table, depth int) (arrow.Field, column) {
	name := s.text(t, fieldName)
	if !utf8.ValidString(name) {
		t.fail("the field name %q is not UTF-8", name)
	}
	fields, children := s.children(t, fieldChildren, depth+1)
	keys, values := s.metadata(t, fieldMetadata)
	if t.err != nil {
		return arrow.Field{}, column{}
	}
	dt := s.dataType(t.int(fieldTypeTag, 1, 0), t.table(fieldType), fields)
	if dt == nil || len(fieldsOf(dt)) != len(fields) {
		t.fail("field %q has an unknown type, or wrong parameters or children for its type", name)
		return arrow.Field{}, column{}
	}
	if m, ok := dt.(*arrow.MapType); ok { // it gives its key and value the usual names
		children[0].dataType = m.Elem()
	}
	c := column{name: name, dataType: dt, children: children}
	if encoding := t.table(fieldDictionary); encoding.present() {
		c = s.dictionaryColumn(encoding, c)
	}
	if extension := registeredExtension(c.dataType, keys, values); extension != nil {
		c.dataType = extension
		for _, key := range []string{extensionNameKey, extensionMetadataKey} {
			if i := slices.Index(keys, key); i >= 0 {
				keys, values = slices.Delete(keys, i, i+1), slices.Delete(values, i, i+1)
			}
		}
	}
	return arrow.Field{Name: name, Type: c.dataType, Nullable: t.bool(fieldNullable), Metadata: arrow.NewMetadata(keys, values)}, c
}

func (s *schemaDecoder) dictionaryColumn(encoding table, values column) column {
	index := arrow.PrimitiveTypes.Int32
	if t := encoding.table(encodingIndexType); t.present() {
		index = intType(t)
	}
	id := encoding.int(encodingID, 8, 0)
	if s.dictionaries[id] == nil {
		s.dictionaries[id] = &dictionary{column: values}
	}
	if index == nil || !arrow.TypeEqual(s.dictionaries[id].column.dataType, values.dataType) {
		encoding.fail("field %q has a bad index type, or shares its dictionary with a field of another type", values.name)
		return values
	}
	dt := &arrow.DictionaryType{IndexType: index, ValueType: values.dataType, Ordered: encoding.bool(encodingOrdered)}
	return column{name: values.name, dataType: dt, values: s.dictionaries[id]}
}

// registeredExtension returns the extension type that a field's metadata names, provided
// that arrow-go knows it and would write it back as it came.
func registeredExtension(storage arrow.DataType, keys, values []string) arrow.DataType {
	i := slices.Index(keys, extensionNameKey)
	if i < 0 {
		return nil
	}
	known := arrow.GetExtensionType(values[i])
	if known == nil {
		return nil
	}
	var serialized string
	if j := slices.Index(keys, extensionMetadataKey); j >= 0 {
		serialized = values[j]
	}
	dt, err := known.Deserialize(storage, serialized)
	if err != nil || dt.ExtensionName() != values[i] || dt.Serialize() != serialized || !arrow.TypeEqual(dt.StorageType(), storage) {
		return nil
	}
	return dt
}
