package runtime

// lockgraphUnseen takes the place of a test in the goroutines that serve the debug endpoint.
// It is inherited, and makes them the runtime's own: no dump, count or leak check shows them.
var lockgraphUnseen lockgraphTest

// LockgraphGoUnseen runs a function on such a goroutine.
func LockgraphGoUnseen(run func()) {
	gp := getg()
	own := gp.lockgraphTest
	gp.lockgraphTest = &lockgraphUnseen
	go run()
	gp.lockgraphTest = own
}
