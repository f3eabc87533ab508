package main

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/ioplan"
)

func TestZeroIsNotTheDefault(t *testing.T) {
	l, cmd := new(location), new(cobra.Command)
	l.ioFlags(cmd)
	err := cmd.ParseFlags([]string{"--io-cap=0", "--io-cache=0", "--io-in-flight=0"})
	if want := (ioplan.Options{Cap: 1, Cache: 1, InFlight: 1}); err != nil || l.options.IO != want {
		t.Errorf("got %+v, %v", l.options.IO, err)
	}
}
