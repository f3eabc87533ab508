package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/store"
)

// load holds the flags of the command.
type load struct {
	write   store.WriteOptions
	options ingest.Options
	replace bool
	badRows string
	quiet   bool
	json    *bool
}

func loadCommand(at *location) *cobra.Command {
	l := new(load)
	cmd := &cobra.Command{
		Use:   "load DATASET FILE...",
		Short: "Append JSON, CSV, Arrow or Parquet files to a dataset",
		Long: `Append files, folders or standard input (-) to a dataset, which is created if need be.
The load is one commit: all of it is stored, or none. Input may be gzip or zstd compressed.`,
		Example: `  flightd load events events.ndjson
  flightd load logs logs/ --file-columns --bad-rows bad.ndjson
  flightd load places places.geojson --rows-at features --replace
  flightd load sales sales.csv --decimal , --date-format dmy --null n/a
  zcat events.json.gz | flightd load events - --store grpc://127.0.0.1:8815`,
		Args: arguments(2, math.MaxInt),
	}
	f, o := cmd.Flags(), &l.options
	choiceFlag(cmd, &o.Format, "format", "by default as each file's extension says", "json", "csv", "tsv", "psv", "arrow", "parquet")
	f.BoolVar(&l.replace, "replace", false, "replace the dataset's rows; restore can bring the old ones back")
	f.BoolVar(&l.write.AllowEmpty, "allow-empty", false, "let --replace leave no rows")
	f.StringVar(&l.write.ID, "id", "", "name this load, so that repeating it stores nothing more")
	f.StringVar(&l.badRows, "bad-rows", "", "load the good rows, and save the others with line and cause in this `file`")
	f.BoolVar(&o.FileColumns, "file-columns", false, "add the columns filename, and dir0, dir1... for its folders")
	f.StringVar(&o.Encoding, "encoding", "", "of text that is not UTF-8 and has no byte order mark, such as latin1")
	f.StringVar(&o.RowsAt, "rows-at", "", "JSON: the `path` of an array whose elements are the rows")
	f.StringVar(&o.Delimiter, "delimiter", "", "CSV: the `character` between cells, or tab (default: detected)")
	f.StringVar(&o.Quote, "quote", "", "CSV: the `character` around cells, or none (default: \")")
	f.StringVar(&o.Escape, "escape", "", "CSV: the `character` that makes the next one literal in a quoted cell")
	f.StringVar(&o.Comment, "comment", "", "CSV: leave out the lines that start with this `text`")
	f.Var(optionalInt(&o.SkipLines), "skip-lines", "CSV: how many lines stand above the header (default: detected)")
	f.BoolVar(&o.Trim, "trim", false, "CSV: drop spaces and tabs around cells")
	f.StringArrayVar(&o.Null, "null", nil, "CSV: a `word` that stands for null; may be repeated")
	f.BoolVar(&o.NoHeader, "no-header", false, "CSV: there is no header; each row is one array, named columns")
	f.BoolVar(&o.AllText, "all-text", false, "CSV: every cell is a string, and a missing one empty")
	f.BoolVar(&o.KeepExtra, "keep-extra", false, "CSV: keep cells beyond the header's, as column_N")
	f.BoolVar(&o.KeepBlank, "keep-blank", false, "CSV: load a line of nothing but delimiters as a row of nulls")
	f.StringVar(&o.Decimal, "decimal", "", "CSV: the decimal `mark`, . or ,")
	f.StringVar(&o.DateFormat, "date-format", "", "CSV: dmy, mdy, ymd, or a `pattern` such as %d/%m/%Y")
	f.BoolVarP(&l.quiet, "quiet", "q", false, "show neither progress nor a summary")
	l.json = jsonFlag(cmd)
	ownVariableOnly(cmd, "format", "replace", "allow-empty", "id")
	return at.onBackend(cmd, l.run)
}

