package dump

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/google/pprof/profile"
)

// profileHead is how much of its start shows that the input is a binary profile.
const profileHead = 32

// isProfile looks for the field with which Go describes the samples: a message
// of two small numbers, which no text contains.
func isProfile(head []byte) bool {
	return bytes.Contains(head, []byte{0x04, 0x08, 0x01, 0x10, 0x02})
}

// deepestStack is where a profile cuts a stack, unless GODEBUG=profstackdepth says otherwise.
const deepestStack = 128

// readProfile reads pprof's binary form.
func readProfile(r io.Reader) ([]*Dump, error) {
	p, err := profile.Parse(r)
	if err != nil {
		return nil, fmt.Errorf("the binary profile is cut off or damaged: %w", err)
	}
	if len(p.SampleType) != 1 || !strings.HasPrefix(p.SampleType[0].Type, "goroutine") {
		return nil, fmt.Errorf("a profile of something else: %w", ErrNoGoroutines)
	}
	d := &Dump{Line: 1, Profile: true}
	if p.SampleType[0].Type == "goroutineleak" {
		d.Cause = LeakScan
	}
	for _, sample := range p.Sample {
		g := &Goroutine{Count: max(int(sample.Value[0]), 1), Leaked: d.Cause == LeakScan, Stack: framesOf(sample)}
		if g.Tailless = len(g.Stack) >= deepestStack; g.Tailless {
			d.flag(Shortened, 1)
		}
		d.Goroutines = append(d.Goroutines, g)
	}
	return []*Dump{d}, nil
}

func framesOf(sample *profile.Sample) (stack []Frame) {
	for _, location := range sample.Location {
		for _, l := range location.Line {
			stack = append(stack, Frame{Func: withoutTypeArguments(l.Function.Name), File: l.Function.Filename, Line: int(l.Line)})
		}
	}
	return stack
}

// withoutTypeArguments spells a generic function as a traceback does.
func withoutTypeArguments(name string) string {
	if open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']'); 0 <= open && open < end {
		return name[:open] + "[...]" + name[end+1:]
	}
	return name
}
