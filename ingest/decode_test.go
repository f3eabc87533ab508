package ingest

import (
	"strings"
	"testing"
)

func TestUnreadableBytes(t *testing.T) {
	in := func(encoding string) Options { return Options{Encoding: encoding} }
	for _, c := range []textCase{
		{name: "shift_jis", content: "a\n" + strings.Repeat("\x82\xa0\n", 5000) + "\xff\n", options: in("shift_jis"), err: "^x.csv: line 5002 .* not shift_jis"},
		{name: "cut short", content: "a\n\x82", options: in("shift_jis"), err: "line 2 "},
		{name: "one byte each", content: "a\n\x81", options: in("windows-1252"), err: "line 2 "},
		{name: "with state", content: "a\n\x1b$B$\"\xff", options: in("iso-2022-jp"), err: "line 2 "},
		{name: "JSON", file: "x.json", content: "{\"a\":\"\xff\"}", options: in("euc-kr"), err: "line 1 "},
		{name: "lone surrogate", content: "\xff\xfea\x00\n\x00\xfd\xff\n\x00\x00\xd8\n\x00", err: "line 3 .* not utf-16le"},
		{name: "bad beside a true U+FFFD", content: "a\n\x84\x31\xa4\x37\xff", options: in("gb18030"), err: "line 2 "},

		{name: "true U+FFFD in UTF-16", content: "\xfe\xff\x00a\x00\n\xff\xfd\x00x\xff\xfd", rows: "{'a':'\uFFFDx\uFFFD'}"},
		{name: "true U+FFFD in GB18030", content: "a\n\x80\x84\x31\xa4\x37\x84\x31\xa4\x37", options: in("gb18030"), rows: "{'a':'€\uFFFD\uFFFD'}"},
	} {
		if c.file == "" {
			c.file = "x.csv"
		}
		c.check(t)
	}
}
