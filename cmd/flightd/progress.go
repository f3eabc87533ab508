package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/flightd/flightd/ingest"
)

// redrawEvery is also how long a load runs before it gets a bar at all.
const redrawEvery = 150 * time.Millisecond

// showProgress draws a load's progress on standard error, until hide is called.
func showProgress(dataset string, progress func() ingest.Progress) (hide func()) {
	ctx, cancel := context.WithCancel(context.Background())
	started, hidden := time.Now(), make(chan struct{})
	go func() {
		defer close(hidden)
		select {
		case <-ctx.Done():
			return
		case <-time.After(redrawEvery):
		}
		style := mpb.BarFillerBuilder(mpb.BarStyle())
		if progress().Total == 0 {
			style = mpb.SpinnerStyle().PositionLeft()
		}
		screen := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithRefreshRate(redrawEvery), mpb.WithWidth(40))
		bar := screen.New(0, style,
			mpb.PrependDecorators(decor.Name(dataset)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return describeProgress(progress(), time.Since(started)) })))
		for tick := time.Tick(redrawEvery / 2); ctx.Err() == nil; {
			now := progress()
			bar.SetTotal(now.Total, false)
			bar.SetCurrent(now.Bytes)
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
		bar.Abort(true)
		screen.Wait()
	}()
	return func() { cancel(); <-hidden }
}

func describeProgress(p ingest.Progress, elapsed time.Duration) string {
	rate := float64(p.Bytes) / elapsed.Seconds()
	text := byteSize(p.Bytes)
	if p.Total > 0 {
		text += " of " + byteSize(p.Total)
	}
	text += ", " + byteSize(int64(rate)) + "/s"
	if p.Total > 0 && p.Bytes > 0 {
		left := time.Duration(float64(max(p.Total-p.Bytes, 0)) / rate * float64(time.Second))
		return fmt.Sprintf("%s, %v left", text, left.Round(time.Second))
	}
	if p.Rows > 0 {
		text += ", " + count(p.Rows, "row")
	}
	return text
}
