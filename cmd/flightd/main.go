// Command flightd loads, serves and inspects a schemaless columnar store.
//
// This package holds flags and printing only. Each command works through a
// [backend], which is a store or a server alike. docs/commands.md is the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // timestamps name their zones, and containers and Windows have no database of them

	"github.com/spf13/cobra"
)

func main() { os.Exit(run()) }

func run() (status int) {
	tuneCollector()
	stopProfile, err := startProfile()
	if err == nil {
		defer stopProfile()
		err = rootCommand().Execute()
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errInterrupted):
		status = 130
	case errors.As(err, new(usageError)):
		status = 2
	default:
		status = 1
	}
	notef("flightd: %v", err)
	return status
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "flightd",
		Short: "An Arrow Flight server over a schemaless columnar store",
		Long: `flightd keeps JSON, CSV, Arrow and Parquet rows exactly as they came, in columns
and with no schema to declare, and serves them over Arrow Flight and Flight SQL.

Every flag can be set in the environment: --store as FLIGHTD_STORE, and for
one command alone, cat's --format as FLIGHTD_CAT_FORMAT.`,
		Example: `  flightd load events events.ndjson
  flightd stats events
  flightd cat events --select id,user.name --where "status = 500" --format table
  flightd serve --demo`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return applyEnvironment(cmd)
		},
	}
	root.SetFlagErrorFunc(flagError)
	location := new(location)
	root.PersistentFlags().StringVar(&location.store, "store", "./flightd-data",
		"a folder or s3://bucket/prefix; for most commands also a server, grpc://host:port or grpc+tls://host:port")

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID, cmd.Flags().SortFlags = title, false
			root.AddCommand(cmd)
		}
	}
	group("Rows in and out:", serveCommand(location), loadCommand(location), catCommand(location))
	group("Inspection:", lsCommand(location), schemaCommand(location), statsCommand(location), historyCommand(location))
	group("Upkeep:", deleteCommand(location), dropCommand(location), restoreCommand(location),
		compactCommand(location), gcCommand(location), verifyCommand(location))
	return root
}

// buildVersion is the tag or commit that the go command recorded.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func usageErrorf(cmd *cobra.Command, format string, args ...any) error {
	return usageError{fmt.Errorf("%s\nRun '%s --help' for its usage and examples", fmt.Sprintf(format, args...), cmd.CommandPath())}
}

var (
	errInterrupted = errors.New("interrupted")
	stopSignals    = []os.Signal{os.Interrupt, syscall.SIGTERM}
)

// interruptible returns a context that ends at Ctrl-C or SIGTERM, for commands
// that have something to clean up. A second signal ends the process at once.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, stopSignals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
