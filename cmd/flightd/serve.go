package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/flightsvc"
	"github.com/flightd/flightd/store"
)

// serve holds the flags of the command.
type serve struct {
	options             flightsvc.Options
	demo, noUpkeep      bool
	tokensFile          string
	retention           *time.Duration
	logLevel, logFormat string
}

func serveCommand(l *location) *cobra.Command {
	s := &serve{logLevel: "info", logFormat: "text"}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the store over Arrow Flight and Flight SQL",
		Long: `Serve the store over Arrow Flight and Flight SQL, and compact and collect it in the background.
An address beyond loopback needs TLS and tokens, or --insecure. SIGTERM and Ctrl-C stop it gracefully.

Tokens come from --tokens-file or FLIGHTD_TOKENS, one a line: SECRET read|write [DATASET ...]`,
		Example: `  flightd serve --demo
  flightd serve --store s3://bucket/flightd --metrics 127.0.0.1:9090
  flightd serve --listen grpc+tls://0.0.0.0:8815 --tls-cert cert.pem --tls-key key.pem --tokens-file tokens`,
	}
	f, o := cmd.Flags(), &s.options
	f.StringVar(&o.Listen, "listen", flightsvc.DefaultListen, "grpc://host:port, grpc+tls://host:port or grpc+unix:///path")
	f.BoolVar(&s.demo, "demo", false, "add the dataset demo if it is absent, and print Python that reads it")
	f.StringVar(&o.TLSCert, "tls-cert", "", "PEM `file` of the server's certificate")
	f.StringVar(&o.TLSKey, "tls-key", "", "PEM `file` of that certificate's key")
	f.StringVar(&o.ClientCA, "tls-client-ca", "", "require client certificates, signed by an authority in this PEM `file`")
	f.StringVar(&s.tokensFile, "tokens-file", "", "require one of the bearer tokens in this `file`")
	f.BoolVar(&o.Insecure, "insecure", false, "allow an address beyond loopback without TLS and tokens")
	f.Var(nonzeroSize(&o.Memory), "memory", "the budget of all scans and uploads together (default: 2GiB)")
	f.IntVar(&o.MaxStreams, "max-streams", flightsvc.DefaultMaxStreams, "the most calls under way at once")
	f.DurationVar(&o.StopTimeout, "stop-timeout", flightsvc.DefaultStopTimeout, "how long calls may go on after SIGTERM")
	s.retention = retentionFlag(cmd)
	f.BoolVar(&s.noUpkeep, "no-upkeep", false, "neither compact nor collect in the background")
	f.StringVar(&o.Metrics, "metrics", "", "serve Prometheus metrics over HTTP at this `host:port`")
	f.StringVar(&o.Pprof, "pprof", "", "serve Go's profiles over HTTP at this `host:port`")
	choiceFlag(cmd, &s.logLevel, "log-level", "the least severe calls to log", "debug", "info", "warn", "error")
	choiceFlag(cmd, &s.logFormat, "log-format", "the form of the log on standard error", "text", "json")
	l.ioFlags(cmd)
	return l.onStore(cmd, func(ctx context.Context, st *store.Store) error { return s.run(ctx, st, l.store) })
}

func (s *serve) run(ctx context.Context, st *store.Store, storeName string) (err error) {
	o := &s.options
	o.Version = buildVersion()
	// To the server, zero would mean the default.
	o.StopTimeout, o.MaxStreams = max(o.StopTimeout, time.Nanosecond), cmp.Or(o.MaxStreams, -1)
	if o.Logger, err = s.logger(); err != nil {
		return err
	}
	if o.Tokens, err = s.tokens(); err != nil {
		return err
	}
	if *s.retention < time.Second {
		return fmt.Errorf("--retention is %v: give at least 1s, since files that are being written are kept only that long", *s.retention)
	}
	signal.Ignore(syscall.SIGPIPE) // losing the reader of the log must not end the server
	ctx, stop := interruptible(ctx)
	defer stop()

	server, err := flightsvc.Listen(st, *o)
	if err != nil {
		return err
	}
	if s.demo {
		if err := addDemo(ctx, local{st}); err != nil {
			return fmt.Errorf("--demo: %w", err)
		}
	}
	s.announce(server, storeName)
	var upkeep sync.WaitGroup
	if !s.noUpkeep {
		upkeep.Go(func() { st.Maintain(ctx, *s.retention, o.Logger) })
	}
	err = server.Serve(ctx)
	stop()
	upkeep.Wait()
	return err
}

func (s *serve) announce(server *flightsvc.Server, storeName string) {
	text := fmt.Sprintf("Serving %s at %s\n", storeName, server.URI())
	if url := server.MetricsURL(); url != "" {
		text += fmt.Sprintf("Metrics at %s\n", url)
	}
	if s.demo {
		text += demoPython(server.URI())
	}
	fmt.Print(text) // in one write, for programs that wait for the address
}

func (s *serve) logger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level is %q: give debug, info, warn or error", s.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); s.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, fmt.Errorf("--log-format is %q: give text or json", s.logFormat)
}

// tokens gathers those of the file and the environment. No flag takes a secret,
// since other users can see a process's arguments.
func (s *serve) tokens() ([]flightsvc.Token, error) {
	text := os.Getenv("FLIGHTD_TOKENS")
	if s.tokensFile != "" {
		content, err := os.ReadFile(s.tokensFile)
		if err != nil {
			return nil, fmt.Errorf("--tokens-file: %w", err)
		}
		// The line break also makes an empty file a list without tokens, which is refused.
		text = string(content) + "\n" + text
	}
	return flightsvc.ParseTokens(text)
}
