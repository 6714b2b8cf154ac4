package dump

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
)

// An assembler turns the lines of one process, in order, into runs of goroutines.
// A run ends wherever a dump could; [join] decides which of them were one.
type assembler struct {
	runs    []*Dump
	ids     map[int64]bool // in the last run
	cause   Cause          // announced since the last goroutine
	current *Goroutine     // nil once its stack has ended
	pending *line          // a call or creator whose position comes next
	gap     bool           // frames are missing before the next
	skip    bool           // within an ancestor's stack, or a profile of something else
	fp      string         // of the current goroutine's last frame
	exit    string         // the pc in which the whole stacks of a profile end
	deep    map[*Goroutine]string
	number  int
}

func assemble(lines []line) []*Dump {
	a := &assembler{deep: map[*Goroutine]string{}}
	for i := range lines {
		a.add(&lines[i])
	}
	a.endRun()
	return join(a.runs)
}

func (a *assembler) last() *Dump {
	return a.runs[len(a.runs)-1]
}

func (a *assembler) add(l *line) {
	switch l.kind {
	case header:
		a.addHeader(l)
	case call, creator, position, unavailable, elision:
		a.addToStack(l)
	case profileTotal, profileStack, profileFrame:
		a.addToProfile(l)
	case ancestor:
		a.endGoroutine(Mangled)
		a.skip = true
	case banner:
		a.cause = max(a.cause, Cause(l.n))
		return
	case register, killed:
		if len(a.runs) > 0 && l.kind == killed {
			a.last().Cause = TimedOut
		} else if len(a.runs) > 0 {
			a.last().closed = true
		}
	}
	a.number = l.number
}

func (a *assembler) open(d *Dump) {
	a.endRun()
	a.runs, a.ids, a.cause = append(a.runs, d), map[int64]bool{}, Asked
}

func (a *assembler) addHeader(l *line) {
	g := newGoroutine(l)
	if g.State != "running" && g.ID != 0 && a.cause == Panicked {
		a.cause = Asked // a log line that mentions a panic
	}
	if len(a.runs) == 0 || a.cause != Asked || a.last().Profile || a.last().closed || a.ids[g.ID] || g.State == "running" && len(a.last().Goroutines) > 0 {
		a.open(&Dump{Cause: a.cause, Line: l.number})
	}
	a.endGoroutine(Mangled)
	d := a.last()
	d.verbose = d.verbose || l.marked
	if a.skip = g.ID == 0; !a.skip { // number 0 is the stack of a thread
		a.begin(g)
	} else if d.Cause == Asked && len(d.Goroutines) == 0 {
		d.Cause = Signalled
	}
}

func newGoroutine(l *line) *Goroutine {
	state, details, _ := strings.Cut(l.text, ", ")
	g := &Goroutine{ID: l.n, Count: 1, Line: l.number, Leaked: strings.Contains(state, "leaked"), Locked: strings.Contains(details, "locked to thread")}
	for _, remark := range []string{" (durable)", " (scan)", " (leaked)", " (durable)"} {
		state = strings.TrimSuffix(state, remark)
	}
	if number, _, ok := strings.Cut(details, " minutes"); ok {
		minutes, _ := strconv.ParseUint(number, 10, 24) // zero if malformed
		g.Waited = time.Duration(minutes) * time.Minute
	}
	g.State = state
	return g
}

func (a *assembler) begin(g *Goroutine) {
	d := a.last()
	d.Goroutines, a.current, a.gap, a.fp = append(d.Goroutines, g), g, false, ""
	a.ids[g.ID] = g.ID != 0
}

// beginHeadless starts a goroutine for frames that follow no header.
func (a *assembler) beginHeadless(l *line) {
	if profile := l.kind == profileFrame; len(a.runs) == 0 || a.last().closed || a.last().Profile != profile {
		a.open(&Dump{Line: l.number, Profile: profile})
	}
	if d := a.last(); len(d.Goroutines) == 0 && d.Cause == Asked {
		d.flag(NoStart, l.number)
	} else {
		d.flag(Mangled, l.number)
	}
	a.begin(&Goroutine{Count: 1, Headless: true, Line: l.number})
}

func (a *assembler) addToStack(l *line) {
	outside := a.current == nil || a.last().Profile
	if a.skip || l.weak() && (l.kind == position && a.pending == nil || l.kind == call && outside) {
		return
	}
	if outside {
		a.beginHeadless(l)
	}
	if (l.kind == position) == (a.pending == nil) {
		a.lose(l)
	}
	switch l.kind {
	case position:
		a.addPosition(l)
	case unavailable:
		a.current.Tailless = true
	case elision:
		a.gap = true
		a.last().flag(Shortened, a.current.Line)
	default:
		a.pending = l
	}
}

