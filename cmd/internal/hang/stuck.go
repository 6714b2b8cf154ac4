package hang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// findAbandoned marks the locks without a holder for which there is evidence that they were left
// locked: the trace of a panic under them, a path in the source that leaks them, or the collector's proof.
func (s *scene) findAbandoned(d *dump.Dump, r *stacks.Reading) {
	var panics []*stacks.Inferred
	for _, in := range s.instances {
		if !in.open() || in.abandoned {
			continue
		}
		if panics == nil {
			panics = r.Read(slices.DeleteFunc(slices.Clone(d.Traces), func(g *dump.Goroutine) bool {
				return !slices.ContainsFunc(g.Stack, func(f dump.Frame) bool { return f.Func == "panic" })
			})).Goroutines
		}
		for _, g := range panics {
			if i := slices.IndexFunc(g.Holds, func(h stacks.Claim) bool { return h.Kept && in.couldBe(&instance{Lock: h.Lock}) }); i >= 0 {
				in.left = fmt.Sprintf("which goroutine %d took at %s and kept when it panicked; its trace is at line %d of the input", g.ID, g.Holds[i].Stack.Site(), g.Line)
			}
		}
		in.abandoned = in.waits[0].actor.Leaked || d.Asleep() && in.tracked != nil || !s.incomplete && (in.left != "" || in.Name != "" && len(r.Leaks(in.Name)) > 0)
	}
}

// explainStuck says who should have ended the wait.
func (b *builder) explainStuck(r *graph.Report) {
	a := b.byID[r.Waiters[0].ID]
	if r.Likely = !a.Leaked && !b.dump.Asleep() && (a.Await == nil || !a.Await.Nil && !a.Await.Forever); a.Leaked {
		r.Notes = append(r.Notes, "the garbage collector has proved that nothing can wake it")
	}
	switch {
	case a.wait != nil && a.wait.of.left != "":
		r.Cause = a.wait.of.left
	case a.wait != nil:
		r.Cause, r.Notes = "which no goroutine in the dump holds", append(r.Notes, b.leakNotes(a.wait.of)...)
	case a.Await.Forever:
		r.Cause = "for ever, in a select without cases"
	case len(a.Await.Cases()) == 0 && !a.Await.Nil:
	default:
		b.explainAwait(r, a.await)
	}
}

func (b *builder) explainAwait(r *graph.Report, w *await) {
	var signals, causes, takers, skips []stacks.Step
	for _, c := range w.Await.Cases() {
		signals, causes = append(signals, c.Signals()...), append(causes, c.Causes()...)
		skips = append(skips, c.Skips()...)
		if c.Kind == graph.Pool {
			takers = append(takers, c.Takers()...)
		}
	}
	switch signals = usersFirst(signals); {
	case w.Await.Nil:
		if r.Cause = "which is nil"; len(causes) > 0 {
			r.Cause += ": " + steps(causes)
		}
	case w.Await.Cases()[0].Spent():
		r.Cause = "a timer that has fired already or never will: " + steps(causes)
	case len(takers) > 0:
		r.Cause = "whose shares no goroutine has to give back"
		r.Notes = append(r.Notes, "one of these kept its share: "+steps(takers))
	case len(signals) == 0:
		r.Cause = "which nothing in the program signals"
	default:
		r.Cause = b.whoShould(signals, w)
		if len(signals) > 1 {
			r.Notes = append(r.Notes, "it would end if "+steps(signals))
		}
		if skips = slices.DeleteFunc(skips, func(s stacks.Step) bool { return s.Standard }); len(skips) > 0 && len(w.parked) == 0 {
			r.Notes = append(r.Notes, steps(skips))
		}
	}
	for _, h := range w.parked[:min(len(w.parked), maxNamed)] {
		g := b.goroutine(h.actors[0])
		g.Holds, g.More = []graph.Hold{{Lock: r.Waiters[0].Wait.Lock, Stack: h.Stack, Likely: true}}, len(h.actors)-1
		r.Holders = append(r.Holders, g)
	}
	if len(w.parked) > 0 && w.parked[0].Await != nil {
		r.Notes = append(r.Notes, wakers(w.parked[0].actors[0])...)
	}
}

// wakers says what would wake a goroutine that looks idle, and on which paths that is skipped.
func wakers(a *actor) (notes []string) {
	for _, c := range a.Await.Cases() {
		if len(c.Signals()) > 0 && len(notes) < maxNamed {
			notes = append(notes, fmt.Sprintf("goroutine %d waits for %s, and would wake if %s", a.id, c.Name, steps(c.Signals())))
			if skips := slices.DeleteFunc(c.Skips(), func(s stacks.Step) bool { return s.Standard }); len(skips) > 0 {
				notes = append(notes, steps(skips))
			}
		}
	}
	return notes
}

// whoShould names the functions that have the signals, and says what has become of them.
func (b *builder) whoShould(signals []stacks.Step, w *await) string {
	var funcs []string
	for _, s := range signals {
		if !slices.Contains(funcs, s.At.Func) {
			funcs = append(funcs, s.At.Func)
		}
	}
	cause, them := fmt.Sprintf("which only %s %s, at %s", funcs[0], signals[0].Verb, signals[0].At), funcs[0]
	if len(funcs) > 1 {
		cause, them = fmt.Sprintf("which only %s can signal", list(funcs)), "any of them"
	}
	if len(w.parked) > 0 {
		return fmt.Sprintf("%s; %s would get there, but nothing can wake it", cause, graph.Goroutine{ID: w.parked[0].actors[0].id})
	}
	if w.itself.Line > 0 {
		return fmt.Sprintf("%s; the waiter would get there itself, at %s", cause, w.itself)
	}
	for _, a := range b.actors {
		if a.party.actors[0] == a && slices.ContainsFunc(signals, func(s stacks.Step) bool { return a.Runs(s) }) {
			return fmt.Sprintf("%s; %s is past that line, or works for another instance", cause, graph.Goroutine{ID: a.id})
		}
	}
	return cause + "; no goroutine runs " + them
}

// usersFirst leaves out the standard library's lines, if there are others.
func usersFirst(all []stacks.Step) []stacks.Step {
	if own := slices.DeleteFunc(slices.Clone(all), func(s stacks.Step) bool { return s.Standard }); len(own) > 0 {
		return own
	}
	return all
}

// maxNamed bounds the functions, lines and goroutines that one sentence names.
const maxNamed = 4

func steps(all []stacks.Step) string {
	var parts []string
	for _, s := range usersFirst(all) {
		if part := fmt.Sprintf("%s %s it at %s", s.At.Func, s.Verb, s.At); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return list(parts)
}

func list(names []string) string {
	if more := len(names) - maxNamed; more > 0 {
		names = append(names[:maxNamed:maxNamed], fmt.Sprintf("%d more", more))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}
