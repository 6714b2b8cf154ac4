package analyzer

import (
	"fmt"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/waits"
)

// checkBlocked reports the waits under a lock that the other side needs.
func (c *check) checkBlocked() {
	if c.config.Disabled[Blocked] {
		return
	}
	for _, s := range waits.Find(c.world, c.funcs, c.links.Waits) {
		class := c.world.Class(s.Held.Path)
		message := fmt.Sprintf("%s is held (%s) during a wait (%s), but %s",
			class.In(c.path), steps(s.Held.Trace), steps(s.Wait.Trace), otherSide(s.Peer, class.In(c.path)))
		c.report(Blocked, s.Wait.Trace.Site, evidence{message, []ident.Class{class}, []*summary.Trace{s.Held.Trace, s.Wait.Trace, s.Peer.Take, s.Peer.Trace}})
	}
}

func otherSide(p waits.Peer, lock string) string {
	if p.After {
		return fmt.Sprintf("the receiver (%s) can stop receiving and then take %s (%s)", steps(p.Trace), lock, steps(p.Take))
	}
	return fmt.Sprintf("the goroutine that ends the wait (%s) takes %s first (%s)", steps(p.Trace), lock, steps(p.Take))
}
