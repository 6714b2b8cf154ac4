package analyzer

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A slip is one mistake in the order of two locks.
type slip struct {
	order.Inversion
	at     *summary.Site
	others []string // further functions that make it
}

// distinctSlips keeps the plainest of the slips that one change would mend.
func distinctSlips(all []slip) (kept []slip) {
	slices.SortStableFunc(all, func(a, b slip) int {
		return cmp.Or(cmp.Compare(len(a.Back), len(b.Back)), a.Edge.To.Trace.Compare(b.Edge.To.Trace))
	})
	byHeld, placed := map[ident.Class][]int{}, map[token.Position]bool{}
	for _, s := range all {
		if placed[s.at.Position] && s.at.Func != "" {
			continue
		}
		alike := byHeld[s.Edge.From.Class]
		if i := slices.IndexFunc(alike, func(i int) bool { return kept[i].covers(&s) }); i < 0 {
			byHeld[s.Edge.From.Class], kept = append(alike, len(kept)), append(kept, s)
			placed[s.at.Position] = true
		} else {
			first := &kept[alike[i]]
			first.others = withOther(first.others, first.at, s.at)
		}
	}
	return kept
}

// covers reports whether t, which holds the same class, takes the same lock
// in the same function, or reaches it by the same inner call.
func (s *slip) covers(t *slip) bool {
	if s.Edge.To.Class != t.Edge.To.Class {
		return false
	}
	return s.at.Pkg == t.at.Pkg && s.at.Func == t.at.Func || shareCall(s.Edge.To.Trace, t.Edge.To.Trace)
}

// shareCall reports whether two chains meet before their last step.
func shareCall(a, b *summary.Trace) bool {
	for ; a.Next != nil; a = a.Next {
		for t := b; t.Next != nil; t = t.Next {
			if a.Site.Position == t.Site.Position {
				return true
			}
		}
	}
	return false
}

func (s *scope) cycle(slip slip) {
	proof := evidence{message: cycleMessage(slip.Inversion, slip.at.Pkg) + alsoIn(slip.others)}
	for _, edge := range slices.Compact(slices.Concat([]*summary.Edge{slip.Edge}, slip.Back)) {
		proof.locks = append(proof.locks, edge.From.Class, edge.To.Class)
		proof.chains = append(proof.chains, edge.From.Trace, edge.To.Trace)
	}
	s.report(Cycle, slip.at, proof)
}

func withOther(funcs []string, first, other *summary.Site) []string {
	if other.Func == first.Func || slices.Contains(funcs, other.Func) {
		return funcs
	}
	return append(funcs, other.Func)
}

func alsoIn(funcs []string) string {
	const maxNamed = 4
	if len(funcs) == 0 {
		return ""
	}
	text := "; the same call is reached under the lock from " + strings.Join(funcs[:min(len(funcs), maxNamed)], ", ")
	if len(funcs) > maxNamed {
		text += fmt.Sprintf(" and %d more", len(funcs)-maxNamed)
	}
	return text
}

func cycleMessage(inversion order.Inversion, pkg string) string {
	e := inversion.Edge
	if e.From.Part.Kind == summary.Either {
		return sentence(e, pkg) + ", and nothing fixes which of the two comes first, so two calls can take them in opposite orders"
	}
	var against []string
	for _, back := range inversion.Back {
		against = append(against, sentence(back, pkg))
	}
	for _, o := range inversion.Declared {
		against = append(against, fmt.Sprintf("%s declares %s < %s", place(o.Position), o.Before.In(pkg), o.After.In(pkg)))
	}
	return sentence(e, pkg) + ", but " + strings.Join(against, ", and ") + readersNote(inversion)
}

// readersNote explains how a cycle blocks at a lock that both sides only read.
func readersNote(inversion order.Inversion) string {
	ring := append([]*summary.Edge{inversion.Edge}, inversion.Back...)
	for i, e := range ring {
		if len(ring) > 1 && e.To.Mode == summary.Read && ring[(i+1)%len(ring)].From.Mode == summary.Read {
			return "; readers block each other once a writer is queued"
		}
	}
	return ""
}

// sentence says who takes what under what.
func sentence(e *summary.Edge, pkg string) string {
	who := e.To.Trace.Site.Func
	if other := e.To.Trace.Site.Pkg; other != pkg {
		who = ident.PackageName(other) + "." + who
	}
	if e.Ordered && e.From.Class == e.To.Class {
		return fmt.Sprintf("%s leaves the order of two %s to InOrder (%s)", who, e.To.Class.In(pkg), steps(e.To.Trace))
	}
	return fmt.Sprintf("%s takes %s (%s) while it holds %s (%s)", who, end(&e.To, "one ", pkg), steps(e.To.Trace), end(&e.From, "another ", pkg), steps(e.From.Trace))
}

func end(e *summary.End, article, pkg string) string {
	name := nounIn(e.Class, e.Mode, pkg)
	switch e.Part.Kind {
	case summary.Whole:
		return name
	case summary.Above:
		return "a parent's " + name
	case summary.Below:
		return "a child's " + name
	case summary.Kept:
		return name + " in " + e.Part.Field.In(pkg)
	default:
		return article + name
	}
}
