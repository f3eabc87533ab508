package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/spread"
)

// readJSON cuts a file of documents, or of arrays of them, into pieces.
func (l *Loader) readJSON(in *input) error {
	f, err := l.newFeed(in, spread.JSON)
	if err != nil {
		return err
	}
	if err = f.documents(); errors.Is(err, errRowSize) {
		return f.errorf("%s", jsonRowSize(f.text()))
	}
	return err
}

func jsonRowSize(row []byte) string {
	return fmt.Sprintf("the row is over %d MiB: if it wraps an array of rows, load with --rows-at %s",
		limits.RowBytes>>20, cmp.Or(wrappedArray(row), "PATH"))
}

func (f *feed) documents() error {
	for {
		first, err := f.peek()
		switch {
		case err != nil || first == endOfFile:
			return err
		case len(f.settings.rowsAt) > 0:
			err = f.rowsAt()
		case first == '[':
			err = f.arrayRows()
		default:
			return f.rows(cutDocuments)
		}
		if err != nil {
			return err
		}
	}
}

const endOfFile = -1

// peek skips white space, and returns the byte after it.
func (f *feed) peek() (int, error) {
	for {
		f.skip(skipSpace(f.text(), 0))
		if text := f.text(); len(text) >= len(utf8BOM) || f.eof && len(text) > 0 {
			return int(text[0]), nil
		} else if f.eof {
			return endOfFile, nil
		}
		size := len(f.text())
		err := f.fill(0)
		if err == nil && !f.eof && len(f.text()) == size {
			err = f.more()
		}
		if err != nil {
			return 0, err
		}
	}
}

// skipSpace also skips the byte order marks that joining files leaves between rows.
func skipSpace(text []byte, at int) int {
	for {
		at = shred.SkipSpace(text, at)
		if at == len(text) || text[at] != utf8BOM[0] || !bytes.HasPrefix(text[at:], []byte(utf8BOM)) {
			return at
		}
		at += len(utf8BOM)
	}
}

// cutDocuments is the cutter of rows with only white space between them.
func cutDocuments(text []byte, eof bool) (int, bool, error) {
	if eof {
		return len(text), true, nil
	}
	for end := len(text); ; {
		lineFeed := bytes.LastIndexByte(text[:end], '\n')
		if lineFeed < 0 {
			break
		}
		var ok bool
		if end, _, ok = rowBreak(text, lineFeed); ok {
			return lineFeed + 1, false, nil
		}
	}
	// The rows share a line, or are no objects, or there is only one.
	n := 0
	for {
		at := skipSpace(text, n)
		if at == len(text) {
			return at, false, nil
		}
		end := valueEnd(text, at)
		if text[at] != '{' { // a bad row, which is saved by the line
			if end = bytes.IndexByte(text[at:], '\n'); end >= 0 {
				end += at
			}
		}
		if end < 0 {
			return n, false, nil
		}
		n = end
	}
}

// arrayRows takes the elements of the array that starts the text.
func (f *feed) arrayRows() error {
	documents, elements := f.file, *f.file
	elements.inArray = true
	f.file = &elements
	f.skip(len("["))
	err := f.rows(cutElements)
	f.file = documents
	if cause, ok := errors.AsType[syntaxError](err); ok {
		return f.errorf("%s", cause)
	} else if err == nil {
		f.skip(len("]"))
	}
	return err
}

// syntaxError is an error of a cutter, at the end of the rows that it returns.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

// cutElements is the cutter of an array's elements. It leaves the closing bracket.
func cutElements(text []byte, eof bool) (int, bool, error) {
	n := 0
	for {
		if n = shred.SkipSpace(text, n); n == len(text) {
			break
		}
		if text[n] == ']' {
			return n, true, nil
		}
		end := valueEnd(text, n)
		if end < 0 {
			break
		}
		if end = shred.SkipSpace(text, end); end == len(text) {
			break
		}
		if text[end] == ',' {
			end++
		} else if text[end] != ']' {
			return end, true, syntaxError("expected , or ] after an element of the array")
		}
		n = end
	}
	if eof {
		return len(text), true, syntaxError("the file ends before the array's closing ]")
	}
	return n, false, nil
}

// readJSON shreds the rows of a piece.
func (w *workspace) readJSON(p *piece, t *turn) error {
	text, added := p.text, p.file.added.size()
	w.shredder.SetExtra(p.file.added.names, p.file.added.values)
	for at := skipSpace(text, 0); at < len(text); {
		if w.shredder.Root().Len*added > spread.FullWeight {
			if err := w.spill(t); err != nil {
				return err
			}
		}
		end, err := w.shredder.Row(text, at)
		if err == nil && end-at > limits.RowBytes {
			return p.errorAt(at, "%s", jsonRowSize(text[at:end]))
		}
		if err != nil {
			if end, err = t.rejectJSON(p, at, err); err != nil {
				return err
			}
		}
		next := skipSpace(text, end)
		if next < len(text) && text[next] == ',' && p.file.inArray {
			next = skipSpace(text, next+1)
		}
		if next == len(text) && w.shredder.Root().Len == 1 && !p.file.inArray {
			t.findings.wrapped = wrappedArray(text[at:end])
		}
		at = next
		w.foresee(w.shredder.Root(), p.start+at)
	}
	return nil
}

// rejectJSON deals with the bad row at p.text[at], and returns its end.
func (t *turn) rejectJSON(p *piece, at int, err error) (end int, _ error) {
	cause := err.Error()
	if e, ok := errors.AsType[*shred.Error](err); ok {
		cause = e.Cause
	}
	if bytes.IndexByte(p.text[at:min(at+2, len(p.text))], 0) >= 0 {
		cause += " (for UTF-16 without a byte order mark, give --encoding utf-16le or utf-16be)"
	}
	if !p.file.inArray {
		end = badDocumentEnd(p.text, at)
	} else if end = valueEnd(p.text, at); end < 0 && !opens(p.text[at]) {
		end = len(p.text)
	} else if end < 0 { // no later row can be told from the rest of this one
		return 0, p.errorAt(at, "%s", cause)
	}
	return end, t.reject(p, at, end, cause)
}

// badDocumentEnd returns where to go on after the bad document at text[at]. Its brackets
// cannot be trusted, so it goes by the layout.
func badDocumentEnd(text []byte, at int) int {
	var brackets nesting
	end := at
	for follow := text[at] == '{'; end < len(text) && text[end] != '\n'; end++ {
		if follow && brackets.scan(text[end:end+1]) > 0 {
			if bytes.HasPrefix(bytes.TrimLeft(text[end+1:], " \t\r"), []byte("{")) {
				return end + 1 // documents share the line
			}
			follow = false
		}
	}
	// A document that is printed over many lines lasts until the next one. Any
	// other has the lines that are indented under it, or that close it.
	pretty := string(bytes.TrimRight(text[at:end], jsonSpace)) == "{"
	indent := at - len(bytes.TrimRight(text[:at], " \t"))
	for end < len(text) {
		_, next, between := rowBreak(text, end)
		if between || next == len(text) {
			break
		}
		under := next-len(bytes.TrimRight(text[:next], " \t")) > indent
		if !pretty && !under && text[next] != '}' && text[next] != ']' {
			break
		}
		line, _, _ := bytes.Cut(text[next:], []byte("\n"))
		end = next + len(line)
	}
	return end
}
