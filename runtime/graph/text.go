package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limits that keep a report readable. Each cut is stated where it is made.
const (
	maxFrames = 16
	maxGroups = 8
	maxHolds  = 8
)

// String returns the report as it is printed: "lockgraph: KIND: summary", then
// the evidence on indented lines. It does not end in a newline.
func (r Report) String() string {
	t := text{locks: Index(r.Locks)}
	t.WriteString("lockgraph: " + Printable(r.heading()) + ": " + r.Summary())
	switch r.Kind {
	case Deadlock:
		t.deadlock(r)
	case Stuck:
		t.goroutines(r.Waiters, r)
		t.others(r)
	case Stall:
		t.stall(r)
	case Cycle, Reread:
		t.cycle(r)
	}
	for _, note := range r.Notes {
		t.line(1, "%s", note)
	}
	return t.String()
}

// heading keeps a withdrawal from matching a search for its kind of report.
func (r Report) heading() string {
	if r.Withdrawn {
		return "withdrawn " + string(r.Kind)
	}
	return string(r.Kind)
}

// text builds the body of a report.
type text struct {
	strings.Builder
	locks LockIndex
}

// line adds an indented line. Nothing in args can break out of it.
func (t *text) line(depth int, format string, args ...any) {
	t.WriteString("\n" + strings.Repeat("    ", depth) + Printable(fmt.Sprintf(format, args...)))
}

// step adds an action, where it happened, and the calls that led there.
func (t *text) step(action string, stack Stack) {
	t.line(2, "%s at %s", action, place(stack.Site()))
	t.callers(stack)
}

func (t *text) callers(stack Stack) {
	for i := 1; i < len(stack); i++ {
		if i == maxFrames {
			t.line(3, "and %s", plural(len(stack)-i, "more call"))
			break
		}
		t.line(3, "from %s", place(stack[i]))
	}
}

func place(f Frame) string {
	if f.Func == "" {
		return f.String()
	}
	return f.String() + " in " + f.ShortFunc()
}

// ShortFunc returns the frame's function without its package's directory.
func (f Frame) ShortFunc() string {
	head, _, _ := strings.Cut(f.Func, "[")
	return f.Func[strings.LastIndexByte(head, '/')+1:]
}

func (t *text) deadlock(r Report) {
	for i, g := range r.Waiters {
		t.goroutine(g, r, t.cause(g, r.Waiters[(i+1)%len(r.Waiters)]))
	}
	t.others(r)
}

func (t *text) others(r Report) {
	t.goroutines(r.Holders, r)
	if r.Bystanders == 1 {
		t.line(1, "and 1 goroutine waits behind these")
	} else if r.Bystanders > 1 {
		t.line(1, "and %s wait behind these", plural(r.Bystanders, "goroutine"))
	}
}

// cause says how next keeps g waiting.
func (t *text) cause(g, next Goroutine) string {
	if g.Wait == nil {
		return ""
	}
	_, holds := next.Holding(g.Wait.Lock)
	switch {
	case g.Wait.Mode == Shared && next.Wait != nil && next.Wait.Lock == g.Wait.Lock && next.Wait.Mode == Exclusive && next.ID != g.ID, !holds:
		return ", behind the queued writer " + next.String() + ","
	case t.locks[g.Wait.Lock].Kind.Signalled():
		return ", which needs " + next.String() + ","
	case next.ID == g.ID:
		return ", which it holds itself,"
	}
	return ", held by " + next.String() + ","
}

func (t *text) stall(r Report) {
	waits := func(g Goroutine) bool {
		return slices.ContainsFunc(r.Waiters[:min(len(r.Waiters), maxGroups)], func(w Goroutine) bool { return w.ID == g.ID && w.More == g.More })
	}
	t.goroutines(slices.DeleteFunc(slices.Clone(r.Holders), waits), r)
	t.goroutines(r.Waiters, r)
}

func (t *text) goroutines(groups []Goroutine, r Report) {
	shown := groups[:min(len(groups), maxGroups)]
	for _, g := range shown {
		t.goroutine(g, r, "")
	}
	if rest := Count(groups[len(shown):]); rest > 0 {
		t.line(1, "and %s elsewhere", plural(rest, "more goroutine"))
	}
}

func (t *text) goroutine(g Goroutine, r Report, cause string) {
	t.line(1, "%s", g)
	t.holds(g, r)
	switch w := g.Wait; {
	case w != nil && w.GaveUp:
		t.step("gave up waiting "+t.wanted(*w), w.Stack)
	case w != nil:
		t.step(likely(w.Likely)+waits(w.For)+" "+t.wanted(*w)+cause, w.Stack)
	case g.Exited:
		t.line(2, "has exited without releasing it")
	case len(g.Stack) > 0:
		t.step("is now"+state(g.State), g.Stack)
	case g.State != "":
		t.line(2, "is now%s", state(g.State))
	}
}

