package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxNames bounds how many locks a summary names.
const maxNames = 6

// Summary says in one line what is wrong.
func (r Report) Summary() string {
	locks := Index(r.Locks)
	summary := "no details were recorded"
	waiting := len(r.Waiters) > 0 && !slices.ContainsFunc(r.Waiters, func(g Goroutine) bool { return g.Wait == nil })
	switch {
	case r.Kind == Deadlock && waiting:
		summary = r.deadlockSummary(locks)
	case r.Kind == Deadlock && len(r.Holders) > 0:
		summary = "all goroutines are asleep"
	case r.Kind == Stuck && waiting:
		summary = r.stuckSummary(locks)
	case r.Kind == Stall && waiting:
		summary = r.stallSummary(locks)
	case r.Kind == Stall && len(r.Holders) > 0:
		summary = r.Holders[0].String() + state(r.Holders[0].State) + " is still in " + r.Holders[0].Stack.Site().ShortFunc() + ", where it waits for no other goroutine"
	case r.Kind == Cycle && len(r.Edges) > 0:
		summary = r.cycleSummary(locks)
	case r.Kind == Reread && len(r.Edges) > 0:
		summary = fmt.Sprintf("%s is read-locked twice by one goroutine, which hangs if a writer queues in between", locks.Get(r.Edges[0].To))
	}
	if r.Likely {
		summary += " (likely, not certain)"
	}
	return Printable(summary)
}

func (r Report) deadlockSummary(locks LockIndex) string {
	var wanted []LockID
	seen := map[LockID]bool{}
	for _, g := range r.Waiters {
		if !seen[g.Wait.Lock] {
			seen[g.Wait.Lock] = true
			wanted = append(wanted, g.Wait.Lock)
		}
	}
	if len(wanted) == 1 {
		return r.oneLockSummary(locks.Get(wanted[0]))
	}
	names := namesOf(wanted, locks)
	last := len(names) - 1
	return fmt.Sprintf("%s wait for each other on %s and %s", plural(len(r.Waiters), "goroutine"), strings.Join(names[:last], ", "), names[last])
}

func (r Report) oneLockSummary(l Lock) string {
	g := r.Waiters[0]
	held, _ := g.Holding(l.ID)
	reader := slices.IndexFunc(r.Waiters, func(g Goroutine) bool { return g.Wait.Mode == Shared })
	switch {
	case l.Kind == Pool:
		return fmt.Sprintf("every permit of %s is held by a goroutine that cannot go on without another", l)
	case len(r.Waiters) > 1 && reader >= 0:
		return fmt.Sprintf("%s read-locks %s again, behind a queued writer that waits for its first read lock", r.Waiters[reader], l)
	case len(r.Waiters) > 1:
		return fmt.Sprintf("%s wait for each other on %s", plural(len(r.Waiters), "goroutine"), l)
	case held.Mode == Shared:
		return fmt.Sprintf("%s waits to write %s, which it holds for reading", g, l)
	}
	return fmt.Sprintf("%s waits for %s, which it already holds", g, l)
}

func (r Report) stuckSummary(locks LockIndex) string {
	who, wait := r.Waiters[0].String()+" waits", r.Waiters[0].Wait
	if n := Count(r.Waiters); n > 1 {
		who = plural(n, "goroutine") + " wait"
	}
	if site := wait.Stack.Site(); site.Func != "" {
		who += " in " + site.ShortFunc()
	}
	return who + " for " + strings.Join(namesOf(wait.Locks(), locks), " or ") + ", " + cmp.Or(r.Cause, "and nobody is left to end that")
}

func (r Report) stallSummary(locks LockIndex) string {
	longest := *r.Waiters[0].Wait
	who := r.Waiters[0].String() + " " + waits(longest.For)
	if longest.GaveUp {
		who = "callers have been giving up for " + Rounded(longest.For).String() + " as they wait"
	} else if n := Count(r.Waiters); n > 1 && longest.For >= time.Second {
		who = plural(n, "goroutine") + " have waited up to " + Rounded(longest.For).String()
	} else if n > 1 {
		who = plural(n, "goroutine") + " wait"
	}
	l := locks.Get(longest.Lock)
	return who + " for " + l.String() + ", " + r.keeper(l)
}

// keeper says who has a stalled lock.
func (r Report) keeper(l Lock) string {
	holders := slices.DeleteFunc(slices.Clone(r.Holders), func(g Goroutine) bool {
		_, holds := g.Holding(l.ID)
		return !holds
	})
	switch n := Count(holders); {
	case l.Kind == Pool && l.Capacity > 0:
		return poolUse(l, holders)
	case l.Kind.Signalled() && n == 0:
		return "which no goroutine is seen to signal"
	case l.Kind.Signalled():
		return "which needs " + holders[0].String() + state(holders[0].State)
	case n == 0:
		return "whose holder is unknown"
	case n > 1:
		return "held by " + plural(n, "goroutine")
	case holders[0].Exited:
		return "held by " + holders[0].String() + ", which has exited"
	}
	return "held by " + holders[0].String() + state(holders[0].State)
}

// poolUse names the call site that holds most of a pool's permits.
func poolUse(pool Lock, holders []Goroutine) string {
	var noisiest Frame
	permits := map[Frame]int{}
	for _, g := range holders {
		for _, h := range g.Holds {
			if site := h.Stack.Site(); h.Lock == pool.ID {
				if permits[site] += 1 + g.More; permits[site] > permits[noisiest] {
					noisiest = site
				}
			}
		}
	}
	use := fmt.Sprintf("with %d of %s in use", pool.InUse, plural(pool.Capacity, "permit"))
	if permits[noisiest] > 0 {
		use += fmt.Sprintf(", %d taken at %s", permits[noisiest], noisiest.Short())
	}
	return use
}

func (r Report) cycleSummary(locks LockIndex) string {
	var ids []LockID
	for _, e := range r.Edges {
		ids = append(ids, e.From)
	}
	names := namesOf(ids, locks)
	return "locks are taken in an order that can deadlock: " + strings.Join(append(names, names[0]), " -> ")
}

func namesOf(ids []LockID, locks LockIndex) []string {
	var names []string
	for i, id := range ids {
		if i == maxNames {
			return append(names, thousands(len(ids)-i)+" more")
		}
		names = append(names, locks.Get(id).String())
	}
	return names
}

// Printable returns s with control characters and invalid UTF-8 written as Go
// escapes, so that a name cannot forge a line of a report or steer a terminal.
func Printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Rounded returns a wait's length to the precision that a reader cares about.
func Rounded(d time.Duration) time.Duration {
	switch {
	case d >= 10*time.Second:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	case d >= time.Millisecond:
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Microsecond)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return thousands(n) + " " + noun + "s"
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
