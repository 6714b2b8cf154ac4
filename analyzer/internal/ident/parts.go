package ident

// PathParts is a path taken apart, for encoding: interning ends with the process.
type PathParts struct {
	Root   Root // if there is no step
	Parent Path
	Last   Step
}

// Parts takes p apart.
func (p Path) Parts() PathParts {
	if p.Depth() == 0 {
		return PathParts{Root: p.Root()}
	}
	return PathParts{Parent: p.Parent(), Last: p.Last()}
}

// Path is the inverse of [Path.Parts].
func (p PathParts) Path() Path {
	if p.Last.Kind == 0 {
		return At(p.Root)
	}
	return p.Parent.Then(p.Last)
}

// StepParts is a step taken apart.
type StepParts struct {
	Kind  StepKind
	Field Field
	Key   Path
}

// Parts takes s apart.
func (s Step) Parts() StepParts { return StepParts{s.Kind, s.Field(), s.Key} }

// Step is the inverse of [Step.Parts].
func (p StepParts) Step() Step {
	if p.Field == (Field{}) {
		return Step{Kind: p.Kind, Key: p.Key}
	}
	return FieldStep(p.Kind, p.Field)
}
