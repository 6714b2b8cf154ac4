package summary

// A Fact is what a package tells its importers.
type Fact struct{ Version int }

// AFact marks the type as a fact.
func (*Fact) AFact() {}
