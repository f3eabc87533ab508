// Command library is the benchmark's hand inside a Go process: it times the
// store as an embedded library, and makes puts faster than a Python client can.
//
// It reads jobs as JSON from standard input, and answers each with a line of JSON.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
)

type job struct {
	Op      string
	Store   string
	URI     string
	Dataset string
	File    string // to load, or to save the rows read in
	Request query.Request
	Cap     int64 // see ioplan.Options
	Clients int   // at once
	Puts    int   // in all
	Rows    int   // in a put or a spread
}

type answer struct {
	Seconds float64    `json:"seconds"`
	Stats   scan.Stats `json:"stats"`
}

func main() {
	jobs, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for jobs.More() {
		var j job
		if err := jobs.Decode(&j); err != nil {
			log.Fatal(err)
		}
		start := time.Now()
		stats, err := j.do(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if err := answers.Encode(answer{time.Since(start).Seconds(), stats}); err != nil {
			log.Fatal(err)
		}
	}
}

func (j job) do(ctx context.Context) (stats scan.Stats, err error) {
	switch j.Op {
	case "read":
		stats, err = j.read(ctx)
	case "load":
		err = j.write(ctx, j.load)
	case "spreads":
		err = j.write(ctx, j.smallSpreads)
	case "put":
		err = j.put(ctx)
	default:
		err = fmt.Errorf("no job is named %q", j.Op)
	}
	return stats, err
}
