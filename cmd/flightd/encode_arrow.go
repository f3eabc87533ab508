package main

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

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
	if asFile = asFile && r.Infer != "spread"; asFile && slices.ContainsFunc(schema.Fields(), hasDictionary) {
		notef("Writing Arrow's stream format, since its file format cannot hold dictionaries that change.")
		asFile = false
	}
	if !asFile {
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
