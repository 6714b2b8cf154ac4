package track

// costly is the size from which a component is not raised if that can be helped.
const costly = 8

// lower spares raise a large component. Raising one looks at all of its exits,
// which would be quadratic as it swallows lock after lock. So where a new edge leads
// to one from a lone lock, this searches backward instead: the locks on the way from
// the component to the edge are merged with it, and the others put below it.
//
// It gives up, having changed nothing, once it has cost as much as the component is
// large, or if it meets another that is not a lone lock.
//
//go:norace
func (o *orderGraph) lower(e *edge) {
	if o.largest < costly || e.from.root().size > 1 {
		return
	}
	o.search++
	target := o.largeBeyond(e.to.root(), e.from.root().level)
	if target == nil {
		return
	}
	o.search++
	s := backSearch{target: target, number: o.search, steps: 2 * target.size}
	if s.visit(e.from); s.steps >= 0 {
		s.settle()
	}
}

// largeBeyond returns a large component, of at most that level, that c is or leads to.
//
//go:norace
func (o *orderGraph) largeBeyond(c *component, level int) *component {
	switch {
	case c.level > level || c.reached == o.search:
		return nil
	case c.size >= costly:
		return c
	}
	c.reached = o.search
	for place := c.exits.following(); place != nil; place = place.following() {
		if large := o.largeBeyond(place.value.to.root(), level); large != nil {
			return large
		}
	}
	return nil
}

// A backSearch visits, against the edges, the locks that are no lower than its target.
type backSearch struct {
	target *component
	number uint64
	// steps is how many more edges it may look at.
	steps   int
	visited []*vertex
}

// visit reports whether the target leads to v.
//
//go:norace
func (s *backSearch) visit(v *vertex) bool {
	c := v.root()
	switch {
	case c == s.target:
		return true
	case c.reached == s.number:
		return c.returns
	case c.level < s.target.level:
		return false
	case c.size > 1:
		s.steps = -1
		return false
	}
	c.reached, c.returns = s.number, false
	s.visited = append(s.visited, v)
	for place := v.in.following(); place != nil && s.steps >= 0; place = place.following() {
		s.steps--
		c.returns = s.visit(place.value.from) || c.returns
	}
	return c.returns
}

//go:norace
func (s *backSearch) settle() {
	for _, v := range s.visited {
		c := v.root()
		if c.level = s.target.level; !c.returns {
			c.level--
		}
		for place := v.in.following(); place != nil; place = place.following() {
			before := place.value.from.root()
			before.lowestExit = min(before.lowestExit, c.level)
		}
	}
	for _, v := range s.visited {
		if c := v.root(); c.returns {
			s.target = s.target.union(c)
			s.target.byHand = true
		}
	}
}
