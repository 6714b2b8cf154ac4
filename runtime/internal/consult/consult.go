// Package consult is how a test binary asks the lockgraph command what only the
// source can tell. The binary starts the command, writes one [Question] to it, and
// reads one [Answer]. Both ends are of one release, so this is no stored format.
//
// The command is started only when there is something to report, and ends as soon
// as its input is closed, so it never outlives the binary.
package consult

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// Variable names the environment variable that has the command line, as a JSON array.
const Variable = "LOCKGRAPH_CONSULT"

// An Occasion is why a question is asked.
type Occasion int

// The occasions.
const (
	// Predicted asks about cycles and rereads, and has no snapshot.
	Predicted Occasion = iota
	// Waiting is a test or a ring of locks that has waited long, or the end of the tests.
	Waiting
	// Overdue is a timeout, a test's own or that of go test. It asks for leads too.
	Overdue
)

// A Question is what a test binary knows.
type Question struct {
	Occasion Occasion
	// Dir is the directory of the package under test.
	Dir string
	// Snapshot has a survey.
	Snapshot graph.Snapshot
	// Tests names those whose goroutines are of interest. If it is empty, all are.
	Tests []string
	// GaveUp is a test's goroutine as it was in the select that it has just left.
	GaveUp *graph.Goroutine

	Predictions []graph.Report
}

// An Answer is what the source adds.
type Answer struct {
	Hangs []Hang
	// Leads are the chains from waits that are not known to be endless.
	Leads []graph.Report
	// Excuses has, for each prediction, why it is no fault, or "".
	Excuses []string
	// Lack says why some of the source was not read.
	Lack string
}

// A Hang is a deadlock or a stuck wait.
type Hang struct {
	graph.Report
	// Stopped is the report's Stuck, which JSON leaves out.
	Stopped []graph.GoroutineID
	// Ignored says that a //lockgraph:ignore covers one of its lines.
	Ignored bool
}

// A Command is the lockgraph command, and the surroundings in which the binary began.
type Command struct {
	args, environ []string
	dir           string
}

// FromEnv must be called before the tests can change the environment or directory.
func FromEnv() Command {
	c := Command{environ: os.Environ()}
	if json.Unmarshal([]byte(os.Getenv(Variable)), &c.args) == nil {
		c.dir, _ = os.Getwd() // Without it, the answer says that no source was found.
	}
	return c
}

// patience bounds the wait for an answer. Go test kills a binary a minute after its timeout.
var patience = map[Occasion]time.Duration{Predicted: 5 * time.Minute, Waiting: 40 * time.Second, Overdue: 40 * time.Second}

// Ask starts the command, and returns its answer.
func (c Command) Ask(q Question) (a Answer, err error) {
	if len(c.args) == 0 {
		return a, errors.New("this binary was not started by lockgraph test")
	}
	theirs, questions, err := os.Pipe()
	if err != nil {
		return a, err
	}
	defer questions.Close()
	answers, ours, err := os.Pipe()
	if err != nil {
		return a, errors.Join(err, theirs.Close())
	}
	defer answers.Close()
	process, err := os.StartProcess(c.args[0], c.args, &os.ProcAttr{Env: c.environ, Files: []*os.File{theirs, ours, nil}})
	if err := errors.Join(err, theirs.Close(), ours.Close()); err != nil {
		return a, err
	}
	q.Dir = c.dir
	_ = answers.SetDeadline(time.Now().Add(patience[q.Occasion])) // Windows has none for pipes.
	if err = json.NewEncoder(questions).Encode(q); err == nil {
		err = json.NewDecoder(answers).Decode(&a)
	}
	_ = questions.Close()
	if _, _ = process.Wait(); err != nil {
		return Answer{}, fmt.Errorf("the lockgraph command gave no answer: %w", err)
	}
	return a, nil
}

// Serve is the command's end. It returns when the input is closed, which may be before answer has.
func Serve(in io.Reader, out io.Writer, answer func(Question) Answer) error {
	var q Question
	if err := json.NewDecoder(in).Decode(&q); err != nil {
		return err
	}
	go func() { _ = json.NewEncoder(out).Encode(answer(q)) }() // The binary says so if it gets nothing.
	_, err := io.Copy(io.Discard, in)
	return err
}
