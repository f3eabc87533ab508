package main

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
)

// cat is one run of the command: its flags, and what it has read so far.
type cat struct {
	request  query.Request
	format   string
	output   string
	exactCSV bool
	maxWidth int
	explain  bool

	out     *bufio.Writer
	encoder encoder
	schema  *arrow.Schema // the encoder's
	nulled  map[string]int64
	stats   scan.Stats
}

func catCommand(l *location) *cobra.Command {
	c := &cat{nulled: map[string]int64{}}
	cmd := &cobra.Command{
		Use:   "cat DATASET",
		Short: "Print rows as JSON lines, a table, CSV, Arrow or Parquet",
		Long:  "Print a dataset's rows: with no options, as the JSON lines that went in.",
		Example: `  flightd cat events --limit 5
  flightd cat events --select id,user.name --where "status = 500" --format table
  flightd cat events --unnest "items AS item" --select "id, item.*" -o items.csv
  flightd cat events --type at=timestamp[ms,tz=UTC] -o events.parquet
  flightd cat events --schema "id: int64, status: int32" --on-mismatch null`,
		Args:    arguments(1, 1),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return c.chooseFormat(cmd) },
	}
	f := cmd.Flags()
	choiceFlag(cmd, &c.format, "format", "by default as the extension of -o says, else json", formatNames...)
	f.StringVarP(&c.output, "output", "o", "", "write to this `file`, which is replaced only if all goes well")
	shapeFlags(cmd, &c.request)
	rowFlags(cmd, &c.request)
	f.BoolVar(&c.exactCSV, "exact-csv", false, "leave text that a spreadsheet would run as a formula unguarded")
	f.IntVar(&c.maxWidth, "max-width", 60, "cut a table's cells to this width; 0 cuts none")
	f.BoolVar(&c.explain, "explain", false, "tell on standard error what was read and what was skipped")
	l.ioFlags(cmd)
	return l.onBackend(cmd, c.run)
}

var formatNames = []string{"json", "table", "csv", "arrow", "parquet"}

func (c *cat) extension() string { return strings.ToLower(filepath.Ext(c.output)) }

func (c *cat) chooseFormat(cmd *cobra.Command) error {
	if c.output == "-" {
		c.output = ""
	}
	if c.format == "" {
		switch extension := c.extension(); extension {
		case ".csv", ".parquet":
			c.format = extension[1:]
		case ".arrow", ".arrows", ".feather", ".ipc":
			c.format = "arrow"
		case ".gz", ".zst", ".tsv", ".psv", ".xlsx":
			return usageErrorf(cmd, "cat does not write %s files: name another extension, or give --format", extension)
		default:
			c.format = "json"
		}
	}
	switch binary := c.format == "arrow" || c.format == "parquet"; {
	case !slices.Contains(formatNames, c.format):
		return usageErrorf(cmd, "--format is %q: give one of %s", c.format, strings.Join(formatNames, ", "))
	case binary && c.output == "" && isTerminal(os.Stdout):
		return usageErrorf(cmd, "%s is not for a terminal: give -o FILE, or pipe it", c.format)
	case c.request.Infer == "spread" && (c.format == "csv" || c.format == "parquet"):
		return usageErrorf(cmd, "%s holds one schema, and --infer spread gives one for each spread: use json, table or arrow", c.format)
	}
	c.request.Lines = c.format == "json"
	return nil
}

func (c *cat) run(ctx context.Context, b backend, args []string) (err error) {
	c.request.Dataset = args[0]
	if err := c.request.Validate(); err != nil {
		return err
	}
	if c.format == "parquet" {
		if c.request, err = fitToParquet(ctx, b, c.request); err != nil {
			return err
		}
	}
	if c.output == "" {
		return c.print(ctx, b, os.Stdout)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	file, err := createOutput(c.output)
	if err != nil {
		return err
	}
	defer file.discard()
	if err = c.print(ctx, b, file.File); ctx.Err() != nil {
		return fmt.Errorf("%w: %s was not written", errInterrupted, c.output)
	} else if err != nil {
		return err
	}
	return file.keep()
}

func (c *cat) print(ctx context.Context, b backend, to *os.File) error {
	c.out = bufio.NewWriterSize(to, 64<<10)
	err := b.read(ctx, c.request, c.printEndpoint)
	if err == nil && c.encoder != nil {
		err = c.encoder.close()
	}
	// Even after a failure, so that the output does not stop in the middle of a row.
	if flushErr := c.out.Flush(); err == nil {
		err = flushErr
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.nulled)) {
		notef("%s: %s did not fit the type, and became null.", name, count(c.nulled[name], "value"))
	}
	if c.explain {
		notef("%v", c.stats)
	}
	return nil
}

func (c *cat) printEndpoint(rows endpoint) error {
	if err := c.prepareEncoder(rows.Schema()); err != nil {
		return err
	}
	for rows.Next() {
		if err := c.encoder.write(rows.RecordBatch()); err != nil {
			return err
		}
		for name, n := range rows.Nulled() {
			c.nulled[name] += n
		}
	}
	c.stats.Add(rows.Stats())
	return rows.Err()
}

// prepareEncoder starts the output anew wherever the schema changes.
func (c *cat) prepareEncoder(schema *arrow.Schema) (err error) {
	if c.encoder != nil {
		if c.schema.Equal(schema) {
			return nil
		}
		if err := c.encoder.close(); err != nil {
			return err
		}
	}
	switch c.schema = schema; c.format {
	case "json":
		c.encoder = linesEncoder{c.out}
	case "table":
		c.encoder = newTableEncoder(c.out, schema, c.request.RawTime, c.maxWidth)
	case "csv":
		c.encoder, err = newCSVEncoder(c.out, schema, c.request.RawTime, c.exactCSV)
	case "arrow":
		asFile := slices.Contains([]string{".arrow", ".feather", ".ipc"}, c.extension())
		c.encoder, err = newArrowEncoder(c.out, schema, c.request, asFile)
	case "parquet":
		c.encoder, err = newParquetEncoder(c.out, schema)
	}
	return err
}
