package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/query"
)

type arrowEncoder struct {
	writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

// newArrowEncoder writes an IPC stream, or the IPC file that readers expect of certain names.
func newArrowEncoder(out io.Writer, schema *arrow.Schema, r query.Request, asFile bool) (encoder, error) {
	if asFile && r.Infer != "spread" && slices.ContainsFunc(schema.Fields(), hasDictionary) {
		notef("Writing Arrow's stream format, since its file format cannot hold dictionaries that change.")
		asFile = false
	}
	if !asFile || r.Infer == "spread" {
		return arrowEncoder{arrowipc.NewWriter(out, schema, arrowipc.CompressionNamed(r.Compression))}, nil
	}
	options := []ipc.Option{ipc.WithSchema(schema)}
	switch r.Compression {
	case "lz4":
		options = append(options, ipc.WithLZ4())
	case "zstd":
		options = append(options, ipc.WithZstd())
	}
	writer, err := ipc.NewFileWriter(out, options...)
	return arrowEncoder{writer}, err
}

func hasDictionary(f arrow.Field) bool {
	switch t := f.Type.(type) {
	case arrow.ExtensionType:
		return hasDictionary(arrow.Field{Type: t.StorageType()})
	case arrow.NestedType:
		return slices.ContainsFunc(t.Fields(), hasDictionary)
	}
	return f.Type.ID() == arrow.DICTIONARY
}

func (e arrowEncoder) write(batch arrow.RecordBatch) error { return e.writer.Write(batch) }
func (e arrowEncoder) close() error                        { return e.writer.Close() }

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
	return e.writer.WriteBuffered(batch)
}

func (e *parquetEncoder) close() error { return e.writer.Close() }