func (l *load) run(ctx context.Context, b backend, args []string) error {
	dataset, paths, started := args[0], args[1:], time.Now()
	// "flightd load *.json" would take the first file for the name, and leave out its rows.
	if info, err := os.Stat(dataset); err == nil && info.Mode().IsRegular() && ingest.HasFormat(dataset) {
		if _, err := b.History(ctx, dataset); errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid) {
			return fmt.Errorf("%s is a file, but the dataset's name comes first: flightd load DATASET FILE", dataset)
		} else if err != nil {
			return err
		}
	}
	if l.replace {
		l.write.Mode = store.Replace
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	rejects, err := l.createRejects(paths)
	if err != nil {
		return err
	}
	if rejects != nil {
		defer rejects.discard()
	}
	u, err := b.beginLoad(ctx, dataset, l.write, l.options)
	if err != nil {
		return err
	}
	defer u.Close()

	hideProgress := func() {}
	// Rows typed at the terminal must not be drawn over.
	if !l.quiet && isTerminal(os.Stderr) && (!slices.Contains(paths, "-") || !isTerminal(os.Stdin)) {
		hideProgress = showProgress(dataset, u.Progress)
	}
	var result store.WriteResult
	var report ingest.Report
	if err = send(ctx, u, paths); err == nil {
		if result, report, err = u.Commit(); err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w while committing: 'flightd history %s' shows whether the load was stored", errInterrupted, dataset)
		}
	}
	if hideProgress(); err != nil {
		return err
	}
	// A repeated load read nothing that counts, so the first one's bad rows stay.
	if rejects != nil && !result.Duplicate {
		if err := rejects.keep(); err != nil {
			return fmt.Errorf("the good rows are stored, as version %d, but the bad ones were not saved: %w", result.Version, err)
		}
	}
	return l.summarize(dataset, result, report, time.Since(started))
}

// createRejects opens the file of --bad-rows, if there is one.
func (l *load) createRejects(paths []string) (*output, error) {
	if l.badRows == "" {
		return nil, nil
	}
	if existing, err := os.Stat(l.badRows); err == nil {
		files, _, _ := ingest.Find(paths, l.options) // the load itself reports what it cannot find
		for _, file := range files {
			input, err := os.Stat(file.Path)
			if file.Path == "-" {
				input, err = os.Stdin.Stat()
			}
			if err == nil && input.Mode().IsRegular() && os.SameFile(input, existing) {
				return nil, fmt.Errorf("--bad-rows would overwrite %s, which is being loaded: name another file", l.badRows)
			}
		}
	}
	rejects, err := createOutput(l.badRows)
	if err == nil {
		l.options.BadRows = rejects
	}
	return rejects, err
}

// send gives the files to the upload, unless the user interrupts that.
func send(ctx context.Context, u upload, paths []string) (err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	done := make(chan error, 1)
	go func() { done <- u.Paths(paths...) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(200 * time.Millisecond): // nothing can call off a read from a silent pipe
		}
	}
	// Ctrl-C also ends the program that feeds the pipe, which looks like the end of
	// the input. Stop waits for a signal that is on its way, so half a load never commits.
	if signal.Stop(signals); len(signals) > 0 || ctx.Err() != nil {
		return fmt.Errorf("%w: nothing was stored", errInterrupted)
	}
	return err
}

func (l *load) summarize(dataset string, result store.WriteResult, report ingest.Report, took time.Duration) error {
	if *l.json {
		return printJSON(struct {
			store.WriteResult
			BadRows     int64    `json:"bad_rows"`
			Files       int      `json:"files"`
			Bytes       int64    `json:"bytes"`
			StoredBytes int64    `json:"stored_bytes"`
			Notes       []string `json:"notes,omitempty"`
		}{result, report.BadRows, report.Files, report.Bytes, result.Bytes, report.Notes})
	}
	if result.Duplicate {
		notef("Nothing stored: the load %q already put %s into %s, as version %d.", l.write.ID, count(result.Rows, "row"), dataset, result.Version)
		return nil
	}
	if !l.quiet {
		notef("Loaded %s into %s, version %d: %s read, %s stored, in %.2f s.",
			count(result.Rows, "row"), dataset, result.Version, byteSize(report.Bytes), byteSize(result.Bytes), took.Seconds())
	}
	if report.BadRows > 0 {
		notef("Left out %s: see %s.", count(report.BadRows, "bad row"), l.badRows)
	}
	for _, note := range report.Notes {
		notef("Note: %s", note)
	}
	return nil
}
