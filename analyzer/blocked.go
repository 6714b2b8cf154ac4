package analyzer

func (c *check) checkBlocked() {}
