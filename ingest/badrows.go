package ingest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/flightd/flightd/fault"
)

// badRowBytes is how much a job gathers of its bad rows before it waits to save them.
const badRowBytes = 1 << 20

// badRow is a line of the bad rows' file.
type badRow struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Cause string `json:"cause"`
	Row   string `json:"row"`
	Bytes []byte `json:"row_base64,omitempty"` // where Row cannot be exact
}

// badRows are those of one job that are not yet saved.
type badRows struct {
	lines bytes.Buffer
	count int64
}

// reject deals with the bad row p.text[start:end]: it is saved, or it fails the load.
func (t *turn) reject(p *piece, start, end int, cause string) error {
	if t.pipeline.saved == nil {
		return p.errorAt(start, "%s; --bad-rows FILE saves such rows and loads the rest", cause)
	}
	text := bytes.TrimRight(p.text[start:end], "\r\n")
	row := badRow{File: p.file.name, Line: p.lineAt(start), Cause: cause, Row: string(text)}
	if !utf8.Valid(text) {
		row.Bytes = text
	}
	encoder := json.NewEncoder(&t.bad.lines)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(row); err != nil {
		return err
	}
	if t.bad.count++; t.bad.lines.Len() < badRowBytes {
		return nil
	}
	if err := t.wait(); err != nil {
		return err
	}
	return t.saveBadRows()
}

func (t *turn) saveBadRows() error {
	if t.bad.count == 0 {
		return nil
	}
	t.pipeline.badRows += t.bad.count
	t.bad.count = 0
	if _, err := t.bad.lines.WriteTo(t.pipeline.saved); err != nil {
		return fmt.Errorf("saving the bad rows: %w", err)
	}
	return nil
}

func lineError(file string, line int, format string, args ...any) error {
	return fault.Invalid.Errorf("%s, line %d: %s", file, line, fmt.Sprintf(format, args...))
}
