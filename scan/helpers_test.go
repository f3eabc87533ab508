package scan

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
	"github.com/flightd/flightd/spread"
)

// dataset is some files in memory.
type dataset struct {
	summary spread.Summary
	parts   []Part
}

// add appends a file of some spreads.
func (d *dataset) add(t testing.TB, spreads ...*spread.Sealed) *dataset {
	t.Helper()
	var file bytes.Buffer
	w, first := spread.NewFileWriter(&file), d.summary.Rows()
	for _, s := range spreads {
		d.summary.Merge(s.Summary)
		must(t, w.Append(s))
	}
	index, _, err := w.Finish()
	must(t, err)
	d.parts = append(d.parts, Part{File: ioplan.FromBytes("memory", file.Bytes()), Index: index, FirstRow: first})
	return d
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sealJSON(t testing.TB, rows ...string) *spread.Sealed {
	t.Helper()
	s := shred.New()
	for _, row := range rows {
		_, err := s.Row([]byte(row), 0)
		must(t, err)
	}
	return new(spread.Encoder).Seal(s.Root(), spread.Origin{})
}

// jsonDataset holds rows that are parted by newlines.
func jsonDataset(t testing.TB, rows string) *dataset {
	t.Helper()
	return new(dataset).add(t, sealJSON(t, strings.Split(rows, "\n")...))
}

// result is what a scan gave. Each row is a JSON object.
type result struct {
	schema *arrow.Schema
	rows   []string
	nulled map[string]int64
	stats  Stats
}

func (d *dataset) read(t testing.TB, req query.Request) (result, error) {
	t.Helper()
	p, err := Compile(req, &d.summary)
	if err != nil {
		return result{}, err
	}
	return d.run(t, p)
}

func (d *dataset) run(t testing.TB, p *Plan) (result, error) {
	t.Helper()
	r := p.Read(t.Context(), d.parts)
	defer r.Release()
	got := result{schema: r.Schema(), nulled: map[string]int64{}}
	for r.Next() {
		batch := r.RecordBatch()
		must(t, arrowipc.Validate(batch))
		for name, count := range r.Nulled() {
			got.nulled[name] += count
		}
		for i := range int(batch.NumRows()) {
			got.rows = append(got.rows, rowText(batch, i, p.lines != noLines))
		}
	}
	got.stats = r.Stats()
	return got, r.Err()
}

func rowText(batch arrow.RecordBatch, i int, lines bool) string {
	if lines {
		return strings.Clone(strings.TrimSuffix(batch.Column(0).ValueStr(i), "\n"))
	}
	var text []byte
	for c, values := range batch.Columns() {
		text = record.AppendJSON(appendLabel(text, batch.ColumnName(c)), values, i, record.Options{})
	}
	return string(enclose(text, 0))
}
