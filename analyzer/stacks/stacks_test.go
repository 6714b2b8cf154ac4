package stacks_test

import (
	"testing"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
	"github.com/lockgraph/lockgraph/analyzer/stacks"
)

// Most of this package is tested on real dumps, with the explain command.
func TestAddressesFollowArguments(t *testing.T) {
	r := buildtest.Source(t, `type Log struct{ n int64; mu sync.Mutex }
type Bank struct{ mu sync.Mutex; log Log }
func (l *Log) Flush() { l.mu.Lock(); l.mu.Unlock() }
func (b *Bank) Close() { b.mu.Lock(); b.log.Flush(); b.mu.Unlock() }`)
	read := func(line int) *stacks.Reading {
		return stacks.NewProgram([]*analyzer.Record{r}, func(path string) string { return path }).Read([]*stacks.Goroutine{{
			ID: 7, Count: 1, State: "sync.Mutex.Lock", Stack: []stacks.Frame{
				{Func: "sync.(*Mutex).Lock", File: "/go/src/sync/mutex.go", Line: 46, Args: "..."},
				{Func: "m.(*Log).Flush", File: "/elsewhere/p.go", Line: 6, Args: "0x1?"},
				{Func: "m.(*Bank).Close", File: "/elsewhere/p.go", Line: line, Args: "0x1000"},
			},
		}})
	}
	g := read(7).Goroutines[0]
	if len(g.Holds) != 1 || g.Holds[0].Lock.Addr != 0x1000 || g.Wait == nil || g.Wait.Lock.Addr != 0x1010 || g.Wait.Lock.Name != "m.Log.mu" {
		t.Errorf("holds %+v, waits for %+v", g.Holds, g.Wait)
	}
	if moved := read(6); len(moved.Mismatches) != 1 || len(moved.Goroutines[0].Holds) > 0 {
		t.Errorf("a frame on another function's line gives mismatches %v", moved.Mismatches)
	}
}
