package overlay

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// recipes lists the files of GOROOT/src that are patched. What the patches
// refer to is declared in the files under _goroot.
var recipes = map[string]recipe{
	"runtime/panic.go":     patchPanic,
	"runtime/proc.go":      patchScheduler,
	"runtime/runtime2.go":  patchGoroutine,
	"runtime/traceback.go": patchSystemGoroutines,
	"sync/mutex.go":        patchMutex,
	"sync/rwmutex.go":      patchRWMutex,
	"sync/pool.go":         patchPool,
	"syscall/syscall.go":   patchExit,
	"os/proc.go":           patchOSExit,
	"testing/benchmark.go": patchBenchmark,
	"testing/testing.go":   patchTesting,
}

// patchPanic lets a report follow the dump of a test that timed out.
func patchPanic(p *patch) {
	if call := p.call(p.function("", "dopanic_m"), "printDebugLog"); call != nil {
		p.insert(call.Pos(), "print(lockgraphLastWords); ")
	}
}

// patchScheduler has sysmon wake the lookout, and goroutines inherit their test.
func patchScheduler(p *patch) {
	sysmon := p.function("", "sysmon")
	p.afterAssigning(sysmon, token.DEFINE, "next", "next = lockgraphSooner(next)")
	if call := p.call(sysmon, "retake"); call != nil {
		p.insert(call.Pos(), "lockgraphWake(now); ") // It heads an if statement.
	}
	p.afterAssigning(p.function("", "newproc1"), token.ASSIGN, "newg.parentGoid", "newg.lockgraphTest = callergp.lockgraphTest")
}

// patchGoroutine adds the fields last, since others know the offsets of the rest.
func patchGoroutine(p *patch) {
	if g := p.structType("g"); g != nil {
		p.insert(g.Fields.Closing, "lockgraphTest *lockgraphTest; lockgraphTimed bool ")
	}
}

func patchMutex(p *patch) {
	p.field(p.structType("Mutex"), "mu", "isync.Mutex")
	p.onlyMethods("*Mutex", "Lock", "TryLock", "Unlock")
	p.importForHooks()
	p.watch("*Mutex", "Lock", "TryLock", "Unlock", "lockgraphMutex")
}

func patchRWMutex(p *patch) {
	p.field(p.structType("RWMutex"), "w", "Mutex")
	p.bypass("w")
	p.importForHooks()
	p.onlyMethods("*RWMutex", "Lock", "TryLock", "Unlock", "RLock", "TryRLock", "RUnlock", "RLocker")
	p.watch("*RWMutex", "Lock", "TryLock", "Unlock", "lockgraphWrite")
	p.watch("*RWMutex", "RLock", "TryRLock", "RUnlock", "lockgraphRead")
}

// bypass makes calls on a field of type Mutex go to the untracked lock within it.
func (p *patch) bypass(field string) {
	for call := range nodes[*ast.CallExpr](p.file) {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok {
			if x, ok := method.X.(*ast.SelectorExpr); ok && x.Sel.Name == field {
				p.insert(x.End(), ".mu")
			}
		}
	}
}

// watch makes the methods of one side of a lock call the hooks. The calls go
// into sync's own bodies, so that dumps and profiles keep their frames.
func (p *patch) watch(recv, lock, try, unlock, side string) {
	bareTry := "lockgraph" + try
	attempt := "%[1]s." + bareTry + "()"
	if recv == "*Mutex" {
		attempt = "lockgraphLockIdle(%[1]s) || " + attempt
	}
	code := strings.NewReplacer(
		"ARGS", "lockgraphUnsafe.Pointer(%[1]s), "+side+", lockgraphRuntime.LockgraphID()",
		"TRY", attempt,
		"PUSH", side+" != lockgraphWrite && lockgraphRuntime.LockgraphPush(lockgraphH.records, lockgraphUnsafe.Pointer(%[1]s), uint64("+side+")<<32|uint64(*lockgraphH.epoch))",
		"POP", "lockgraphRuntime.LockgraphPop(h.records, lockgraphUnsafe.Pointer(%[1]s), *h.epoch)",
	)
	p.rename(p.method(recv, try), bareTry)
	p.prepend(p.method(recv, lock), code.Replace(
		"lockgraphH := lockgraphHooks; if lockgraphH != nil { if TRY { if !(PUSH) { lockgraphH.took(ARGS) }; return }; lockgraphH.waits(ARGS) }"))
	p.append(p.method(recv, lock), code.Replace("if lockgraphH != nil { lockgraphH.woke(ARGS) }"))
	p.prepend(p.method(recv, unlock), code.Replace("if h := lockgraphHooks; h != nil && !POP { h.releases(ARGS) }"))
}

