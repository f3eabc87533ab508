package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
)

// rowGroupBytes is how much Arrow data goes into a row group, which is held in memory until it ends.
const rowGroupBytes = 64 << 20

type parquetEncoder struct {
	writer *pqarrow.FileWriter
	held   uint64
}

func newParquetEncoder(out io.Writer, schema *arrow.Schema) (encoder, error) {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd))
	arrowProperties := pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema())
	for _, f := range schema.Fields() {
		if _, err := pqarrow.ToParquet(arrow.NewSchema([]arrow.Field{f}, nil), properties, arrowProperties); err != nil {
			return nil, fmt.Errorf("the column %q, of type %.200s, cannot be written as Parquet: give it another with --type, leave it out with --select, or use --format arrow",
				f.Name, query.FormatType(f.Type))
		}
	}
	writer, err := pqarrow.NewFileWriter(schema, out, properties, arrowProperties)
	return &parquetEncoder{writer: writer}, err
}

func (e *parquetEncoder) write(batch arrow.RecordBatch) error {
	if e.held >= rowGroupBytes {
		if err := e.writer.NewBufferedRowGroupChecked(); err != nil {
			return err
		}
		e.held = 0
	}
	for _, values := range batch.Columns() {
		e.held += values.Data().SizeInBytes()
	}
	err := e.writer.WriteBuffered(batch)
	if errors.Is(err, arrow.ErrNotImplemented) {
		return fmt.Errorf("cannot write Parquet (%w): give that column another type with --type, or use --format arrow", err)
	}
	return err
}

func (e *parquetEncoder) close() error { return e.writer.Close() }

// fitToParquet changes a request so that layouts which the Parquet writer lacks,
// such as the string views that polars writes, come as plain ones with the same values.
func fitToParquet(ctx context.Context, b backend, r query.Request) (query.Request, error) {
	schema, version, err := b.describe(ctx, r)
	if err != nil {
		return r, err
	}
	r.Version = &version
	if plain := arrow.NewSchema(plainFields(schema.Fields()), new(schema.Metadata())); !plain.Equal(schema) {
		r.Schema, r.SchemaIPC = "", base64.StdEncoding.EncodeToString(arrowipc.EncodeSchema(plain))
	}
	return r, nil
}

func plainFields(fields []arrow.Field) []arrow.Field {
	for i := range fields {
		fields[i] = plainField(fields[i])
	}
	return fields
}

func plainField(f arrow.Field) arrow.Field {
	switch t := f.Type.(type) {
	case *arrow.StringViewType:
		f.Type = arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		f.Type = arrow.BinaryTypes.Binary
	case *arrow.Decimal32Type:
		f.Type = &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case *arrow.Decimal64Type:
		f.Type = &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case *arrow.RunEndEncodedType:
		f.Type, f.Nullable = t.Encoded(), true
		return plainField(f)
	case *arrow.DictionaryType:
		if !arrow.IsBaseBinary(t.ValueType.ID()) { // as pyarrow, keep only dictionaries of text and bytes
			f.Type, f.Nullable = t.ValueType, true
			return plainField(f)
		}
	case *arrow.StructType:
		f.Type = arrow.StructOf(plainFields(t.Fields())...)
	case *arrow.MapType:
		key := plainField(t.KeyField())
		key.Nullable = false
		plain := arrow.MapOfFields(key, plainField(t.ItemField()))
		f.Type, plain.KeysSorted = plain, t.KeysSorted
	case *arrow.FixedSizeListType:
		f.Type = arrow.FixedSizeListOfField(t.Len(), plainField(t.ElemField()))
	case *arrow.LargeListType:
		f.Type = arrow.LargeListOfField(plainField(t.ElemField()))
	case arrow.ListLikeType:
		f.Type = arrow.ListOfField(plainField(t.ElemField()))
	}
	return f
}
