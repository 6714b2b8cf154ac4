package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

const till = `
type Till struct { mu, lid sync.Mutex; next *Till }
func work() {}
func once(step func()) { step() }
func sometimes(step func(), now bool) { if now { step() } }
func either(step func(), now bool) { if now { step(); return }; work(); step() }
func twice(step func(), now bool) { if now { step() }; step() }
func die() { panic("dead") }
`

func TestWhatIsHeldAndHowAFunctionReturns(t *testing.T) {
	t.Parallel()
	for body, want := range map[string][]string{
		"if on { t.mu.Lock() }; work(); if on { t.mu.Unlock() }":                               {"work: holds t.mu; or holds nothing", "takes t.mu, if on == true", "!returns"},
		"if on { t.mu.Lock() }":                                                                {"returns, holding t.mu, if on == true", "returns with every lock as it was, if on != true"},
		"t.mu.Unlock(); work(); t.mu.Lock()":                                                   {"work: has released t.mu", "!returns"},
		"t.mu.Lock(); defer t.mu.Unlock(); defer work()":                                       {"work: holds t.mu", "!returns"},
		"t.mu.Lock(); go t.mu.Unlock(); work()":                                                {"work: may hold t.mu"},
		"once(t.mu.Lock); work(); t.mu.Unlock()":                                               {"work: holds t.mu", "!returns"},
		"sometimes(t.mu.Lock, on); work(); t.mu.Unlock()":                                      {"work: may hold t.mu"},
		"t.mu.Lock(); if on { t.mu.Unlock(); die() }; work()":                                  {"returns, holding t.mu", "!as it was"},
		"var m *sync.Mutex; if on { m = &t.mu; m.Lock() }; work(); if m != nil { m.Unlock() }": {"!returns"},
		"either(t.mu.Lock, on); work(); t.mu.Unlock()":                                         {"work: holds t.mu", "!returns"},
		"twice(t.mu.Lock, on); work(); t.mu.Unlock()":                                          {"work: may hold t.mu"},
		"die()": {"never returns"},
		"defer func() { _ = recover() }(); die()": {"!never returns"},
		"t.mu.Lock(); t.mu.Lock()":                {"!never returns"},
		"t.mu.Lock(); for t.next != nil { n := t.next; n.mu.Lock(); t.mu.Unlock(); t = n }; t.mu.Unlock()": {"!returns"},
	} {
		r := buildtest.Source(t, till+"func F(t *Till, on bool) { "+body+" }")
		buildtest.Wants(t, body+"\n"+strings.ReplaceAll(buildtest.Printed(t, r, "F"), "holds nothing; or holds t.mu", "holds t.mu; or holds nothing"), want...)
	}
}

func TestConditionsThatDoNotMatterKeepNoStatesApart(t *testing.T) {
	t.Parallel()
	var params, tests strings.Builder
	for i := range 30 {
		fmt.Fprintf(&params, ", b%d bool", i)
		fmt.Fprintf(&tests, "if b%d { work() }\n", i)
	}
	r := buildtest.Source(t, till+"func F(t *Till, on bool"+params.String()+") {\nif on { t.mu.Lock() }\n"+tests.String()+"if on { t.mu.Unlock() }\n}")
	buildtest.Wants(t, buildtest.Printed(t, r, "F"), "holds t.mu", "!not fully followed", "!returns")
}
