package flightsvc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/store"
)

func oneRow() []*flight.FlightData { return messagesOf(batchOf("id: int64", `[{"id": 1}]`)) }

func TestPuts(t *testing.T) {
	type run = []*flight.FlightData
	const id, commit = `{"id":1}` + "\n", "commit"
	badOffsets := messagesOf(batchOf("s: string", `[{"s": "abc"}]`))
	badOffsets[1].DataBody[4] = 200
	f := start(t, Options{})
	for name, c := range map[string]struct {
		write    string
		messages []run
		code     codes.Code
		reply    string // or words of the error
		stored   string
	}{
		"batches":       {"", []run{oneRow()}, codes.OK, `{"rows":1,"version":1}`, id},
		"schema-only":   {"", []run{oneRow()[:1]}, codes.OK, `{"rows":0,"version":1}`, ""},
		"only-metadata": {"", []run{note("hello"), oneRow(), note("bye")}, codes.OK, `{"rows":1,"version":1}`, id},
		"second-schema": {"", []run{oneRow(), messagesOf(batchOf("s: string", `[{"s": "a"}]`))}, codes.OK, `{"rows":2,"version":1}`, id + `{"s":"a"}` + "\n"},
		"explicit":      {`"commit": "explicit"`, []run{oneRow(), note(commit)}, codes.OK, `{"rows":1,"version":1}`, id},
		"json":          {`"format": "json"`, []run{piecesOf(`{"i`, ``, `d": `), piecesOf(`1}`)[1:]}, codes.OK, `{"rows":1,"version":1}`, id},
		"csv":           {`"format": "csv", "delimiter": "|"`, []run{piecesOf("id\n", "1")}, codes.OK, `{"rows":1,"version":1}`, id},
		"files": {`"format": "csv", "file_columns": true`, []run{note(`{"file": {"path": "a"}}`), piecesOf("x\n1"), note(`{"file": {"path": "b"}}`), piecesOf("y\n2")},
			codes.OK, `{"rows":2,"version":1}`, `{"x":1,"filename":"a"}` + "\n" + `{"y":2,"filename":"b"}` + "\n"},

		"unconfirmed":      {`"commit": "explicit"`, []run{oneRow()}, codes.InvalidArgument, "nothing was stored", "absent"},
		"unconfirmed-json": {`"commit": "explicit", "format": "json"`, []run{piecesOf(id, `{"cut`)}, codes.InvalidArgument, "nothing was stored", "absent"},
		"commit-not-last":  {`"commit": "explicit"`, []run{oneRow(), note(commit), oneRow()[1:]}, codes.InvalidArgument, "nothing was stored", "absent"},
		"implicit-replace": {`"mode": "replace"`, []run{oneRow()}, codes.InvalidArgument, "explicit", "absent"},
		"unknown-key":      {`"mod": "append"`, nil, codes.InvalidArgument, "did you mean mode", "absent"},
		"wrong-type":       {`"id": 7`, nil, codes.InvalidArgument, "id must be of type string", "absent"},
		"no-schema":        {"", []run{oneRow()[1:]}, codes.InvalidArgument, "before any schema", "absent"},
		"bad-offsets":      {"", []run{oneRow(), badOffsets}, codes.InvalidArgument, "offsets", "absent"},
		"bad-json":         {`"format": "json"`, []run{piecesOf(id, `{"id": }`)}, codes.InvalidArgument, "line 2", "absent"},
		"not-pieces":       {`"format": "json"`, []run{oneRow()}, codes.InvalidArgument, "one binary column", "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			descriptor := pathTo(name)
			if c.write != "" {
				descriptor = command(fmt.Sprintf(`{"dataset": %q, %s}`, name, c.write))
			}
			if reply, err := put(t.Context(), f.stock, descriptor, c.messages...); c.code == codes.OK && err == nil {
				wantEqual(t, reply, c.reply)
			} else {
				wantStatus(t, err, c.code, c.reply)
			}
			wantEqual(t, f.lines(name), c.stored)
		})
	}
}

func TestIDsAndReplace(t *testing.T) {
	f := start(t, Options{})
	once := command(`{"dataset": "events", "id": "job-1"}`)
	wantEqual(t, must(put(t.Context(), f.stock, once, oneRow())), `{"rows":1,"version":1}`)
	wantEqual(t, must(put(t.Context(), f.stock, once, oneRow())), `{"rows":1,"version":1,"duplicate":true}`)

	replace := `{"dataset": "events", "mode": "replace", "commit": "explicit"`
	wantStatus(t, errorOf(put(t.Context(), f.stock, command(replace+`}`), oneRow()[:1], note("commit"))), codes.InvalidArgument, "allow")
	wantEqual(t, f.lines("events"), `{"id":1}`+"\n")
	must(put(t.Context(), f.stock, command(replace+`, "allow_empty": true}`), oneRow()[:1], note("commit")))
	wantEqual(t, f.lines("events"), "")
}

