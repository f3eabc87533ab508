package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// notef tells the user something on standard error.
func notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printableLines(fmt.Sprintf(format, args...)))
}

// printResult prints a result as JSON, or else as the given sentence.
func printResult(asJSON bool, result any, format string, args ...any) error {
	if asJSON {
		return printJSON(result)
	}
	_, err := fmt.Println(printableLines(fmt.Sprintf(format, args...)))
	return err
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// printJSONList prints [] for no items, not null.
func printJSONList[T any](items []T) error { return printJSON(append([]T{}, items...)) }

// printable escapes the characters that a terminal would act on, or that would
// hide or reorder the text around them.
func printable(text string) string {
	hidden := func(r rune) bool {
		const zeroWidthNonJoiner, zeroWidthJoiner = '\u200c', '\u200d' // parts of words and emoji
		return r < ' ' || r > '~' && !unicode.IsGraphic(r) && r != zeroWidthNonJoiner && r != zeroWidthJoiner
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printableLines is [printable] for a message, whose line breaks and tabs are its layout.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// count spells "1 row" or "1,200 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func byteSize(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }
