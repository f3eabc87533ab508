package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

// load stores JSON text in one commit.
func load(ctx context.Context, s *store.Store, dataset string, o store.WriteOptions, text string) (result store.WriteResult, err error) {
	write, err := s.Begin(ctx, dataset, o)
	if err != nil {
		return result, err
	}
	defer write.Abort()
	loader, err := ingest.NewLoader(ctx, write, ingest.Options{Format: "json"})
	if err != nil {
		return result, err
	}
	defer loader.Close()
	if err := loader.Read(ingest.File{}, strings.NewReader(text)); err != nil {
		return result, err
	}
	if _, err := loader.Finish(); err != nil {
		return result, err
	}
	return write.Commit()
}

// show prints the columns that a request gives.
func show(ctx context.Context, s *store.Store, req query.Request) {
	reader := must(s.Query(ctx, req)).Read(ctx)
	defer reader.Release()
	for reader.Next() {
		for i, column := range reader.RecordBatch().Columns() {
			fmt.Println(reader.Schema().Field(i).Name, column)
		}
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(folder)
	s := must(store.Open(ctx, folder, store.Options{}))
	defer s.Close()

	must(load(ctx, s, "events", store.WriteOptions{}, `
		{"id": 1, "user": {"plan": "free"}}
		{"id": 2, "user": {"plan": "team", "seats": 5}}
		{"id": 3}`))
	show(ctx, s, query.Request{Dataset: "events", Select: []string{"id", "user.plan"}, Where: "id > 1"})
	// Output:
	// id [2 3]
	// user.plan ["team" (null)]
}

func ExampleStore_Restore() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(folder)
	s := must(store.Open(ctx, folder, store.Options{}))
	defer s.Close()

	loaded := must(load(ctx, s, "events", store.WriteOptions{}, `{"id": 1} {"id": 2}`))
	must(s.Drop(ctx, "events"))
	must(s.Restore(ctx, "events", loaded.Version))
	show(ctx, s, query.Request{Dataset: "events"})
	// Output: id [1 2]
}

func ExampleWriteOptions() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "store"))
	defer os.RemoveAll(folder)
	s := must(store.Open(ctx, folder, store.Options{}))
	defer s.Close()

	for range 2 {
		result := must(load(ctx, s, "events", store.WriteOptions{ID: "import-17"}, `{"id": 1}`))
		fmt.Println(result.Version, result.Duplicate)
	}
	// Output:
	// 1 false
	// 1 true
}
