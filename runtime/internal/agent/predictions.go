package agent

// This file judges cycles and rereads. They are kept back until the tests are over,
// because a hand-off may yet withdraw one, and the source may excuse it.

import (
	"fmt"
	"os"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/consult"
	"github.com/lockgraph/lockgraph/runtime/internal/suppress"
)

// A prediction is a cycle or a reread, with the tests that were running when it closed.
type prediction struct {
	graph.Report
	running message
}

func (a *Agent) predict(r graph.Report) {
	running := a.whileRunning()
	a.mu.Lock()
	defer a.mu.Unlock()
	if !r.Withdrawn {
		r.Likely = false // It is judged only if no hand-off has withdrawn it.
		a.predictions = append(a.predictions, prediction{r, running})
	} else if i := slices.IndexFunc(a.predictions, func(p prediction) bool { return suppress.Rule(p.Report) == suppress.Rule(r) }); i >= 0 {
		a.predictions = slices.Delete(a.predictions, i, i+1)
	}
}

// judgePredictions prints those that are new, and reports whether any so far fails the tests.
func (a *Agent) judgePredictions() bool {
	var pending []prediction
	a.mu.Lock()
	if a.provoked == nil { // or else they are suspicions, for the command to try
		pending, a.predictions = a.predictions, nil
	}
	a.mu.Unlock()
	condemned := false
	for i, excuse := range a.excuses(pending) {
		p := pending[i]
		if excuse != "" {
			a.warn("the %s at %s is no fault: %s", p.Kind, siteOf(p.Report), excuse)
			continue
		}
		if !a.abrupt {
			a.print(p.Report)
		}
		if !a.cycleWarns {
			// This names the tests because tools that read -json hide the output of those that passed.
			heading := fmt.Sprintf("FAIL: the %s at %s, reported above, can hang another run", p.Kind, siteOf(p.Report))
			a.tell(slices.Concat(message{heading, p.Summary()}, p.running, message{suppressHint(p.Report)}))
			condemned = true
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.condemned = a.condemned || condemned
	return a.condemned
}

// excuses returns, for each prediction, why the source shows it to be no fault, or "".
func (a *Agent) excuses(pending []prediction) []string {
	if len(pending) == 0 {
		return nil
	}
	q := consult.Question{Occasion: consult.Predicted}
	for _, p := range pending {
		q.Predictions = append(q.Predictions, p.Report)
		for _, e := range p.Edges {
			for _, f := range slices.Concat(e.FromStack, e.ToStack) {
				// Go test caches a pass until a file changes that the test has looked at. A directive is not in the binary.
				_, _ = os.Stat(f.File)
			}
		}
	}
	answer, err := a.consult(q)
	if err != nil {
		answer = consult.Answer{Excuses: make([]string, len(pending)), Lack: err.Error()}
	}
	if answer.Lack != "" && slices.Contains(answer.Excuses, "") {
		a.warn("not all of the source was read, so a join or a //lockgraph:ignore may have been missed: %s", answer.Lack)
	}
	return answer.Excuses
}

func siteOf(r graph.Report) string {
	if len(r.Edges) == 0 {
		return graph.Frame{}.String()
	}
	return r.Edges[0].ToStack.Site().Short()
}
