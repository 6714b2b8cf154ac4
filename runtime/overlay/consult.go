package overlay

import (
	"io"

	"github.com/lockgraph/lockgraph/runtime/internal/consult"
)

// ConsultVariable names the environment variable that tells a test binary how to
// start a command that calls [Serve]. Its value is the command line, as a JSON array.
const ConsultVariable = consult.Variable

type (
	// A Question is what a test binary knows when it has something to report.
	Question = consult.Question
	// An Answer is what the source adds.
	Answer = consult.Answer
	// A Hang is a deadlock or a stuck wait in an [Answer].
	Hang = consult.Hang
)

// The occasions of a [Question] that change what is asked for.
const (
	Predicted = consult.Predicted
	Overdue   = consult.Overdue
)

// Serve answers a test binary's question. It returns as soon as the binary has lost interest.
func Serve(in io.Reader, out io.Writer, answer func(Question) Answer) error {
	return consult.Serve(in, out, answer)
}