// lose notes half a frame.
func (a *assembler) lose(l *line) {
	if g := a.current; !g.Headless || len(g.Stack) > 0 {
		a.last().flag(Mangled, l.number)
	}
	a.gap, a.pending = true, nil
}

func (a *assembler) addPosition(l *line) {
	p, g := a.pending, a.current
	if a.pending = nil; p == nil {
		return
	}
	f := Frame{Func: p.text, File: l.text, Line: int(l.n), Args: stacks.Args(p.more), AfterGap: a.gap}
	switch {
	case p.kind == creator:
		g.Creator, g.Parent, g.Tailless = Frame{Func: f.Func, File: f.File, Line: f.Line}, p.n, a.gap
		a.checkStack(Mangled, g.Tailless || len(g.Stack) == 0 && !g.Running())
	case !l.marked && f.Args != "..." && !g.Running(): // only a goroutine yet to start has no offset, so the line was cut short
		a.lose(l)
	case f.Func == "runtime.gopark" && !strings.HasSuffix(f.File, "proc.go"): // a first frame, which no other vouches for
		a.lose(l)
	default:
		if !a.follows(l) && !a.gap {
			a.lose(l)
			f.AfterGap = true
		}
		g.Stack, a.gap = append(g.Stack, f), false
	}
}

// follows reports whether a frame starts where the last ended, if a crash has printed that.
// A signal and a call from C put frames elsewhere.
func (a *assembler) follows(l *line) bool {
	fp, sp, printed := strings.Cut(l.more, " sp=")
	if !printed {
		return true
	}
	g, end := a.current, a.fp
	a.fp = fp
	injected := func(f Frame) bool { return f.Func == "runtime.sigpanic" || f.Func == "runtime.asyncPreempt" }
	return end == "" || end == sp || g.Locked || g.Running() || g.State == "syscall" || slices.ContainsFunc(g.Stack, injected)
}

// checkStack closes the current goroutine, with a flaw if it is broken.
func (a *assembler) checkStack(kind FlawKind, broken bool) {
	if broken {
		a.current.Tailless = true
		a.last().flag(kind, a.number)
	}
	a.current, a.pending = nil, nil
}

// endGoroutine closes a goroutine that has named no creator. That is right
// only for one that the runtime started, or that C called.
func (a *assembler) endGoroutine(kind FlawKind) {
	g := a.current
	if g == nil {
		return
	}
	if len(g.Stack) == 0 || a.last().Profile {
		a.checkStack(kind, len(g.Stack) == 0 && !g.Tailless)
		return
	}
	outermost := g.Stack[len(g.Stack)-1]
	first := g.ID == 1 || g.Locked || g.Headless || outermost.Package() == "runtime" && !a.last().verbose
	a.checkStack(kind, a.pending != nil || a.gap || !first || g.ID == 1 && !startsMain(outermost))
}

func startsMain(f Frame) bool {
	return f.Func == "main.main" || f.Func == "runtime.goexit" || strings.HasPrefix(f.Name(), "init") || strings.HasPrefix(f.Name(), "map.init")
}

func (a *assembler) endRun() {
	if len(a.runs) == 0 {
		return
	}
	a.endGoroutine(NoEnd)
	d := a.last()
	for _, g := range d.Goroutines {
		if pc, deep := a.deep[g]; deep && pc != a.exit {
			g.Tailless = true
			d.flag(Shortened, g.Line)
		}
	}
	d.end = a.number
}

// addToProfile takes a line of pprof's debug=1 form. That does not mark a stack
// that it cuts, but all whole ones end in the pc of runtime.goexit.
func (a *assembler) addToProfile(l *line) {
	switch {
	case l.kind == profileTotal:
		a.endGoroutine(NoEnd)
		if a.skip = l.text != "goroutine" && l.text != "goroutineleak"; !a.skip {
			a.open(&Dump{Line: l.number, Profile: true, declared: int(l.n)})
		}
		if l.text == "goroutineleak" {
			a.last().Cause = LeakScan
		}
	case a.skip:
	case l.kind == profileStack:
		if len(a.runs) == 0 || !a.last().Profile {
			a.open(&Dump{Line: l.number, Profile: true})
		}
		a.endGoroutine(Mangled)
		if a.begin(&Goroutine{Count: int(l.n), Line: l.number, Leaked: a.last().Cause == LeakScan}); l.marked {
			a.deep[a.current] = l.text
		} else {
			a.exit, a.current.Tailless = l.text, l.text == l.more // one that has not started has no frame to print
		}
	default:
		if a.current == nil || !a.last().Profile {
			a.beginHeadless(l)
		}
		a.current.Stack = append(a.current.Stack, Frame{Func: l.text, File: l.more, Line: int(l.n)})
	}
}

