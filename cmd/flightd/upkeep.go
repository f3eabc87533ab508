package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flightd/flightd/store"
)

func deleteCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete DATASET --where PREDICATE",
		Short:   "Delete the rows that pass a predicate",
		Long:    "Delete the rows that pass a predicate, as a new version. Try the predicate with cat first.",
		Example: `  flightd delete events --where "at < TIMESTAMP '2026-01-01' OR user.id = 7"`,
		Args:    arguments(1, 1),
	}
	var where string
	cmd.Flags().Var(predicates(&where), "where", "the rows to delete")
	asJSON := jsonFlag(cmd)
	require(cmd, "where", "say which rows to delete; to remove the whole dataset, use drop")
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		change, err := b.Delete(ctx, args[0], where)
		if err != nil {
			return err
		}
		if change.Rows == 0 {
			return printResult(*asJSON, change, "No row of %s passes, so none was deleted.", args[0])
		}
		return printResult(*asJSON, change, "Deleted %s from %s, as version %d. %s", count(change.Rows, "row"), args[0], change.Version, undo(args[0], change))
	})
}

// require makes a flag a must. Only the command's own variable may stand in for it.
func require(cmd *cobra.Command, flag, advice string) {
	ownVariableOnly(cmd, flag)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed(flag) {
			return usageErrorf(cmd, "--%s is missing: %s", flag, advice)
		}
		return nil
	}
}

func undo(dataset string, change store.Change) string {
	return fmt.Sprintf("To undo that: flightd restore %s --version %d", dataset, change.Version-1)
}

func dropCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drop DATASET",
		Short:   "Remove a dataset",
		Long:    "Remove a dataset. It can be restored until gc collects it, after a day by default.",
		Example: "  flightd drop events",
		Args:    arguments(1, 1),
	}
	asJSON := jsonFlag(cmd)
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		change, err := b.Drop(ctx, args[0])
		if err != nil {
			return err
		}
		return printResult(*asJSON, change, "Dropped %s and its %s. %s", args[0], count(change.Rows, "row"), undo(args[0], change))
	})
}

func restoreCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore DATASET --version N",
		Short:   "Bring back the rows of an earlier version",
		Long:    "Bring back the rows of an earlier version, as a new version. It undoes a load, replace, delete or drop.",
		Example: "  flightd history events\n  flightd restore events --version 3",
		Args:    arguments(1, 1),
	}
	var version *int64
	cmd.Flags().Var(optionalInt(&version), "version", "the version to bring back")
	asJSON := jsonFlag(cmd)
	require(cmd, "version", "flightd history lists the versions")
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		change, err := b.Restore(ctx, args[0], *version)
		if err != nil {
			return err
		}
		return printResult(*asJSON, change, "Restored the %s of version %d to %s, as version %d.", count(change.Rows, "row"), *version, args[0], change.Version)
	})
}

func compactCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compact [DATASET]",
		Short:   "Merge small files, so that reads are faster",
		Long:    "Merge the small files and spreads of one dataset, or of all. Rows and types do not change.\nA server does this by itself.",
		Example: "  flightd compact events\n  flightd compact",
		Args:    arguments(0, 1),
	}
	asJSON := jsonFlag(cmd)
	return l.onBackend(cmd, func(ctx context.Context, b backend, args []string) error {
		dataset := ""
		if len(args) > 0 {
			dataset = args[0]
		}
		done, err := b.Compact(ctx, dataset)
		if err != nil && len(done) == 0 {
			return err
		}
		return errors.Join(err, printCompactions(done, *asJSON)) // one damaged dataset does not stop the rest
	})
}

func printCompactions(done []store.Compaction, asJSON bool) error {
	switch {
	case asJSON:
		return printJSONList(done)
	case len(done) == 0:
		return printResult(false, nil, "There is nothing to compact.")
	}
	columns := []column{{title: "dataset"}, numeric("version"), numeric("files"), numeric("spreads"), numeric("size")}
	return printTable(done, columns, func(c store.Compaction) []string {
		return []string{
			c.Dataset, fmt.Sprint(c.Version),
			number(c.FilesBefore) + " -> " + number(c.FilesAfter),
			number(c.SpreadsBefore) + " -> " + number(c.SpreadsAfter),
			byteSize(c.BytesBefore) + " -> " + byteSize(c.BytesAfter),
		}
	})
}

func retentionFlag(cmd *cobra.Command) *time.Duration {
	return cmd.Flags().Duration("retention", store.DefaultRetention, "how long a version is kept once it is no longer current")
}

func gcCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove expired versions and the leftovers of crashes",
		Long: `Remove the versions that stopped being current longer ago than the retention, and the
files that no version needs. What gc removes cannot be restored. A server does this by itself.`,
		Example: "  flightd gc\n  flightd gc --retention 1h",
	}
	retention, asJSON := retentionFlag(cmd), jsonFlag(cmd)
	return l.onStore(cmd, func(ctx context.Context, s *store.Store) error {
		removed, err := s.GC(ctx, *retention)
		if err != nil && removed == (store.Collection{}) {
			return err
		}
		return errors.Join(err, printResult(*asJSON, removed, "Removed %s and %s, which freed %s.",
			count(removed.Versions, "version"), count(removed.Files, "file"), byteSize(removed.Bytes)))
	})
}

func verifyCommand(l *location) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check every checksum and reference, and name what is damaged",
		Example: "  flightd verify\n  flightd verify --store s3://bucket/flightd --json",
	}
	asJSON := jsonFlag(cmd)
	l.ioFlags(cmd)
	return l.onStore(cmd, func(ctx context.Context, s *store.Store) error {
		v, err := s.Verify(ctx)
		if err != nil {
			return err
		}
		verdict := "All is sound."
		if len(v.Problems) > 0 {
			verdict = "Damaged:"
		} else if v.Datasets == 0 {
			verdict = "There is nothing in " + l.store + ": is that the store you meant?"
		}
		for _, p := range v.Problems {
			verdict += fmt.Sprintf("\n  %s: %s: %s", p.Dataset, p.File, p.Cause)
		}
		err = printResult(*asJSON, v, "Checked %s, %s, %s and %s (%s). %s", count(v.Datasets, "dataset"), count(v.Versions, "version"),
			count(v.Files, "file"), count(v.Spreads, "spread"), byteSize(v.Bytes), verdict)
		if err == nil && len(v.Problems) > 0 {
			err = fmt.Errorf("found %s: copy the damaged files back from a backup, or restore a version that does not need them", count(len(v.Problems), "problem"))
		}
		return err
	})
}
