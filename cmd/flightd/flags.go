package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flightd/flightd/query"
)

// applyEnvironment gives each flag that was not set the value of
// FLIGHTD_COMMAND_FLAG, or else of FLIGHTD_FLAG.
func applyEnvironment(cmd *cobra.Command) (err error) {
	variable := func(parts ...string) string {
		return "FLIGHTD_" + strings.ToUpper(strings.ReplaceAll(strings.Join(parts, "_"), "-", "_"))
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		name := variable(cmd.Name(), f.Name)
		if os.Getenv(name) == "" && f.Annotations[ownVariable] == nil {
			name = variable(f.Name)
		}
		if value := os.Getenv(name); value != "" && !f.Changed && err == nil {
			if problem := cmd.Flags().Set(f.Name, value); problem != nil {
				err = usageError{fmt.Errorf("%s: %w", name, problem)}
			}
		}
	})
	return err
}

const ownVariable = "own-variable"

// ownVariableOnly keeps FLIGHTD_FLAG from setting the named flags, which would do
// harm with a value meant for something else: cat's --where must not delete.
func ownVariableOnly(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.Flags().SetAnnotation(name, ownVariable, []string{"true"}))
	}
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := query.Suggest(unknown.GetSpecifiedName(), names); len(near) > 0 {
			return usageErrorf(cmd, "%v; did you mean --%s?", err, near[0])
		}
	}
	return usageErrorf(cmd, "%v", err)
}

// arguments accepts from least to most arguments, and otherwise shows what they are.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageErrorf(cmd, "too few arguments: it takes flightd %s", cmd.Use)
		case len(args) > most:
			return usageErrorf(cmd, "unexpected argument %q: it takes flightd %s", args[most], cmd.Use)
		}
		return nil
	}
}

// choiceFlag adds a string flag whose values the shell can complete. What uses the value checks it.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().StringVar(value, name, *value, usage+": "+strings.Join(choices, "|"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the result as JSON")
}

// setter is a flag that hands its text to a function, and so has no default to show.
type setter struct {
	kind string
	set  func(string) error
}

func (s setter) Set(text string) error { return s.set(text) }
func (s setter) String() string        { return "" }
func (s setter) Type() string          { return s.kind }

// optionalInt is a flag for which zero and absent differ.
func optionalInt[T int | int64](into **T) pflag.Value {
	return setter{"int", func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return errors.New("give a whole number")
		}
		*into = new(T(n))
		return nil
	}}
}

// size is a flag for a number of bytes.
func size(set func(int64)) pflag.Value {
	return setter{"size", func(text string) error {
		n, err := humanize.ParseBytes(text)
		if err != nil || n > math.MaxInt64/4 {
			return errors.New("give a size such as 4096, 64KiB or 2GB")
		}
		set(int64(n))
		return nil
	}}
}

// nonzeroSize is a size for an option in which zero would mean the default. A 0 given is the least there is.
func nonzeroSize(into *int64) pflag.Value {
	return size(func(n int64) { *into = max(n, 1) })
}