// holds lists what g holds. Of signals, and of many holds, it keeps those that
// somebody wants.
func (t *text) holds(g Goroutine, r Report) {
	holds := slices.DeleteFunc(slices.Clone(g.Holds), func(h Hold) bool { return t.locks[h.Lock].Kind.Signalled() && !r.wants(h.Lock) })
	// A dump's pool is one lock for each place that waits for it.
	holds = slices.CompactFunc(holds, func(a, b Hold) bool {
		return a.Lock != b.Lock && a.Likely && t.locks[a.Lock].Kind == Pool && t.locks[a.Lock].Name == t.locks[b.Lock].Name && a.Stack.Site() == b.Stack.Site()
	})
	all := len(holds)
	if all > maxHolds {
		holds = slices.DeleteFunc(holds, func(h Hold) bool { return !r.wants(h.Lock) })
		holds = holds[:min(len(holds), maxHolds)]
	}
	for _, h := range holds {
		t.line(2, "%s%s at %s%s", likely(h.Likely), t.held(h), place(h.Stack.Site()), h.age())
		t.callers(h.Stack)
		if h.MaybeHandedOff {
			t.line(2, "may have left %s for another goroutine to release: the call that took it has returned, or has started one", t.locks.Get(h.Lock))
		}
	}
	if rest := all - len(holds); rest > 0 {
		t.line(2, "holds %s", plural(rest, "more lock"))
	}
}

func (r Report) wants(lock LockID) bool {
	wants := func(g Goroutine) bool {
		return g.Wait != nil && (g.Wait.Lock == lock || slices.Contains(g.Wait.Or, lock))
	}
	return slices.ContainsFunc(r.Waiters, wants) || slices.ContainsFunc(r.Holders, wants)
}

func (t *text) held(h Hold) string {
	if l := t.locks.Get(h.Lock); l.Kind.Signalled() {
		return "would signal " + l.String()
	}
	return "holds " + t.side(h.Lock, h.Mode) + ", taken"
}

func (h Hold) age() string {
	if h.AtLeast < time.Second {
		return ""
	}
	return ", at least " + h.AtLeast.Truncate(time.Second).String() + " ago"
}

func (t *text) wanted(w Wait) string {
	switch l := t.locks.Get(w.Lock); {
	case w.Mode == Shared:
		return "to read " + l.String()
	case l.Kind == RWMutex:
		return "to write " + l.String()
	case l.Kind.Signalled() && len(w.Or) == 0:
		return "for " + l.NameAt(w.Stack.Site())
	}
	return "for " + strings.Join(append([]string{t.side(w.Lock, w.Mode)}, namesOf(w.Or, t.locks)...), " or ")
}

// side names what a goroutine has of a lock when it takes it in that mode.
func (t *text) side(id LockID, mode Mode) string {
	switch l := t.locks.Get(id); {
	case l.Kind == Pool:
		return "a permit of " + l.String()
	case mode == Shared:
		return l.String() + " for reading"
	default:
		return l.String()
	}
}

func (t *text) cycle(r Report) {
	for _, e := range r.Edges {
		t.edge(e)
	}
	for _, w := range r.Writers {
		t.line(1, "a queued writer blocks new readers of %s", t.locks.Get(w.Lock))
		if len(w.Stack) > 0 {
			t.step("one takes it", w.Stack)
		}
	}
}

func (t *text) edge(e Edge) {
	t.line(1, "%s, then %s%s", t.locks.Get(e.From), t.locks.Get(e.To), e.manner())
	t.step("holds "+t.side(e.From, e.FromMode)+", taken", e.FromStack)
	t.step("takes "+t.side(e.To, e.ToMode), e.ToStack)
}

func (e Edge) manner() string {
	var manner string
	if e.Goroutine > 0 {
		manner = ", in " + Goroutine{ID: e.Goroutine}.String()
	}
	if e.InOrder {
		manner += ", through InOrder, which may take either first"
	}
	return manner
}

// String names the goroutine, with those that it stands for. One whose number is
// unknown gets letters, which nobody will look for in a dump.
func (g Goroutine) String() string {
	name := "goroutine " + strconv.FormatInt(int64(g.ID), 10)
	if g.ID < 0 {
		name = "unidentified goroutine " + letters(-uint64(g.ID))
	}
	if g.More > 0 {
		name += " and " + thousands(g.More) + " more like it"
	}
	return name
}

// letters counts A, B, … Z, AA from one.
func letters(n uint64) string {
	if n == 0 {
		return ""
	}
	return letters((n-1)/26) + string(rune('A'+(n-1)%26))
}

func likely(is bool) string {
	if is {
		return "likely "
	}
	return ""
}

func waits(d time.Duration) string {
	if d < time.Second {
		return "waits"
	}
	return "has waited " + Rounded(d).String()
}

func state(s string) string {
	if s == "" {
		return ""
	}
	return " [" + s + "]"
}
