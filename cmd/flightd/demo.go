package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

const demoDataset, demoRows = "demo", 1000

func addDemo(ctx context.Context, l local) error {
	if _, _, err := l.describe(ctx, query.Request{Dataset: demoDataset}); !errors.Is(err, fault.NotFound) {
		return err
	}
	u, err := l.startLoad(ctx, demoDataset, store.WriteOptions{}, ingest.Options{})
	if err != nil {
		return err
	}
	defer u.Close()
	if err := u.Read(ingest.File{Path: "demo.ndjson"}, bytes.NewReader(driftingEvents(demoRows))); err != nil {
		return err
	}
	_, _, err = u.Commit()
	return err
}

func demoPython(uri string) string {
	return fmt.Sprintf(`
Read the dataset demo from Python (pip install pyarrow):

import pyarrow.flight as flight
client = flight.connect(%q)
table = client.do_get(flight.Ticket('{"dataset": "demo"}')).read_all()
print(table.schema, table.slice(0, 3).to_pylist(), sep="\n")

`, uri)
}

// driftingEvents makes up the JSON lines of a shop whose logging changes with
// its releases. After a third of the rows, ms gains fractions and user a plan.
// After two thirds, status is sometimes text, and geo appears.
func driftingEvents(rows int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	at := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	var b []byte
	for id := 1; id <= rows; id++ {
		release, user := 1+3*(id-1)/rows, 1+random.IntN(max(rows/8, 6))
		event := oneOf("view", "view", "search", "purchase")
		at = at.Add(time.Duration(1+random.IntN(600)) * time.Second)
		b = fmt.Appendf(b, `{"id":%d,"at":%q,"event":%q,"user":{"id":%d,"name":"user%d"`, id, at.Format(time.RFC3339), event, user, user)
		if release >= 2 {
			b = fmt.Appendf(b, `,"plan":%q`, []string{"free", "team", "free"}[user%3])
		}
		status := oneOf("200", "200", "200", "200", "404", "500")
		if release >= 3 && id%4 == 0 {
			status = `"timeout"`
		}
		b = fmt.Appendf(b, `},"status":%s,"ms":%d`, status, 5+random.IntN(300))
		if release >= 2 {
			b = fmt.Appendf(b, ".%d", random.IntN(10))
		}
		b = fmt.Appendf(b, `,"tags":%s`, oneOf(`[]`, `["mobile"]`, `["desktop"]`, `["mobile","promo"]`))
		if event == "purchase" {
			b = append(b, `,"items":[`...)
			for range 1 + random.IntN(3) {
				item := oneOf(`"mug","price":8.50`, `"tea","price":4.25`, `"pot","price":21.00`)
				b = fmt.Appendf(b, `{"sku":%s,"qty":%d},`, item, 1+random.IntN(3))
			}
			b[len(b)-1] = ']'
		}
		if release >= 3 {
			b = fmt.Appendf(b, `,"geo":%s`, oneOf(`{"country":"BR"}`, `{"country":"DE"}`, `{"country":"JP"}`, "null"))
		}
		b = append(b, "}\n"...)
	}
	return b
}
