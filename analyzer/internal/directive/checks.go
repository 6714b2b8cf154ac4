package directive

// A Check is a kind of finding, and the Category of its diagnostics.
type Check string

// The checks. Unordered and Callout state rules and Directive finds bad
// comments; the others report faults.
const (
	Unordered Check = "unordered"
	Cycle     Check = "cycle"
	Relock    Check = "relock"
	Reread    Check = "reread"
	Leak      Check = "leak"
	Unlock    Check = "unlock"
	Blocked   Check = "blocked"
	Stuck     Check = "stuck"
	Callout   Check = "callout"
	Directive Check = "directive"
)

// Checks returns every check, in the order in which the manual lists them.
func Checks() []Check {
	return []Check{Unordered, Cycle, Relock, Reread, Leak, Unlock, Blocked, Stuck, Callout, Directive}
}
