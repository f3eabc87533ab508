package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/budget"
)

// A Parquet file does not say how large its rows are once decoded. So the first
// batch is small, and each later one is sized by the one before.
const (
	firstParquetRows = 64
	mostParquetRows  = 128 << 10
)

// readParquet loads a Parquet file. One that comes as a stream goes
// to a temporary file first, as it has to be read from its end.
func (l *Loader) readParquet(in *input) error {
	content := io.NewSectionReader(in.readerAt(), 0, in.File.Size)
	if in.whole == nil {
		spool, err := os.CreateTemp("", "flightd-*.parquet")
		if err != nil {
			return spoolError(in, err)
		}
		_ = os.Remove(spool.Name())   // now, so that even SIGKILL leaves nothing behind
		defer os.Remove(spool.Name()) // Windows removes no open file
		defer spool.Close()
		size, err := io.Copy(spool, in.Reader)
		if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == spool.Name() {
			return spoolError(in, err)
		} else if err != nil {
			return in.failure(err)
		}
		content = io.NewSectionReader(spool, 0, size)
	}
	p := &parquetFile{content: content, workers: l.pipeline.workers(), weight: l.weight / 4, batchRows: firstParquetRows, release: func() {}}
	defer func() { p.release() }()
	if err := guard(p.open); err != nil {
		return in.failure(err)
	}
	if err := l.addFileBatch(in, p.schema, arrowipc.EmptyBatch(p.layout)); err != nil {
		return err
	}
	for l.pipeline.err() == nil {
		var batch arrow.RecordBatch
		if err := guard(func() (err error) { batch, err = p.next(l.pipeline.ctx); return err }); err != nil {
			return in.failure(err)
		}
		if batch == nil {
			break
		}
		if err := l.addFileBatch(in, p.schema, batch); err != nil {
			return err
		}
	}
	return nil
}

func spoolError(in *input, err error) error {
	return fault.Exhausted.Errorf("%s needs a temporary file (%w): set TMPDIR to a writable folder with room for it", in.name(), err)
}

// guard turns a panic, which is how arrow-go meets many a damaged file, into an error.
func guard(read func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
		if err != nil {
			err = fmt.Errorf("cannot read it as Parquet: %w", err)
		}
	}()
	return read()
}

// parquetFile reads batches with the columns on all cores. arrow-go can do
// that too, but in goroutines whose panics would end the process.
type parquetFile struct {
	content *io.SectionReader
	memory  boundedAllocator
	reader  *pqarrow.FileReader
	schema  *arrow.Schema // of the dataset
	layout  *arrow.Schema // of the batches
	leaves  map[int]bool
	workers int
	weight  int // that a batch should have

	nextGroup int
	columns   []*pqarrow.ColumnReader // of the current row group
	pageBytes int64                   // that they hold
	release   func()                  // returns those to the budget
	rowsLeft  int64
	batchRows int64
}

func (p *parquetFile) open() error {
	p.memory.renew(0)
	if err := checkFooter(p.content); err != nil {
		return err
	}
	properties := parquet.NewReaderProperties(&p.memory)
	properties.BufferedStreamEnabled = true // a page at a time, not a whole row group
	f, err := file.NewParquetReader(p.content, file.WithReadProps(properties))
	if err != nil {
		return err
	}
	pairs := f.MetaData().KeyValueMetadata()
	f.MetaData().FileMetaData.KeyValueMetadata = nil // arrow-go would decode the Arrow schema in them unchecked
	useBoundedCodecs(f.MetaData())
	if p.reader, err = pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{}, &p.memory); err != nil {
		return err
	}
	p.leaves = map[int]bool{}
	for i := range f.MetaData().Schema.NumColumns() {
		p.leaves[i] = true
	}
	p.schema, p.layout, err = parquetSchemas(p.reader.Manifest, f.MetaData().Schema, pairs)
	return err
}

// startGroup readies the next row group, whose pages it charges to the budget.
func (p *parquetFile) startGroup(ctx context.Context) error {
	p.release()
	group := p.reader.ParquetReader().RowGroup(p.nextGroup)
	p.rowsLeft, p.columns, p.pageBytes = group.NumRows(), make([]*pqarrow.ColumnReader, p.schema.NumFields()), 0
	for i := range len(p.leaves) {
		p.memory.renew(0)
		size, err := p.pageMemory(group, i)
		if err != nil {
			return fmt.Errorf("column %q: %w", group.MetaData().Schema.Column(i).Path(), err)
		}
		p.pageBytes += size
	}
	err := p.borrow(ctx)
	for i := 0; i < len(p.columns) && err == nil; i++ {
		p.columns[i], err = p.reader.GetFieldReader(ctx, i, p.leaves, []int{p.nextGroup})
	}
	return err
}

func (p *parquetFile) borrow(ctx context.Context) error {
	b := budget.From(ctx)
	if b == nil {
		return nil
	}
	if p.pageBytes > b.LargestInput() {
		return fault.Exhausted.Errorf("its columns' pages take %d MiB at once, and this server allows %d MiB: write smaller pages, or raise --memory",
			p.pageBytes>>20, b.LargestInput()>>20)
	}
	release, err := b.AcquireInput(ctx, p.pageBytes)
	if err == nil {
		p.release = sync.OnceFunc(release)
	}
	return err
}

// next returns the next batch, or nil after the last.
func (p *parquetFile) next(ctx context.Context) (arrow.RecordBatch, error) {
	for ; p.rowsLeft <= 0; p.nextGroup++ {
		if p.nextGroup == p.reader.ParquetReader().NumRowGroups() || p.schema.NumFields() == 0 {
			return nil, nil
		}
		if err := p.startGroup(ctx); err != nil {
			return nil, err
		}
	}
	p.memory.renew(p.pageBytes)
	rows, columns := min(p.rowsLeft, p.batchRows), make([]arrow.Array, len(p.columns))
	var group errgroup.Group
	group.SetLimit(p.workers)
	for i := range columns {
		group.Go(func() error {
			return guard(func() (err error) { columns[i], err = p.readColumn(i, rows); return err })
		})
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Unwrap(err)
	}
	batch := array.NewRecordBatch(p.layout, columns, rows)
	if err := arrowipc.Validate(batch); err != nil {
		return nil, err
	}
	weight := 1
	for i, column := range columns {
		if !hasFixedSizes(column.Data(), p.schema.Field(i).Type) {
			return nil, fmt.Errorf("column %q has lists of another size than its type's", p.schema.Field(i).Name)
		}
		weight += weigh(column.Data(), 0, column.Len())
	}
	p.rowsLeft -= rows
	p.batchRows = max(1, min(rows*int64(p.weight)/int64(weight), 16*p.batchRows, mostParquetRows))
	return batch, nil
}

func (p *parquetFile) readColumn(i int, rows int64) (arrow.Array, error) {
	column, err := p.columns[i].NextBatch(rows)
	switch {
	case err != nil:
		return nil, fmt.Errorf("column %q: %w", p.schema.Field(i).Name, err)
	case int64(column.Len()) != rows:
		return nil, fmt.Errorf("column %q has fewer rows than its row group", p.schema.Field(i).Name)
	case len(column.Chunks()) == 1:
		return column.Chunk(0), nil
	}
	return array.Concatenate(column.Chunks(), &p.memory)
}