func TestACancelledPutStoresNothing(t *testing.T) {
	f := start(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	openPut(ctx, f, oneRow())
	await(t, "the put has begun", func() bool { return f.gate.count() == 1 })
	cancel()
	await(t, "the put has ended", func() bool { return f.gate.count() == 0 })
	wantEqual(t, f.lines("open"), "absent")
}

// openPut starts a put to the dataset "open", and leaves it unfinished.
func openPut(ctx context.Context, f *fixture, messages []*flight.FlightData) flight.FlightService_DoPutClient {
	stream := must(f.dialStock().DoPut(ctx))
	for _, m := range append([]*flight.FlightData{{FlightDescriptor: pathTo("open")}}, messages...) {
		must(0, stream.Send(m))
	}
	return stream
}

// bulkyBatch returns one batch of about so many megabytes.
func bulkyBatch(megabytes int) []*flight.FlightData {
	values := make([]int64, megabytes<<17)
	column := array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int64, len(values), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}, nil, 0, 0))
	return messagesOf(array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "n", Type: column.DataType()}}, nil), []arrow.Array{column}, int64(len(values))))
}

func TestMessagesMayBeAsLargeAsTheBudgetAllows(t *testing.T) {
	f := start(t, Options{Memory: 16 << 20})
	large := bulkyBatch(11)
	wantEqual(t, must(put(t.Context(), f.stock, pathTo("large"), large, large[1:])), `{"rows":2883584,"version":1}`)
	wantStatus(t, errorOf(put(t.Context(), f.stock, pathTo("larger"), bulkyBatch(13))), codes.ResourceExhausted, "max_chunksize")
}

func TestRemoteLoad(t *testing.T) {
	f := start(t, Options{})
	folder, rows := t.TempDir(), bulkyRows(3000)
	for name, content := range map[string]string{"a.json": rows + "[broken <row>\n", "b.csv": "day\n03/04/2026\n", "c.json": "", "readme.txt": ""} {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	var badRows strings.Builder
	upload := must(f.client.Load(t.Context(), "events", store.WriteOptions{}, ingest.Options{BadRows: &badRows}))
	defer upload.Close()
	must(0, upload.Paths(folder))
	result, report, err := upload.Commit()
	must(0, err)
	wantEqual(t, f.lines("events"), rows+`{"day":"03/04/2026"}`+"\n")
	wantEqual(t, fmt.Sprint(result.Rows, result.Bytes > 0, report.Files, report.BadRows), "3001 true 3 1")
	wantEqual(t, upload.Progress().Bytes, upload.Progress().Total)
	for _, words := range []string{"readme.txt", "--date-format", `a.json","line":3001`, "[broken <row>"} {
		if told := fmt.Sprint(report.Notes, badRows.String()); !strings.Contains(told, words) {
			t.Errorf("%q is missing from %s", words, told)
		}
	}
}

func TestAFailedRemoteLoadStoresNothing(t *testing.T) {
	f := start(t, Options{})
	for words, r := range map[string]io.Reader{
		"unexpected EOF": io.MultiReader(strings.NewReader(twoRows), iotest.ErrReader(io.ErrUnexpectedEOF)),
		"line 1":         strings.NewReader("{oops}\n" + bulkyRows(20_000)),
	} {
		upload := must(f.client.Load(t.Context(), "events", store.WriteOptions{}, ingest.Options{}))
		_ = upload.Read(ingest.File{Path: "in.json"}, r) // Commit repeats any error
		if _, _, err := upload.Commit(); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an invalid input with %q", err, words)
		}
		upload.Close()
		wantEqual(t, f.lines("events"), "absent")
	}
}

func FuzzPut(f *testing.F) {
	server := start(f, Options{Memory: 256 << 20, Logger: quiet})
	for write, messages := range map[string][]*flight.FlightData{
		`{"dataset": "a", "commit": "explicit"}`: messagesOf(batchOf("s: list<string>, d: dictionary<values=string, indices=int8>", `[{"s": ["a"]}]`)),
		`{"dataset": "a", "format": "csv"}`:      piecesOf("a,b\n1,2\n"),
		`{"dataset": "a", "files": true}`:        piecesOf(twoRows),
		string(packed(sqlIngest("a"))):           oneRow(),
		string(packed(sqlPrepared("SELECT ?"))):  oneRow(),
	} {
		last := messages[len(messages)-1]
		f.Add([]byte(write), messages[0].DataHeader, last.DataHeader, last.DataBody, []byte("commit"))
	}
	f.Fuzz(func(t *testing.T, write, schema, header, body, metadata []byte) {
		messages := []*flight.FlightData{{DataHeader: schema}, {DataHeader: header, DataBody: body, AppMetadata: metadata}}
		_, err := put(t.Context(), server.stock, command(string(write)), messages)
		if slices.Contains([]codes.Code{codes.Internal, codes.Unavailable, codes.DataLoss, codes.Unknown}, status.Code(err)) {
			t.Fatal(err)
		}
	})
}
