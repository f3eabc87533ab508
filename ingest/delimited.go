package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

const (
	headBytes = 32 << 10 // the least that is read to learn a file's layout
	headLines = 8

	codeFence = "```" // around a table that was copied from Markdown

	notUTF8 = "the text is not UTF-8: give its --encoding, such as windows-1252"
)

// layout is how the rows of one delimited file become columns.
type layout struct {
	syntax
	dialect   *cell.Dialect // nil if every cell is a string
	nullWords []string
	noHeader  bool
	names     []string
	taken     map[string]int // by name in lower case, its last suffix
	maxCells  int            // that a row may fill
}

// readDelimited learns the layout of a file from its first lines, and cuts the rest into pieces.
func (l *Loader) readDelimited(in *input, usual byte) error {
	f, err := l.newFeed(in, spread.Text)
	if err != nil {
		return err
	}
	layout, err := f.readLayout(usual)
	if err == nil && layout != nil {
		f.file.layout = layout
		if err = f.joinBlock(); err == nil {
			f.take(0) // so that a header without rows still gives its columns
			err = f.rows(layout.cut)
		}
	}
	if errors.Is(err, errRowSize) {
		return f.errorf("%s", textRowSize)
	}
	return err
}

var textRowSize = fmt.Sprintf("the row is over %d MiB: look for a quote that is never closed, or give --quote none", limits.RowBytes>>20)

// joinBlock starts a new block unless the file's rows can share a spread with those in this one.
func (f *feed) joinBlock() error {
	b, names := f.block, f.file.layout.names
	if n := len(b.pieces); n > 0 && b.origin == f.origin && slices.Equal(b.pieces[n-1].file.layout.names, names) {
		return nil
	}
	if len(b.pieces) == 0 || b.origin != f.origin || b.columns+len(names) > spread.MaxSummaryKeys {
		if err := f.nextBlock(); err != nil {
			return err
		}
	}
	f.block.columns += len(names)
	f.block.weight = max(f.block.weight, f.weight)
	return nil
}

// readLayout passes all that precedes the first row. It returns nil for a file with nothing in it.
func (f *feed) readLayout(usual byte) (*layout, error) {
	o := &f.settings
	s, err := f.skipPreamble()
	if err != nil {
		return nil, err
	}
	head, err := f.sampleHead(s, usual)
	if err != nil {
		return nil, err
	}
	if len(head.rows) == 0 {
		f.skip(len(f.text()))
		return nil, nil
	}
	if head.delimiter != usual && s.delimiter == 0 {
		f.note(f.in, "took %q as the delimiter: --delimiter sets another", head.delimiter)
	}
	f.weight = head.weight()
	l := &layout{syntax: head.syntax, nullWords: o.Null, noHeader: o.NoHeader, maxCells: limits.Columns}
	l.keepBlank = o.KeepBlank
	if !o.AllText {
		if f.origin.Dialect = o.dialect; o.Decimal == "" && head.decimalCommas() {
			f.origin.Dialect.Decimal = ","
			f.note(f.in, `took "," as the decimal mark, so 1.234 is a whole number: --decimal sets another`)
		}
		l.dialect = &f.origin.Dialect
	}
	if o.NoHeader {
		return l, nil
	}
	return l, f.readHeader(l, &head)
}

// sampleHead reads on until the sample has a row, or the file ends.
func (f *feed) sampleHead(s syntax, usual byte) (sample, error) {
	for {
		head := sniff(f.text(), f.eof, s, usual, f.settings.SkipLines == nil && !f.settings.NoHeader)
		if len(head.rows) > 0 || f.eof {
			return head, nil
		}
		if len(f.text()) >= limits.RowBytes {
			return head, errRowSize
		}
		if err := f.head(2 * len(f.text())); err != nil {
			return head, err
		}
	}
}

