package main

import (
	"context"
	"flag"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flightd/flightd/flightsvc"
	"github.com/flightd/flightd/store"
)

var update = flag.Bool("update", false, "rewrite the expected output of the scripts, and testdata/drift.ndjson")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"flightd": main}) }

// The scripts in testdata/both must not be able to tell a folder from a server.
func TestScriptsOnAFolder(t *testing.T) { runScripts(t, "both", inFolder) }
func TestScriptsOnAServer(t *testing.T) { runScripts(t, "both", behindServer) }

// The scripts in testdata/folder need the store's own files, or start their own servers.
func TestScriptsThatNeedAFolder(t *testing.T) { runScripts(t, "folder", inFolder) }

// access gives the --store by which a test reaches a folder, and what to call when it is done.
type access func(folder string) (location string, done func(), err error)

func inFolder(folder string) (string, func(), error) { return folder, func() {}, nil }

func behindServer(folder string) (string, func(), error) {
	s, err := store.Open(context.Background(), folder, store.Options{})
	if err != nil {
		return "", nil, err
	}
	server, err := flightsvc.Listen(s, flightsvc.Options{Listen: "grpc://127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(ctx); err != nil {
			panic(err)
		}
	})
	return server.URI(), func() { cancel(); serving.Wait(); s.Close() }, nil
}

func runScripts(t *testing.T, dir string, reach access) {
	sample, err := filepath.Abs(samplePath)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", dir),
		UpdateScripts: *update,
		Cmds:          scriptCommands,
		Setup: func(env *testscript.Env) error {
			location, done, err := reach(filepath.Join(env.WorkDir, "store"))
			if err != nil {
				return err
			}
			env.Defer(done)
			env.Setenv("FLIGHTD_STORE", location)
			env.Setenv("SAMPLE", sample)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}
