//go:build !lockgraph_off

package lock

func (c *core) setName(name string) { c.tracked.SetName(name) }

func (c *core) name() string { return c.tracked.Name() }