// skipPreamble passes Excel's sep= line, the lines of --skip-lines, and comments and blank
// lines. It returns the syntax as far as it is known, with the first rows in the text.
func (f *feed) skipPreamble() (syntax, error) {
	s := f.settings.syntax
	if err := f.readHead(); err != nil {
		return s, err
	}
	text := f.text()
	end := lineEnd(text, 0)
	if end < len(text) && text[nextLine(text, end)-1] == '\r' {
		f.file.lineEnd = '\r'
	}
	if bytes.IndexByte(text[:end], 0) >= 0 || bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return s, f.errorf("this is not UTF-8 text: give --encoding utf-16le or utf-16be if it is that, and save a workbook as CSV")
	}
	if bytes.HasPrefix(text, []byte(codeFence)) {
		s.comment = cmp.Or(s.comment, codeFence)
	}
	skip := 0
	if f.settings.SkipLines != nil {
		skip = *f.settings.SkipLines
	}
	if hint := bytes.Trim(text[:end], `"`); len(hint) == 5 && bytes.EqualFold(hint[:4], []byte("sep=")) && hint[4] != s.quote {
		s.delimiter, skip = cmp.Or(s.delimiter, hint[4]), max(skip, 1)
	}
	for ; len(f.text()) > 0; skip-- {
		if _, none := s.noRow(f.text(), 0); skip <= 0 && !none {
			break
		}
		f.skip(nextLine(f.text(), lineEnd(f.text(), 0)))
		if len(f.text()) < headBytes/2 || lineEnd(f.text(), 0) == len(f.text()) {
			if err := f.readHead(); err != nil {
				return s, err
			}
		}
	}
	return s, f.readHead()
}

// readHead reads until the text has several lines.
func (f *feed) readHead() error {
	if f.start > f.Loader.weight && !f.eof {
		if err := f.nextBlock(); err != nil {
			return err
		}
	}
	for size := headBytes; ; size *= 2 {
		if err := f.head(size); err != nil {
			return err
		}
		lines := max(bytes.Count(f.text(), []byte("\n")), bytes.Count(f.text(), []byte("\r")))
		if f.eof || lines >= headLines || lines > 1 && size > readBytes || lines > 0 && size >= limits.RowBytes {
			return nil
		}
		if size >= limits.RowBytes {
			return errRowSize
		}
	}
}

// readHeader names the columns, and passes the header and any title above it.
func (f *feed) readHeader(l *layout, head *sample) error {
	header := head.rows[0]
	if head.titled {
		f.note(f.in, "took the lines above line %d as a title: --skip-lines 0 keeps them",
			f.line+bytes.Count(f.text()[:header.start], []byte{f.file.lineEnd}))
	}
	f.skip(header.start)
	if header.flaw != "" {
		return f.errorf("in the header, %s", header.flaw)
	}
	if !utf8.Valid(f.text()[:header.end-header.start]) {
		return f.errorf("%s", notUTF8)
	}
	l.taken = map[string]int{}
	for i := range head.columns() {
		name := l.freeName(cmp.Or(strings.TrimSpace(string(head.cell(header, i))), columnName(i)), true)
		if err := f.file.added.checkAgainst(name); err != nil {
			return f.errorf("%v", err)
		}
		l.names = append(l.names, name)
	}
	if !f.settings.KeepExtra {
		l.maxCells = header.cells()
	}
	if doubt := head.headerDoubt(); doubt != "" {
		f.note(f.in, "%s", doubt)
	}
	f.skip(header.end - header.start)
	return nil
}

// columnName names column i where the header does not.
func columnName(i int) string { return "column_" + strconv.Itoa(i+1) }

// freeName returns name, with _2, _3… after it if an earlier column has it in any case.
func (l *layout) freeName(name string, claim bool) string {
	key, free := strings.ToLower(name), name
	suffix := l.taken[key]
	for l.taken[strings.ToLower(free)] > 0 {
		suffix++
		free = name + "_" + strconv.Itoa(suffix)
	}
	if claim {
		l.taken[key], l.taken[strings.ToLower(free)] = suffix, 1
	}
	return free
}
