package arrowipc

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// checkRefused checks that decode fails with the given words, and without taking much memory.
func checkRefused(t *testing.T, words string, decode func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := decode()
	runtime.ReadMemStats(&after)
	if err == nil || fault.KindOf(err) == fault.Internal || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 32<<20 {
		t.Errorf("refusing took %d bytes", taken)
	}
}

func TestExtensionsSurvive(t *testing.T) {
	extension := func(name, metadata string, storage arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: storage, Metadata: arrow.NewMetadata(
			[]string{"note", extensionMetadataKey, extensionNameKey}, []string{"kept", metadata, name})}
	}
	encoded := EncodeSchema(arrow.NewSchema([]arrow.Field{
		extension("arrow.json", "", text),
		extension("shop.money", "EUR\xff", whole),
		extension("arrow.uuid", "", whole), // not the storage that it should have
	}, new(arrow.NewMetadata([]string{"origin"}, []string{"test"}))))
	schema := must(DecodeSchema(encoded))
	if schema.Field(0).Type.ID() != arrow.EXTENSION || schema.Field(0).Metadata.Len() != 1 {
		t.Errorf("the registered type came back as %v", schema.Field(0))
	}
	if !bytes.Equal(EncodeSchema(schema), encoded) {
		t.Errorf("the schema changed to %v", schema)
	}
}

func TestFalseFieldCount(t *testing.T) {
	encoded := EncodeSchema(arrow.NewSchema([]arrow.Field{{Name: "a", Type: whole}}, nil))
	header := SchemaHeader(encoded)
	le.PutUint32(header[rootOf(header).table(messageHeader).table(schemaFields).at:], 1<<31)
	checkRefused(t, "claims", func() error { _, err := DecodeSchema(encoded); return err })
}

func TestFieldsThatShareChildrenCannotMultiply(t *testing.T) {
	e := schemaEncoder{Builder: flatbuffers.NewBuilder(0)}
	fields, structType := e.CreateVectorOfTables(nil), e.intsTable(tagStruct)
	for range 60 {
		e.StartObject(7)
		e.PrependUOffsetTSlot(fieldChildren, fields, 0)
		e.PrependUOffsetTSlot(fieldType, structType.at, 0)
		e.PrependByteSlot(fieldTypeTag, tagStruct, 0)
		field := e.EndObject()
		fields = e.CreateVectorOfTables([]offset{field, field})
	}
	e.StartObject(3)
	e.PrependUOffsetTSlot(schemaFields, fields, 0)
	header := finishMessage(e.Builder, schemaMessage, e.EndObject(), 0)
	checkRefused(t, "far more", func() error { _, err := new(Decoder).Decode(header, nil); return err })
}

func TestNesting(t *testing.T) {
	nested := func(depth int) *arrow.Schema {
		dt := whole
		for range depth {
			dt = arrow.ListOf(dt)
		}
		return arrow.NewSchema([]arrow.Field{{Name: "deep", Type: dt}}, nil)
	}
	deepest := EmptyBatch(nested(limits.Nesting))
	if _, err := decodeAll(streamOf(Uncompressed, deepest)); err != nil {
		t.Error(err)
	}
	if _, err := DecodeSchema(EncodeSchema(nested(limits.Nesting + 1))); !errors.Is(err, fault.Invalid) {
		t.Errorf("one level more gave %v", err)
	}
}

func FuzzDecodeSchema(f *testing.F) {
	for _, batch := range samples() {
		f.Add(EncodeSchema(batch.Schema()))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		schema, err := DecodeSchema(encoded)
		if err != nil {
			return
		}
		if again := must(DecodeSchema(EncodeSchema(schema))); !bytes.Equal(EncodeSchema(again), EncodeSchema(schema)) {
			t.Fatalf("%v came back as %v", schema, again)
		}
	})
}