// importForHooks adds what the code of watch refers to. Wrappers around those calls
// would be too large to inline.
func (p *patch) importForHooks() {
	p.insert(p.file.Name.End(), `; import (lockgraphRuntime "runtime"; lockgraphUnsafe "unsafe")`)
}

// patchPool leaves Pool's lock untracked. It is released by a goroutine that is
// pinned to its processor, where a hook could neither wait nor allocate.
// And it tells of each value that is put there.
func patchPool(p *patch) {
	p.untrackVariables("Mutex")
	put := p.method("*Pool", "Put")
	if put != nil && put.Type.Params.NumFields() == 1 && len(put.Type.Params.List[0].Names) == 1 {
		p.insert(put.Body.Lbrace+1, fmt.Sprintf(" if h := lockgraphHooks; h != nil { h.recycles(%s) };", put.Type.Params.List[0].Names[0]))
	} else {
		p.fail("(*Pool).Put does not take one value")
	}
}

// patchBenchmark does the same for the lock that is held around every benchmark.
// It would count as a gate, and excuse every cycle under it.
func patchBenchmark(p *patch) { p.untrackVariables("sync.Mutex") }

func (p *patch) untrackVariables(mutex string) {
	for spec := range nodes[*ast.ValueSpec](p.file) {
		if spec.Type != nil && types.ExprString(spec.Type) == mutex {
			p.replace(spec.Type, "lockgraphBareMutex")
		}
	}
}

// patchExit makes room for an Exit of our own, through which every exit goes.
func patchExit(p *patch) {
	exit := p.function("", "Exit")
	if exit != nil && exit.Body != nil {
		p.fail("Exit is no longer provided by the runtime")
	}
	p.rename(exit, "lockgraphRuntimeExit")
}

// patchOSExit calls the hook sooner than syscall.Exit would: on a status of
// zero, the race detector ends the process before that.
func patchOSExit(p *patch) {
	if call := p.call(p.function("", "Exit"), "runtime_beforeExit"); call != nil {
		p.insert(call.Pos(), "code = syscall.LockgraphExiting(code); ")
	}
}

func patchTesting(p *patch) {
	p.function("", "runningList")
	p.afterAssigning(p.method("*M", "Run"), token.DEFINE, "anyFailed", "anyFailed = LockgraphFailed(!anyFailed) || anyFailed")
	p.afterAssigning(p.function("", "tRunner"), token.ASSIGN, "t.runner", "runtime.LockgraphBeginTest(t.name)")
	p.prepend(p.method("*common", "Fail"), "%s.lockgraphFail()")
	p.afterAssigning(p.function("", "tRunner"), token.ASSIGN, "didPanic", "LockgraphPanicked()")
	if alarm := p.method("*M", "startAlarm"); alarm != nil {
		p.explainTimeout(alarm)
	}
}

// afterAssigning adds a statement after a function's first such assignment to a variable.
func (p *patch) afterAssigning(f *ast.FuncDecl, tok token.Token, variable, statement string) {
	if f == nil {
		return
	}
	for s := range nodes[*ast.AssignStmt](f) {
		if s.Tok == tok && types.ExprString(s.Lhs[0]) == variable {
			p.insert(s.End(), "; "+statement)
			return
		}
	}
	p.fail("%s has no %s", f.Name.Name, variable)
}

func (p *patch) explainTimeout(alarm *ast.FuncDecl) {
	for f := range nodes[*ast.FuncLit](alarm) {
		p.insert(f.Body.Lbrace+1, " LockgraphTimedOut();")
		return
	}
	p.fail("(*M).startAlarm has no function for the timeout")
}