// join makes dumps of runs. A run continues the dump before it if it is another
// thread's word under GOTRACEBACK=crash, or if it starts at a goroutine that was
// running beside the one that printed. A lone running goroutine is a trace.
func join(runs []*Dump) []*Dump {
	var dumps []*Dump
	var traces []*Goroutine
	var ids map[int64]int // the places in the last dump
	for _, run := range runs {
		switch {
		case len(dumps) > 0 && dumps[len(dumps)-1].continuesIn(run, ids):
			dumps[len(dumps)-1].absorb(run, ids)
		case run.isTrace():
			traces = append(traces, run.Goroutines[0])
		default:
			d := &Dump{Line: run.Line, Cause: run.Cause, Profile: run.Profile, declared: run.declared, Traces: traces}
			dumps, ids, traces = append(dumps, d), map[int64]int{}, nil
			d.absorb(run, ids)
		}
	}
	if len(traces) > 0 && len(dumps) == 0 {
		last := traces[len(traces)-1]
		dumps = append(dumps, &Dump{Line: last.Line, Goroutines: []*Goroutine{last}, Traces: traces[:len(traces)-1]})
	}
	for _, d := range dumps {
		d.checkEnds()
	}
	return dumps
}

func (d *Dump) isTrace() bool {
	return len(d.Goroutines) == 1 && d.Goroutines[0].State == "running" && len(d.Goroutines[0].Stack) > 0 && d.Cause <= Panicked && !d.verbose
}

func (d *Dump) continuesIn(run *Dump, ids map[int64]int) bool {
	if d.Profile || run.Profile {
		return false
	}
	if run.Cause != Asked {
		return run.Cause == Signalled && run.closed && d.verbose && len(run.Goroutines) <= 1 && len(ids) > 1
	}
	known := func(g *Goroutine) bool { _, ok := ids[g.ID]; return ok }
	return !d.closed && !slices.ContainsFunc(run.Goroutines, known) && (!run.isTrace() || inSystemCall(run.Goroutines[0]))
}

// inSystemCall reports whether g could be running while the world is stopped.
func inSystemCall(g *Goroutine) bool {
	return strings.Contains(g.Stack[0].Package(), "syscall") || strings.Contains(g.Stack[0].Func, "._Cfunc_")
}

func (d *Dump) absorb(run *Dump, ids map[int64]int) {
	for _, g := range run.Goroutines {
		if at, again := ids[g.ID]; !again || g.ID == 0 {
			ids[g.ID], d.Goroutines = len(d.Goroutines), append(d.Goroutines, g)
		} else if len(d.Goroutines[at].Stack) == 0 {
			d.Goroutines[at] = g
		}
	}
	for _, f := range run.Flaws {
		d.flag(f.Kind, f.Line)
	}
	d.Cause = max(d.Cause, run.Cause)
	d.damage, d.end = d.damage+run.damage-len(run.Flaws), run.end
	d.verbose, d.closed = d.verbose || run.verbose, run.closed
}

// checkEnds looks for what every whole dump starts and ends with.
func (d *Dump) checkEnds() {
	hasMain := slices.ContainsFunc(d.Goroutines, func(g *Goroutine) bool { return g.ID == 1 })
	switch {
	case d.Profile:
		if d.Size() != d.declared {
			d.flag(Miscounted, d.Line)
		}
	case len(d.Goroutines) == 0:
		d.flag(Mangled, d.Line)
	case len(d.Goroutines) == 1 && d.Goroutines[0].State == "running" && d.Cause != Signalled:
		d.flag(Lone, d.Line)
	case !hasMain && d.Cause != Asked:
		d.flag(Mangled, d.Line)
	case !hasMain, d.Cause == Asked && (d.verbose || d.Goroutines[0].State != "running"):
		d.flag(NoStart, d.Line)
	}
	if d.Cause == Signalled && !d.closed {
		d.flag(NoEnd, d.end)
	}
}
