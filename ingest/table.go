package ingest

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

// tileCells is how many cells are split before they go to their columns. Their text and
// bounds stay in the nearest caches, and each column's loop runs long enough to be predicted.
const tileCells = 8 << 10

// table moves the rows of a piece into columns, a tile at a time: first it splits
// and checks some rows, then it appends one column of them after another.
type table struct {
	*layout
	root  *spread.Node
	added fileColumns
	text  []byte

	smallInts bool // a few digits are always a number, and no null word

	width  int     // of the tile's rows
	bounds []int32 // width+1 of them a row
	small  []int32 // by bound, what kernel.SmallInts made of the cell after it
	keys   []int32 // in root, of the file's columns so far
	shape  []int32

	// The next of each at or past the current row, so that a plain row is known at a glance.
	nextLF, nextCR, nextQuote int

	tags    []spread.Kind
	scratch []byte
}

// readDelimited appends the rows of a piece to w.root.
func (w *workspace) readDelimited(p *piece, turn *turn) error {
	t, text := &w.table, p.text
	t.start(p, &w.root)
	defer func() { t.text = nil }()
	valid, lastRow := utf8.Valid(text), 0
	for at := 0; at < len(text); {
		end, none := t.noRow(text, at)
		if none {
			if bytes.IndexByte(text[at:end], t.delimiter) >= 0 && (t.comment == "" || text[at] != t.comment[0]) {
				turn.findings.blankRows++
			}
			at = nextLine(text, end)
			continue
		}
		if len(t.bounds) == 0 && t.root.Len*(t.width+t.added.size()) > spread.FullWeight {
			if err := w.spill(turn); err != nil {
				return err
			}
			t.start(p, &w.root)
		}
		before := len(t.bounds)
		end, flaw := t.splitRow(at)
		switch {
		case end-at > limits.RowBytes:
			return p.errorAt(at, "%s", textRowSize)
		case flaw != "":
		case !valid && !utf8.Valid(text[at:end]):
			flaw = notUTF8
		case t.noHeader:
			t.appendArray()
		case len(t.bounds)-before != t.width+1 || t.width != len(t.names):
			flaw = t.fit(before)
		}
		if flaw != "" {
			t.bounds = t.bounds[:before]
			if err := turn.reject(p, at, end, flaw); err != nil {
				return err
			}
		}
		if len(t.bounds) >= max(tileCells, 32*t.width) {
			t.flush()
			w.foresee(t.root, p.start+at)
		}
		at, lastRow = nextLine(text, end), at
	}
	t.flush()
	if p.last && isTotal(text[lastRow:], t.delimiter) {
		turn.findings.totals = fmt.Sprintf("%s, line %d", p.file.name, p.lineAt(lastRow))
	}
	return nil
}

func isTotal(row []byte, delimiter byte) bool {
	label, _, more := bytes.Cut(row, []byte{delimiter})
	return more && string(label) == "Total"
}

func (t *table) start(p *piece, root *spread.Node) {
	t.layout, t.root, t.added, t.text = p.file.layout, root, p.file.added, p.text
	t.width, t.bounds, t.keys = len(t.names), t.bounds[:0], t.keys[:0]
	t.nextLF, t.nextCR, t.nextQuote = -1, -1, -1
	t.smallInts = t.dialect != nil && !slices.ContainsFunc(t.nullWords, func(word string) bool { return word != "" && word[0]-'0' <= 9 })
	if t.quote == 0 {
		t.nextQuote = len(t.text)
	}
	for _, name := range t.names {
		t.addColumn(name)
	}
}

func (t *table) addColumn(name string) {
	key := t.root.AddField(name)
	t.root.Child(key).Cells = t.dialect
	t.keys = append(t.keys, key)
}

// splitRow appends the bounds of the row at t.text[at].
func (t *table) splitRow(at int) (end int, flaw string) {
	if t.nextLF < at {
		t.nextLF = indexFrom(t.text, at, '\n')
	}
	if t.nextCR < at {
		t.nextCR = indexFrom(t.text, at, '\r')
	}
	if t.nextQuote < at {
		t.nextQuote = indexFrom(t.text, at, t.quote)
	}
	if end = min(t.nextLF, t.nextCR); end <= t.nextQuote && end-at < limits.Columns && t.escape == 0 {
		t.bounds = splitPlain(t.bounds, t.text, at, end, t.delimiter)
	} else {
		t.bounds, end, flaw = t.split(t.bounds, t.text, at)
	}
	return end, flaw
}

// fit gives the last row, whose bounds start at first, the width of its tile. Missing cells
// get a length of -1, and empty ones past the header's are dropped.
func (t *table) fit(first int) (flaw string) {
	row := t.bounds[first:]
	cells := len(row) - 1
	for cells > len(t.names) && len(bytes.Trim(t.text[row[cells-1]+1:row[cells]], " ")) == 0 {
		cells--
	}
	if cells > t.maxCells {
		return fmt.Sprintf("the row has %d cells and the header %d: quote any cell that holds %q, or give --keep-extra, --skip-lines or --delimiter",
			cells, t.maxCells, t.delimiter)
	}
	row = row[:cells+1]
	if width := max(cells, len(t.names)); width != t.width {
		t.bounds = t.bounds[:first]
		t.flush()
		t.width, first = width, 0
	}
	t.bounds = append(t.bounds[:first], row...)
	for ; cells < t.width; cells++ {
		t.bounds = append(t.bounds, t.bounds[len(t.bounds)-1])
	}
	return ""
}

// flush appends the tile's rows to the columns.
func (t *table) flush() {
	rows := len(t.bounds) / (t.width + 1)
	if rows == 0 {
		return
	}
	for i := len(t.keys); i < t.width; i++ {
		t.addColumn(t.freeName(columnName(i), false))
	}
	t.readSmallInts()
	for i, key := range t.keys[:t.width] {
		t.appendCells(t.root.Child(key), i, t.width+1, rows)
	}
	t.appendRows(t.keys[:t.width], rows)
}

// appendArray appends the tile's one row as an array.
func (t *table) appendArray() {
	key := t.root.AddField("columns")
	array := t.root.Child(key)
	array.Elements().Cells = t.dialect
	t.readSmallInts()
	t.appendCells(array.Elem, 0, 1, len(t.bounds)-1)
	array.AppendArray()
	t.appendRows([]int32{key}, 1)
}

// appendRows ends a tile whose cells are in the columns of keys.
func (t *table) appendRows(keys []int32, rows int) {
	t.shape = append(t.shape[:0], keys...)
	for i, name := range t.added.names {
		key, value := t.root.AddField(name), []byte(t.added.values[i])
		column := t.root.Child(key)
		column.Strings.Data = slices.Grow(column.Strings.Data, rows*len(value))
		for range rows {
			column.Strings.Append(value)
		}
		column.MarkMany(spread.String, rows)
		t.shape = append(t.shape, key)
	}
	t.root.AppendObjects(t.shape, rows)
	t.bounds = t.bounds[:0]
}
