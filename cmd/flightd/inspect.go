package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/store"
)

func lsCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the datasets",
		Example: "  flightd ls\n  flightd ls --store grpc://127.0.0.1:8815 --json",
		Args:    arguments(0, 0),
	}
	asJSON := jsonFlag(cmd)
	return l.onBackend(cmd, func(ctx context.Context, b backend, _ []string) error {
		datasets, err := b.List(ctx)
		if err != nil {
			return err
		}
		switch {
		case *asJSON:
			err = printJSONList(datasets)
		case len(datasets) == 0:
			notef("There are no datasets in %s. Make one with: flightd load DATASET FILE", l.store)
		default:
			columns := []column{{title: "dataset"}, numeric("rows"), numeric("size"), numeric("version"), {title: "updated"}}
			err = printTable(datasets, columns, func(d store.Info) []string {
				if d.Error != "" {
					return []string{d.Name, "?", "?", "?", "?"}
				}
				return []string{d.Name, number(d.Rows), byteSize(d.Bytes), fmt.Sprint(d.Version), moment(d.Updated)}
			})
		}
		for _, d := range datasets {
			if d.Error != "" && err == nil {
				err = fmt.Errorf("%s cannot be opened: %s", d.Name, d.Error)
			}
		}
		return err
	})
}

func numeric(title string) column { return column{title: title, numeric: true} }

func moment(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }

func schemaCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema DATASET",
		Short: "Print the inferred schema, as text that --schema takes back",
		Example: `  flightd schema events
  flightd schema events --select "id, user.*" --version 3
  flightd schema events > events.schema && flightd cat events --schema @events.schema`,
		Args: arguments(1, 1),
	}
	asJSON := jsonFlag(cmd)
	var request query.Request
	shapeFlags(cmd, &request)
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		request.Dataset = args[0]
		schema, version, err := b.describe(ctx, request)
		if err != nil {
			return err
		}
		if *asJSON {
			type field struct {
				Name     string `json:"name"`
				Type     string `json:"type"`
				Nullable bool   `json:"nullable"`
			}
			fields := make([]field, schema.NumFields())
			for i, f := range schema.Fields() {
				fields[i] = field{f.Name, query.FormatType(f.Type), f.Nullable}
			}
			return printJSON(map[string]any{"version": version, "schema": query.FormatSchema(schema), "fields": fields})
		}
		text := query.IndentSchema(schema)
		if isTerminal(os.Stdout) { // anywhere else, names must stay exact to parse back
			text = printableLines(text)
		}
		_, err = fmt.Println(text)
		return err
	})
}

func statsCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats DATASET",
		Short: "Show each path's type, kinds of value, share of rows, encodings and bytes",
		Long: `Show each path's inferred type, its kinds of value, its encodings and its bytes.
Drift shows as several kinds at one path, or as a share under 100%. The share is
of the rows, or below an array or a map, of its elements.`,
		Example: "  flightd stats events\n  flightd stats events --json | jq '.paths[] | select(.type == \"json\")'",
		Args:    arguments(1, 1),
	}
	asJSON := jsonFlag(cmd)
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		s, err := b.Stats(ctx, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(s)
		}
		fmt.Printf("%s, version %d: %s, %s in %s and %s\n\n",
			printable(s.Name), s.Version, count(s.Rows, "row"), byteSize(s.Bytes), count(s.Files, "file"), count(s.Spreads, "spread"))
		columns := []column{{title: "path"}, {title: "type"}, numeric("share"), {title: "kinds"}, numeric("size"), {title: "encodings"}}
		return printTable(s.Paths, columns, func(p scan.PathStats) []string {
			return []string{p.Path, p.Type, percent(p.Share), kinds(p.Kinds), byteSize(p.Bytes), strings.Join(p.Encodings, " ")}
		})
	})
}

// percent never rounds to 0% or 100%, since a few odd rows are what the reader looks for.
func percent(share float64) string {
	switch {
	case 0 < share && share < 0.01:
		return "<1%"
	case 0.99 < share && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// kinds lists the kinds of value with their counts, the commonest first.
func kinds(counts map[string]int64) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	for i, name := range names {
		names[i] = number(counts[name]) + " " + name
	}
	return strings.Join(names, ", ")
}

func historyCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history DATASET",
		Short:   "List the versions that can be read or restored",
		Example: "  flightd history events\n  flightd history events --json",
		Args:    arguments(1, 1),
	}
	asJSON := jsonFlag(cmd)
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		versions, err := b.History(ctx, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSONList(versions)
		}
		columns := []column{numeric("version"), {title: "time"}, {title: "operation"}, numeric("added"), numeric("removed"), numeric("rows")}
		return printTable(versions, columns, func(v store.Version) []string {
			operation := fmt.Sprint(v.Operation)
			if v.Restored != 0 {
				operation += fmt.Sprint(" ", v.Restored)
			}
			return []string{fmt.Sprint(v.Version), moment(v.Time), operation, number(v.Added), number(v.Removed), number(v.Rows)}
		})
	})
}
