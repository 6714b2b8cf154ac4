package analyzer

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
)

// silence is where the authors of one package want no findings.
type silence struct {
	fset      *token.FileSet
	ignores   []directive.Ignore
	used      []bool
	generated [][2]token.Pos
}

func newSilence(pass *analysis.Pass, ignores []directive.Ignore) *silence {
	s := &silence{fset: pass.Fset, ignores: ignores, used: make([]bool, len(ignores))}
	for _, file := range pass.Files {
		if directive.Generated(file) {
			s.generated = append(s.generated, [2]token.Pos{file.FileStart, file.FileEnd})
		}
	}
	return s
}

func (s *silence) isGenerated(pos token.Pos) bool {
	return slices.ContainsFunc(s.generated, func(file [2]token.Pos) bool { return file[0] <= pos && pos <= file[1] })
}

// hides reports whether r is to be left out, and marks the ignores that say so.
func (s *silence) hides(r report) bool {
	hidden := s.isGenerated(r.pos)
	for i, ignore := range s.ignores {
		if ignore.Covers(string(r.Check), r.pos) {
			s.used[i], hidden = true, true
		}
	}
	return hidden
}

// An ignoreKey is equal for one ignore in every variant of its package.
type ignoreKey struct {
	at    token.Position
	check Check
}

func (s *silence) key(i directive.Ignore) ignoreKey {
	return ignoreKey{s.fset.Position(i.Pos), Check(i.Check)}
}

// idle returns a finding for each ignore that is not in used, unless its check
// did not run or its authors expect that.
func (s *silence) idle(config Config, used map[ignoreKey]bool) (findings []Finding) {
	for _, ignore := range s.ignores {
		key := s.key(ignore)
		expected := slices.ContainsFunc(s.ignores, func(i directive.Ignore) bool { return i.Pos == ignore.Pos && Check(i.Check) == Directive })
		if !used[key] && !expected && !config.Disabled[key.check] && !config.Disabled[Directive] && !s.isGenerated(ignore.Pos) {
			findings = append(findings, Finding{
				Check: Directive, Position: key.at,
				Message: fmt.Sprintf("this ignore of %s silences nothing; remove it", ignore.Check),
			})
		}
	}
	return findings
}

func checkNames() (names []string) {
	for _, c := range Checks() {
		names = append(names, string(c))
	}
	return names
}
