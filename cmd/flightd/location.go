package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/flightsvc/client"
	"github.com/flightd/flightd/store"
)

// location holds the flags that say where the store is and how to reach it.
type location struct {
	store   string
	options store.Options
	client  client.Options
}

// ioFlags adds the flags of commands that read much from a store.
func (l *location) ioFlags(cmd *cobra.Command) {
	f, io := cmd.Flags(), &l.options.IO
	f.Var(size(func(n int64) { io.Gap = &n }), "io-gap", "merge reads that lie within this many bytes (default: measured)")
	f.Var(nonzeroSize(&io.Cap), "io-cap", "the largest merged read; 1 turns merging off (default: measured)")
	f.Var(nonzeroSize(&io.Cache), "io-cache", "memory for bytes read before (default: 128MiB on S3, else none)")
	f.Var(nonzeroSize(&io.InFlight), "io-in-flight", "the most bytes being read at once (default: 64MiB)")
}

// onBackend makes cmd run on a store or a server, whichever --store names.
func (l *location) onBackend(cmd *cobra.Command, run func(ctx context.Context, b backend, args []string) error) *cobra.Command {
	f := cmd.Flags()
	f.StringVar(&l.client.Token, "token", "", "the server's bearer token; FLIGHTD_TOKEN keeps it out of the list of processes")
	f.StringVar(&l.client.CA, "tls-ca", "", "PEM `file` of the authorities that vouch for the server (default: the system's)")
	f.StringVar(&l.client.Cert, "tls-cert", "", "PEM `file` of a client certificate")
	f.StringVar(&l.client.Key, "tls-key", "", "PEM `file` of that certificate's key")
	cmd.ValidArgsFunction = l.complete
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := l.open(cmd.Context())
		if err != nil {
			return err
		}
		defer b.Close()
		return run(cmd.Context(), b, args)
	}
	return cmd
}

// onStore makes cmd run on the store itself, which a server cannot stand in for.
func (l *location) onStore(cmd *cobra.Command, run func(ctx context.Context, s *store.Store) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments(0, 0), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if client.IsURI(l.store) {
			return usageErrorf(cmd, "%s works on the store itself: give --store a folder or s3://bucket/prefix, not the server %s", cmd.Name(), l.store)
		}
		s, err := l.openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer s.Close()
		return run(cmd.Context(), s)
	}
	return cmd
}

// addressLike matches what is surely meant as a server, and would otherwise name a new folder.
var addressLike = regexp.MustCompile(`^(?:https?://)?([\w.-]{2,}:\d+)/?$`)

func (l *location) openStore(ctx context.Context) (*store.Store, error) {
	if match := addressLike.FindStringSubmatch(l.store); match != nil {
		return nil, fmt.Errorf("--store %s looks like a server: write grpc://%s or grpc+tls://%[2]s, or for a folder ./%[2]s", l.store, match[1])
	}
	return store.Open(ctx, l.store, l.options)
}

func (l *location) open(ctx context.Context) (backend, error) {
	if !client.IsURI(l.store) {
		s, err := l.openStore(ctx)
		return local{s}, err
	}
	if l.options != (store.Options{}) {
		notef("The --io flags do nothing here, since the server does the reading: give them to flightd serve.")
	}
	c, err := client.Dial(l.store, l.client)
	return remote{c}, err
}

// complete offers the shell the names of datasets, and after one the files that load takes.
func (l *location) complete(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 && strings.Contains(cmd.Use, "FILE") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if len(args) > 0 || !strings.Contains(cmd.Use, "DATASET") || applyEnvironment(cmd) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	if b, err := l.open(ctx); err == nil {
		defer b.Close()
		datasets, _ := b.List(ctx) // a shell has no place to show an error
		for _, d := range datasets {
			if strings.HasPrefix(d.Name, typed) {
				names = append(names, d.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
